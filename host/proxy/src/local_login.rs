//! How `wrap` has its user log in to an upstream, on the machine that both are on.

use std::time::Instant;

use futures_util::future::BoxFuture;
use tokio::sync::watch;

/// Starts logins in the user's browser.
pub trait LocalLogin: Send + Sync {
    /// Starts one, unless one is under way. None if none can be made, for a reason that has been logged.
    /// A browser is opened for it only if the request `can_wait`.
    fn begin(&self, can_wait: bool) -> BoxFuture<'_, Option<LoginUnderWay>>;
}

/// A login that waits for its user.
#[derive(Clone)]
pub struct LoginUnderWay {
    /// A loopback URL that leads to it.
    pub link: String,
    /// When a browser was opened for it, if one was.
    pub opened: Option<Instant>,
    /// Is closed when it ends, however it does.
    pub ended: watch::Receiver<()>,
}
