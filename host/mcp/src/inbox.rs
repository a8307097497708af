//! The queue of server-initiated messages of one agent or client, which no other sees.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use tokio::sync::broadcast;

use crate::catalog::Catalog;
use crate::health::Health;
use crate::list_kind::ListKind;
use crate::message::Message;
use crate::offerings::Offerings;
use crate::queue_limit::QueueLimit;

/// A listener that falls this far behind loses the oldest, so that it stalls nobody.
const QUEUED_MESSAGES: usize = 256;

/// The bytes that may wait in all of one tenant's inboxes. Past this, a message longer than [`SMALL_BYTES`] is lost.
const QUEUED_BYTES: u32 = 64 << 20;

/// The same for one inbox, so that a client which does not listen leaves room for its agent's other clients.
const INBOX_BYTES: u32 = 8 << 20;

/// Enough for the notification that a list or a resource has changed.
const SMALL_BYTES: usize = 512;

/// Identifies one client of a shared connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ClientId(u64);

impl ClientId {
    /// A new one, which differs from all before it.
    pub fn unique() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// A request or notification that belongs to no request in flight.
#[derive(Clone, Debug)]
pub struct ServerInitiated {
    /// What the server sent.
    pub message: Message,
    /// The only client that may see it, if it is not for all who listen.
    pub only_for: Option<ClientId>,
}

impl ServerInitiated {
    /// The notification that tells clients to ask for this list again.
    pub fn list_changed(kind: ListKind) -> Self {
        Self { message: Message::notification(kind.notification(), "{}"), only_for: None }
    }
}

/// The inbox of a connection's owner. It is unset while a spare process waits for its first agent.
pub(crate) type Owner = Arc<OnceLock<Arc<Inbox>>>;

pub(crate) fn owned_by(inbox: Inbox) -> Owner {
    Arc::new(Arc::new(inbox).into())
}

/// The server-initiated messages and the last lists of one agent, or of one of its clients.
#[derive(Default)]
pub(crate) struct Inbox {
    /// Made for the first listener, because there is an inbox for each agent at each upstream.
    sender: OnceLock<broadcast::Sender<ServerInitiated>>,
    tenant_limit: OnceLock<QueueLimit>,
    own_limit: OnceLock<QueueLimit>,
    /// Whether the last large message was lost, which has been logged.
    is_losing: AtomicBool,
    pub(crate) last_listed: Arc<Mutex<Option<Arc<Catalog>>>>,
    pub(crate) offerings: Arc<Offerings>,
    pub(crate) health: Arc<Health>,
}

impl Inbox {
    /// An inbox with the same lists and messages of its own, whose listeners are those of `earlier`.
    pub(crate) fn for_one_client(&self, earlier: Option<&Self>) -> Self {
        let sender = earlier.map(|earlier| earlier.sender.clone()).unwrap_or_default();
        Self {
            sender,
            tenant_limit: self.tenant_limit().clone().into(),
            last_listed: self.last_listed.clone(),
            offerings: self.offerings.clone(),
            health: self.health.clone(),
            ..Self::default()
        }
    }

    pub(crate) fn has_listeners(&self) -> bool {
        self.sender.get().is_some_and(|sender| sender.receiver_count() > 0)
    }

    pub(crate) fn subscribe(&self) -> broadcast::Receiver<ServerInitiated> {
        self.sender.get_or_init(|| broadcast::Sender::new(QUEUED_MESSAGES)).subscribe()
    }

    /// Queues a message, and returns whether it fits and anyone listens.
    pub(crate) fn send(&self, initiated: ServerInitiated) -> bool {
        let Some(sender) = self.sender.get() else { return false };
        if initiated.message.json().as_str().len() > SMALL_BYTES {
            let own_limit = self.own_limit.get_or_init(|| QueueLimit::new(INBOX_BYTES));
            let room = own_limit
                .try_acquire(&initiated.message)
                .zip(self.tenant_limit().try_acquire(&initiated.message));
            if !self.is_losing.swap(room.is_none(), Ordering::Relaxed) && room.is_none() {
                tracing::warn!("a client is not reading its server's messages, so large ones are dropped");
            }
            let Some(room) = room else { return false };
            initiated.message.json().attach(Arc::new(room));
        }
        sender.send(initiated).is_ok()
    }

    fn tenant_limit(&self) -> &QueueLimit {
        self.tenant_limit.get_or_init(|| QueueLimit::new(QUEUED_BYTES))
    }
}
