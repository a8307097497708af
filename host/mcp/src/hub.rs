//! Routes a connection's server-initiated messages, and keeps its lists current.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use wardpost_model::json::{JsonError, Node};

use crate::catalog::Catalog;
use crate::credentials::Credentials;
use crate::inbox::{ClientId, Owner, ServerInitiated};
use crate::list_kind::ListKind;
use crate::message::{Message, Role};
use crate::oauth::Account;
use crate::protocol::{RESOURCE_UPDATED, code, meta};

/// The part of a connection that its channels share, and that outlives each of them.
pub(crate) struct Hub {
    /// Whether clients that must be kept apart use this connection.
    pub(crate) is_shared: bool,
    pub(crate) owner: Owner,
    pub(crate) catalog: Mutex<Option<Arc<Catalog>>>,
    pub(crate) credentials: Credentials,
    account: Option<Arc<dyn Account>>,
    last_id: AtomicU64,
}

impl Hub {
    pub(crate) fn new(
        is_shared: bool,
        owner: Owner,
        credentials: Credentials,
        account: Option<Arc<dyn Account>>,
    ) -> Arc<Self> {
        Arc::new(Self {
            is_shared,
            owner,
            catalog: Mutex::default(),
            credentials,
            account,
            last_id: AtomicU64::new(0),
        })
    }

    /// The id for the next request on a shared connection.
    pub(crate) fn next_id(&self) -> u64 {
        self.last_id.fetch_add(1, Ordering::Relaxed) + 1
    }

    /// Puts a message in the inbox, and returns whether any client listens.
    pub(crate) fn send(&self, initiated: ServerInitiated) -> bool {
        self.owner.get().is_some_and(|inbox| inbox.send(initiated))
    }

    /// Outdates a list if `message` says that it has changed. Call this before any client sees a message.
    pub(crate) fn observe(&self, message: &Message) {
        match (ListKind::changed_by(&message.method()), self.owner.get()) {
            (Some(ListKind::Tools), _) => *self.catalog.lock() = None,
            (Some(kind), Some(inbox)) => inbox.offerings.note_change(kind),
            _ => {}
        }
    }

    /// Notes that the server has gone away, so that it is tried again if a client listens.
    pub(crate) fn note_outage(&self) {
        if let Some(inbox) = self.owner.get() {
            inbox.health.note_outage();
        }
    }

    /// Waits until a client's request or a listener's retry has ended any outage.
    pub(crate) async fn until_back(&self) {
        if let Some(inbox) = self.owner.get() {
            inbox.health.until_back().await;
        }
    }

    /// Whether this concerns every client of a shared connection, whichever request it came with.
    pub(crate) fn is_for_everyone(&self, message: &Message) -> bool {
        let method = message.method();
        self.is_shared
            && message.role() == Role::Notification
            && message.meta(meta::SUBSCRIPTION).is_none()
            && (method.ends_with("/list_changed") || method == RESOURCE_UPDATED)
    }

    /// `message` with a placeholder for each credential or token that it echoes. Nothing leaves this crate otherwise.
    pub(crate) fn scrubbed(&self, mut message: Message) -> Result<Message, JsonError> {
        if let Some(account) = self.account.as_ref().filter(|account| account.may_have_token())
            && let Some(body) = body_of(&message)
            && let Some(scrubbed) = account.scrub(body)?
        {
            message = message.rewritten(scrubbed);
        }
        let Some(vault) =
            Some(self.credentials.borrow()).filter(|vault| vault.has_values()).as_deref().cloned()
        else {
            return Ok(message);
        };
        let Some(body) = body_of(&message) else { return Ok(message) };
        Ok(message.rewritten(vault.scrub_json(body)?))
    }

    /// Passes on a message that belongs to no request. Returns the answer that the server is owed at once,
    /// if it is a request that no client may be given.
    pub(crate) fn publish(&self, message: Message, only_for: Option<ClientId>) -> Option<Message> {
        let is_request = message.role() == Role::Request;
        let deliverable =
            !self.is_shared || self.is_for_everyone(&message) || (only_for.is_some() && !is_request);
        let send = |message| self.send(ServerInitiated { message, only_for });
        let delivered = deliverable && self.scrubbed(message.clone()).is_ok_and(send);
        (is_request && !delivered).then(|| default_answer(&message))
    }
}

/// The part of a message that holds the server's own text.
fn body_of(message: &Message) -> Option<Node<'_>> {
    if message.role() == Role::Response { Some(message.body()) } else { message.at(&["params"]) }
}

/// Wardpost's own answer to a server's request that no client can be given.
pub(crate) fn default_answer(request: &Message) -> Message {
    if request.method() == "ping" {
        return Message::result(request.id(), "{}");
    }
    let reason = "Wardpost cannot tell which client this request is for";
    Message::error(request.id(), code::METHOD_NOT_FOUND, reason, None)
}
