//! Gives each message on a server's one stream to the request or the clients that it is for.

use std::sync::Arc;

use futures_util::FutureExt;
use parking_lot::Mutex;
use tokio::sync::mpsc;
use wardpost_quota::{LARGE_BYTES, footprint};

use super::table::{Delivery, Table};
use crate::error::UpstreamError;
use crate::hub::{Hub, default_answer};
use crate::invalid_message::InvalidMessage;
use crate::message::{Message, Role};
use crate::queue_limit::QueueLimit;

/// The bytes of a server's notifications and requests that may wait for all of its clients together.
const QUEUED_BYTES: u32 = 128 << 20;

/// The reading end of one stream.
pub(crate) struct Router {
    pub(crate) hub: Arc<Hub>,
    pub(crate) table: Arc<Mutex<Table>>,
    /// Takes Wardpost's own answers to the server.
    input: mpsc::Sender<Message>,
    /// Whether all agents use the server's one process or session.
    is_for_all_agents: bool,
    /// Bounds the queues of all its requests together.
    queued: QueueLimit,
}

impl Router {
    pub(crate) fn new(hub: Arc<Hub>, input: mpsc::Sender<Message>, is_for_all_agents: bool) -> Self {
        Self { hub, table: Arc::default(), input, is_for_all_agents, queued: QueueLimit::new(QUEUED_BYTES) }
    }

    /// Routes what was read. It gives back an invalid message that concerns no request.
    pub(crate) async fn deliver(&self, read: Result<Message, InvalidMessage>) -> Result<(), InvalidMessage> {
        match read {
            Ok(message) if message.role() == Role::Response => {
                let response = self.within_quota(message.clone()).await;
                self.table.lock().answer(message.id(), response);
            }
            Ok(message) => self.route(message).await,
            Err(ref invalid @ InvalidMessage { id: Some(ref id), is_response: true, .. }) => {
                self.table.lock().answer(id, Err(invalid.clone().into()));
            }
            Err(invalid @ InvalidMessage { id: Some(_), has_method: true, .. }) if invalid.too_large => {
                let _ = self.input.try_send(invalid.to_response());
            }
            Err(invalid) => return Err(invalid),
        }
        Ok(())
    }

    /// Charges a large response to its agent. While that waits for room, the server's later messages stay unread.
    async fn within_quota(&self, response: Message) -> Delivery {
        let is_large = response.json().as_str().len() >= LARGE_BYTES;
        let Some((quota, request)) = is_large.then(|| self.table.lock().quota_for(response.id())).flatten()
        else {
            return Ok(response);
        };
        let mut permit = quota.permit();
        let reserving = permit.reserve(footprint(response.json()));
        if self.is_for_all_agents && self.hub.is_shared {
            // One agent must not hold up the others.
            tokio::task::coop::unconstrained(reserving).now_or_never().ok_or(UpstreamError::QuotaExceeded)?;
        } else {
            tokio::select! {
                () = reserving => {}
                () = request.closed() => return Err(UpstreamError::Disconnected),
            }
        }
        permit.attach_to(response.json());
        Ok(response)
    }

    /// Queues `message` for its request, and returns whether it did. One client of many must not hold up the rest, so
    /// it loses what does not fit; the only client may hold up its own server.
    async fn enqueue(&self, message: &Message, queue: &mpsc::Sender<Delivery>, limit: &QueueLimit) -> bool {
        if self.hub.is_shared {
            let Some(room) = limit.try_acquire(message).zip(self.queued.try_acquire(message)) else {
                return false;
            };
            message.json().attach(Arc::new(room));
            return queue.try_send(Ok(message.clone())).is_ok();
        }
        let room = async { (limit.acquire(message).await, self.queued.acquire(message).await) };
        let (room, Ok(place)) = (room.await, queue.reserve().await) else { return false };
        message.json().attach(Arc::new(room));
        place.send(Ok(message.clone()));
        true
    }

    async fn route(&self, message: Message) {
        self.hub.observe(&message);
        let (request, only_client) = match self.hub.is_for_everyone(&message) {
            true => (None, None),
            false => {
                let table = self.table.lock();
                (table.request_for(&message), table.only_client())
            }
        };
        let answer = match request {
            Some((queue, limit)) if self.enqueue(&message, &queue, &limit).await => None,
            Some(_) if self.hub.is_shared => {
                (message.role() == Role::Request).then(|| default_answer(&message))
            }
            _ if self.hub.is_shared && message.method() == "notifications/progress" => None,
            _ => self.hub.publish(message, only_client),
        };
        if let Some(answer) = answer {
            let _ = self.input.try_send(answer);
        }
    }
}
