//! One request on one channel: its messages, its timeout, its id on a shared connection, and its cancellation.

use std::sync::Arc;
use std::time::Duration;

use ::http::{HeaderMap, StatusCode};
use tokio::time::{Instant, timeout_at};
use wardpost_model::json::{JsonError, Kind};
use wardpost_quota::Quota;

use crate::channel::Channel;
use crate::error::UpstreamError;
use crate::http::{Reply, Session};
use crate::hub::{Hub, default_answer};
use crate::id::is_same_id;
use crate::inbox::ClientId;
use crate::message::{Message, Role};
use crate::protocol::meta;
use crate::stdio::StdioRequest;

/// The options of one request.
#[derive(Default)]
pub struct RequestOptions {
    /// The client that made it. None for Wardpost's own.
    pub client: Option<ClientId>,
    /// Headers for an HTTP server, besides those that mirror the method and name.
    pub headers: HeaderMap,
    /// The quota that large answers count against. None for Wardpost's own requests.
    pub quota: Option<Quota>,
}

/// Where a request's messages come from.
enum Source {
    Stdio(StdioRequest),
    /// The request is posted when its first message is awaited.
    Http {
        session: Arc<Session>,
        options: RequestOptions,
        reply: Option<Reply>,
    },
}

/// A request on one channel. Dropping it unanswered cancels it at the server.
pub(crate) struct InFlight {
    hub: Arc<Hub>,
    source: Source,
    /// The request as the client made it.
    pub(crate) original: Message,
    /// The request as the server gets it.
    sent: Message,
    timeout: Duration,
    /// None for a subscription, which is meant to stay open.
    deadline: Option<Instant>,
    /// Whether there is nothing left to cancel.
    is_over: bool,
    /// Whether credentials' values stay in the response, which then must reach no agent.
    pub(crate) is_unscrubbed: bool,
}

impl InFlight {
    pub(crate) async fn start(
        hub: Arc<Hub>,
        channel: Channel,
        original: Message,
        options: RequestOptions,
        timeout: Duration,
    ) -> Result<Self, UpstreamError> {
        let sent = if hub.is_shared { renumbered(&original, hub.next_id())? } else { original.clone() };
        let source = match channel {
            Channel::Stdio(process) => {
                Source::Stdio(process.request(&sent, options.client, options.quota).await?)
            }
            Channel::Http(session) => Source::Http { session, options, reply: None },
        };
        let deadline =
            Instant::now().checked_add(timeout).filter(|_| original.method() != "subscriptions/listen");
        Ok(Self { hub, source, original, sent, timeout, deadline, is_over: false, is_unscrubbed: false })
    }

    /// Moves a request that the server rejected unread to the session that replaces its own.
    pub(crate) fn move_to(&mut self, channel: Channel) {
        if let (Channel::Http(new), Source::Http { session, reply, .. }) = (channel, &mut self.source) {
            (*session, *reply, self.is_over) = (new, None, false);
        }
    }

    /// The next request or notification that belongs to this request, and at last its response.
    pub(crate) async fn next(&mut self) -> Result<Message, UpstreamError> {
        let timeout = self.timeout;
        let message = match self.deadline {
            Some(deadline) => {
                timeout_at(deadline, self.receive()).await.map_err(|_| UpstreamError::TimedOut(timeout))?
            }
            None => self.receive().await,
        };
        // A stream that broke may have left the server working; after any other failure there is nothing to cancel.
        let message =
            message.inspect_err(|failure| self.is_over = !matches!(failure, UpstreamError::Disconnected))?;
        if message.role() == Role::Response {
            self.finish(&message)?;
        } else if message.role() == Role::Request || message.method() == "notifications/progress" {
            self.deadline = self.deadline.and(Instant::now().checked_add(timeout));
        }
        let message = self.with_original_ids(message)?;
        Ok(if self.is_unscrubbed { message } else { self.hub.scrubbed(message)? })
    }

    /// Waits for the response, for a request that no client made.
    pub(crate) async fn response(&mut self) -> Result<Message, UpstreamError> {
        loop {
            let message = self.next().await?;
            match message.role() {
                Role::Response => return Ok(message),
                Role::Request => self.channel().send_detached(default_answer(&message)),
                Role::Notification => {}
            }
        }
    }

    fn channel(&self) -> Channel {
        match &self.source {
            Source::Stdio(request) => Channel::Stdio(request.process.clone()),
            Source::Http { session, .. } => Channel::Http(session.clone()),
        }
    }

    async fn receive(&mut self) -> Result<Message, UpstreamError> {
        let (session, RequestOptions { client, headers, quota }, reply) = match &mut self.source {
            Source::Stdio(request) => return request.pending.next().await,
            Source::Http { session, options, reply } => (session, &*options, reply),
        };
        let reply = match reply {
            Some(reply) => reply,
            None => reply.insert(session.post(&self.sent, headers, *client, quota.as_ref()).await?),
        };
        // These have been routed and charged to the quota already.
        if let Reply::Pending(request) = reply {
            return request.next().await;
        }
        loop {
            let mut permit = quota.as_ref().map(Quota::permit);
            let message = session.next_message(reply, permit.as_mut()).await?;
            self.hub.observe(&message);
            if !self.hub.is_for_everyone(&message) {
                if let Some(permit) = permit {
                    permit.attach_to(message.json());
                }
                return Ok(message);
            }
            self.hub.publish(message, None);
        }
    }

    fn finish(&mut self, response: &Message) -> Result<(), UpstreamError> {
        self.is_over = true;
        let Source::Http { session, reply: Some(reply), .. } = &mut self.source else { return Ok(()) };
        reply.release();
        if response.at(&["result"]).is_some() {
            if !is_same_id(response.id(), self.sent.id()) {
                return Err(UpstreamError::InvalidResponse(
                    "the response has the id of another request".into(),
                ));
            }
            if self.sent.method() == "initialize" {
                session.set_version(response);
            }
        }
        Ok(())
    }

    /// `message` under the client's own id and progress token.
    fn with_original_ids(&self, message: Message) -> Result<Message, JsonError> {
        let id = self.original.id();
        let has_other_id = message.role() == Role::Response && message.id() != id;
        if !has_other_id && !self.hub.is_shared {
            return Ok(message);
        }
        message.edited(|edit, root| {
            if has_other_id {
                edit.set(root, "id", id);
            }
            if !self.hub.is_shared {
                return;
            }
            let body = root.get("params").or(root.get("result"));
            if let Some(subscription) = body.and_then(|body| body.at(&["_meta", meta::SUBSCRIPTION])) {
                edit.replace(subscription, id);
            }
            if let Some(token) = root.at(&["params", "progressToken"])
                && let Some(own) = self.original.meta("progressToken")
            {
                edit.replace(token, own.raw());
            }
        })
    }

    /// What an HTTP server has replied, once the head of that has arrived.
    pub(crate) fn reply(&self) -> Option<&Reply> {
        if let Source::Http { reply, .. } = &self.source { reply.as_ref() } else { None }
    }

    /// The status under which an HTTP server gave its response.
    pub(crate) fn status(&self) -> Option<StatusCode> {
        match &self.source {
            Source::Stdio(_) => None,
            Source::Http { reply: Some(Reply::Rejected(status, _)), .. } => Some(*status),
            Source::Http { .. } => Some(StatusCode::OK),
        }
    }

    /// Cancels the request with the client's own `notifications/cancelled`.
    pub(crate) fn cancel(mut self, notification: &Message) {
        if let Ok(notification) = notification.replacing(&["params", "requestId"], self.sent.id()) {
            self.send_cancel(notification);
        }
    }

    fn send_cancel(&mut self, notification: Message) {
        // From 2026-07-28, closing the HTTP connection is the cancellation.
        let is_implied = matches!(self.source, Source::Http { .. }) && self.sent.is_modern();
        if !std::mem::replace(&mut self.is_over, true) && !is_implied && self.sent.method() != "initialize" {
            self.channel().send_detached(notification);
        }
    }
}

impl Drop for InFlight {
    fn drop(&mut self) {
        if !self.is_over {
            let params = format!(r#"{{"requestId":{},"reason":"nobody is waiting for it"}}"#, self.sent.id());
            self.send_cancel(Message::notification("notifications/cancelled", &params));
        }
    }
}

/// `request` with `number` for its id and its progress token, which another client may have chosen too.
fn renumbered(request: &Message, number: u64) -> Result<Message, JsonError> {
    request.edited(|edit, root| {
        let token = root.at(&["params", "_meta", "progressToken"]).filter(|token| token.kind() != Kind::Null);
        for old in [root.get("id"), token].into_iter().flatten() {
            edit.replace(old, number.to_string());
        }
    })
}
