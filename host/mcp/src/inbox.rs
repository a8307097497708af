//! Where a connection puts what it learns apart from any request, so that only its owner sees it.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use tokio::sync::broadcast;

use crate::{Catalog, Unasked};

/// A listener that falls this far behind loses the oldest, so that it stalls nobody.
const UNASKED_MESSAGES: usize = 256;

/// The inbox of a connection's owner. It is unset while a spare process waits for its first agent.
pub(crate) type Owner = Arc<OnceLock<Arc<Inbox>>>;

pub(crate) fn owned_by(inbox: Inbox) -> Owner {
    Arc::new(Arc::new(inbox).into())
}

/// The unasked messages and the last tool list of one agent, or of one of its clients.
#[derive(Default)]
pub(crate) struct Inbox {
    /// Made for the first listener, because there is an inbox for each agent at each upstream.
    unasked: OnceLock<broadcast::Sender<Unasked>>,
    pub(crate) last_listed: Arc<Mutex<Option<Arc<Catalog>>>>,
}

impl Inbox {
    /// An inbox with the same tool list and messages of its own, whose listeners are those of `earlier`.
    pub(crate) fn for_one_client(&self, earlier: Option<&Self>) -> Self {
        let unasked = earlier.map(|earlier| earlier.unasked.clone()).unwrap_or_default();
        Self { unasked, last_listed: self.last_listed.clone() }
    }

    pub(crate) fn subscribe(&self) -> broadcast::Receiver<Unasked> {
        self.unasked.get_or_init(|| broadcast::Sender::new(UNASKED_MESSAGES)).subscribe()
    }

    pub(crate) fn has_listeners(&self) -> bool {
        self.unasked.get().is_some_and(|sender| sender.receiver_count() > 0)
    }

    /// Returns whether anyone listens.
    pub(crate) fn send(&self, unasked: Unasked) -> bool {
        self.unasked.get().is_some_and(|sender| sender.send(unasked).is_ok())
    }
}
