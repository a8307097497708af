//! Which of the two HTTP transports a server speaks.

use std::sync::atomic::{AtomicBool, Ordering};

use wardpost_model::config::HttpTransport;

/// The configured transport, or else the one that was last found to work.
pub(crate) struct Negotiation {
    is_configured: bool,
    is_sse: AtomicBool,
}

impl Negotiation {
    pub(super) fn new(configured: Option<HttpTransport>) -> Self {
        Self { is_configured: configured.is_some(), is_sse: (configured == Some(HttpTransport::Sse)).into() }
    }

    pub(crate) fn is_sse(&self) -> bool {
        self.is_sse.load(Ordering::Relaxed)
    }

    /// Whether the other transport may be tried.
    pub(super) fn may_switch(&self) -> bool {
        !self.is_configured
    }

    /// Notes whether an HTTP+SSE stream could be opened. After a failure, the server may have been upgraded.
    pub(super) fn note_sse(&self, works: bool) {
        if self.may_switch() {
            self.is_sse.store(works, Ordering::Relaxed);
        }
    }
}
