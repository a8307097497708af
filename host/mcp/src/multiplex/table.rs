//! Matches each message from a server to the request in flight that it belongs to.

use std::collections::HashMap;
use std::sync::OnceLock;

use tokio::sync::mpsc::{self, OwnedPermit};
use wardpost_quota::Quota;

use crate::error::UpstreamError;
use crate::id::{id_key, is_same_id};
use crate::inbox::ClientId;
use crate::message::{Message, Role};
use crate::protocol::meta;
use crate::queue_limit::QueueLimit;

/// Room for a burst of progress; past it, a client that does not read loses notifications and never its answer.
const QUEUED_PER_REQUEST: usize = 4096;
const QUEUED_BYTES_PER_REQUEST: u32 = 32 << 20;

pub(crate) type Delivery = Result<Message, UpstreamError>;

struct Pending {
    order: u64,
    /// None for Wardpost's own requests.
    client: Option<ClientId>,
    token: Option<String>,
    is_subscription: bool,
    quota: Option<Quota>,
    related: mpsc::Sender<Delivery>,
    /// Made for the first message before the response, which most requests never have.
    queued: OnceLock<QueueLimit>,
    answer: OwnedPermit<Delivery>,
}

/// The requests in flight on one stream, by id.
#[derive(Default)]
pub(crate) struct Table {
    pending: HashMap<String, Pending>,
    requests: u64,
    first_client: Option<ClientId>,
    has_had_others: bool,
    pub(crate) has_answered: bool,
    pub(crate) exit: Option<UpstreamError>,
}

impl Table {
    /// Returns a number that tells this request from a later one with its id, and where its messages will arrive.
    pub(crate) fn add(
        &mut self,
        request: &Message,
        client: Option<ClientId>,
        quota: Option<Quota>,
    ) -> Result<(u64, mpsc::Receiver<Delivery>), UpstreamError> {
        if let Some(exit) = &self.exit {
            return Err(exit.clone());
        }
        let key = id_key(request.id());
        if self.pending.contains_key(&key) {
            return Err(UpstreamError::IdInUse);
        }
        self.first_client = self.first_client.or(client);
        self.has_had_others |= client.is_some() && client != self.first_client;
        self.requests += 1;
        let (related, receiver) = mpsc::channel(QUEUED_PER_REQUEST);
        let pending = Pending {
            order: self.requests,
            client,
            token: request.meta("progressToken").map(|token| id_key(token.raw())),
            is_subscription: request.method() == "subscriptions/listen",
            answer: related.clone().try_reserve_owned().map_err(|_| UpstreamError::Disconnected)?,
            related,
            quota,
            queued: OnceLock::new(),
        };
        self.pending.insert(key, pending);
        Ok((self.requests, receiver))
    }

    pub(crate) fn remove(&mut self, id: &str, order: u64) {
        let key = id_key(id);
        if self.pending.get(&key).is_some_and(|pending| pending.order == order) {
            self.pending.remove(&key);
        }
    }

    pub(crate) fn answer(&mut self, id: &str, answer: Delivery) {
        self.has_answered = true;
        if let Some(pending) = self.key_of(id).and_then(|key| self.pending.remove(&key)) {
            pending.answer.send(answer);
        }
    }

    /// The quota that the response with this `id` counts against, and a sender that closes if nobody waits for it.
    pub(crate) fn quota_for(&self, id: &str) -> Option<(Quota, mpsc::Sender<Delivery>)> {
        let pending = self.pending.get(&self.key_of(id)?)?;
        Some((pending.quota.clone()?, pending.related.clone()))
    }

    /// The key of the request that a response with this `id` answers: its own, or the only one that rounds to it.
    fn key_of(&self, id: &str) -> Option<String> {
        Some(id_key(id)).filter(|key| self.pending.contains_key(key)).or_else(|| {
            let mut near = self.pending.keys().filter(|key| is_same_id(key, id));
            near.next().filter(|_| near.next().is_none()).cloned()
        })
    }

    pub(crate) fn fail_all(&mut self, exit: UpstreamError) {
        for (_, pending) in self.pending.drain() {
            pending.answer.send(Err(exit.clone()));
        }
        self.exit = Some(exit);
    }

    /// The queue of the request that a server's request or notification belongs to. Most name none, and then they are taken
    /// for a client's only if no other client has a request in flight.
    pub(crate) fn request_for(&self, message: &Message) -> Option<(mpsc::Sender<Delivery>, QueueLimit)> {
        let request = if let Some(subscription) = message.meta(meta::SUBSCRIPTION) {
            self.pending.get(&id_key(subscription.raw()))
        } else if let Some(token) = message.at(&["params", "progressToken"])
            && message.role() == Role::Notification
        {
            let token = Some(id_key(token.raw()));
            self.pending.values().find(|pending| pending.token == token)
        } else {
            let calls =
                || self.pending.values().filter(|call| call.client.is_some() && !call.is_subscription);
            let is_about_task = message.method().starts_with("notifications/tasks") && self.has_had_others;
            calls()
                .max_by_key(|call| call.order)
                .filter(|newest| !is_about_task && calls().all(|call| call.client == newest.client))
        };
        let limit = |pending: &Pending| {
            pending.queued.get_or_init(|| QueueLimit::new(QUEUED_BYTES_PER_REQUEST)).clone()
        };
        request.map(|pending| (pending.related.clone(), limit(pending)))
    }

    /// Whether any request but a subscription, which never ends, is unanswered.
    pub(crate) fn has_work(&self) -> bool {
        self.pending.values().any(|pending| !pending.is_subscription)
    }

    /// The client that has had this stream to itself so far.
    pub(crate) fn only_client(&self) -> Option<ClientId> {
        self.first_client.filter(|_| !self.has_had_others)
    }
}
