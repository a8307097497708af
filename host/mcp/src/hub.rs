//! What a connection learns apart from any request: unasked messages, and that its tools have changed.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use wardpost_model::json::JsonError;

use crate::inbox::Owner;
use crate::protocol::{code, meta};
use crate::{Catalog, Credentials, Message, Role};

/// One client of a shared connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Caller(u64);

impl Caller {
    /// One that differs from all before it.
    pub fn unique() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// A request or notification that belongs to no request in flight.
#[derive(Clone, Debug)]
pub struct Unasked {
    /// What the server sent.
    pub message: Message,
    /// The only client that may see it, if it is not for all who listen.
    pub only_for: Option<Caller>,
}

pub(crate) struct Hub {
    /// Whether clients that must be kept apart use this connection.
    pub(crate) is_shared: bool,
    pub(crate) owner: Owner,
    pub(crate) catalog: Mutex<Option<Arc<Catalog>>>,
    pub(crate) credentials: Credentials,
}

impl Hub {
    /// Returns whether any client listens.
    pub(crate) fn send(&self, unasked: Unasked) -> bool {
        self.owner.get().is_some_and(|inbox| inbox.send(unasked))
    }

    /// Must see every request and notification from the server before a client does.
    pub(crate) fn notice(&self, message: &Message) {
        if message.method() == "notifications/tools/list_changed" {
            *self.catalog.lock() = None;
        }
    }

    /// Whether this concerns every client of a shared connection, whichever request it came with.
    pub(crate) fn is_for_everyone(&self, message: &Message) -> bool {
        let method = message.method();
        self.is_shared
            && message.role() == Role::Notification
            && message.meta(meta::SUBSCRIPTION).is_none()
            && (method.ends_with("/list_changed") || method == "notifications/resources/updated")
    }

    /// `message` with a placeholder for each credential that it echoes. Nothing leaves this crate otherwise.
    pub(crate) fn scrubbed(&self, message: &Message) -> Result<Message, JsonError> {
        let body =
            if message.role() == Role::Response { Some(message.body()) } else { message.at(&["params"]) };
        let Some(body) = body else { return Ok(message.clone()) };
        let vault = self.credentials.borrow().clone();
        Ok(message.rewritten(vault.scrub_json(body)?))
    }

    /// Passes on a message that belongs to no request. Returns the answer that the server is owed at once,
    /// if it is a request that no client may be given.
    pub(crate) fn publish(&self, message: Message, only_for: Option<Caller>) -> Option<Message> {
        let is_request = message.role() == Role::Request;
        let deliverable =
            !self.is_shared || self.is_for_everyone(&message) || (only_for.is_some() && !is_request);
        let send = |message| self.send(Unasked { message, only_for });
        let delivered = deliverable && self.scrubbed(&message).is_ok_and(send);
        (is_request && !delivered).then(|| answer_alone(&message))
    }
}

/// Wardpost's own answer to a server's request.
pub(crate) fn answer_alone(request: &Message) -> Message {
    if request.method() == "ping" {
        return Message::result(request.id(), "{}");
    }
    let reason = "Wardpost cannot tell which client this request is for";
    Message::error(request.id(), code::METHOD_NOT_FOUND, reason, None)
}
