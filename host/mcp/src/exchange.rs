//! One request in flight: its messages, its timeout, its id on a shared connection, and its cancelling.

use std::sync::Arc;

use ::http::{HeaderMap, StatusCode};
use tokio::time::{Instant, timeout_at};
use wardpost_model::json::{JsonError, Kind};

use crate::connection::Wire;
use crate::http::{Reply, Session};
use crate::hub::answer_alone;
use crate::protocol::meta;
use crate::settings::SessionSettings;
use crate::stdio::Claim;
use crate::{Caller, Connection, Failure, Message, Role};

/// What goes with a request.
#[derive(Default)]
pub struct Sending {
    /// Whose it is. None for Wardpost's own.
    pub caller: Option<Caller>,
    /// Headers for an HTTP server, besides those that mirror the method and name.
    pub headers: HeaderMap,
}

enum Flow {
    Stdio(Claim),
    Http { session: Arc<Session>, headers: HeaderMap, reply: Option<Reply> },
}

/// A request in flight. Dropping it unanswered cancels it at the server.
pub struct Exchange {
    connection: Arc<Connection>,
    wire: Wire,
    flow: Flow,
    asked: Message,
    sent: Message,
    /// None for a subscription, which is meant to stay open.
    deadline: Option<Instant>,
    is_over: bool,
    /// Whether credentials' values stay in the response, which then must reach no agent.
    pub(crate) is_unscrubbed: bool,
}

impl Exchange {
    pub(crate) async fn begin(
        connection: Arc<Connection>,
        wire: Wire,
        asked: Message,
        sending: Sending,
    ) -> Result<Self, Failure> {
        let sent =
            if connection.is_shared() { renumbered(&asked, connection.next_id())? } else { asked.clone() };
        let flow = match &wire {
            Wire::Stdio(process) => Flow::Stdio(process.request(&sent, sending.caller).await?),
            Wire::Http(session) => {
                Flow::Http { session: session.clone(), headers: sending.headers, reply: None }
            }
        };
        let deadline = Instant::now()
            .checked_add(connection.spec().timeout)
            .filter(|_| asked.method() != "subscriptions/listen");
        Ok(Self { connection, wire, flow, asked, sent, deadline, is_over: false, is_unscrubbed: false })
    }

    /// The next request or notification that belongs to this request, and at last its response, all under the
    /// client's own id and progress token. Not to be called again after being cancelled or giving the response.
    pub async fn next(&mut self) -> Result<Message, Failure> {
        match self.next_on_this_wire().await {
            // The server turned the request away unread, so this is the one failure after which it is sent again.
            Err(Failure::SessionLost) => Box::pin(self.send_again()).await,
            other => other,
        }
    }

    async fn send_again(&mut self) -> Result<Message, Failure> {
        self.is_over = true;
        self.wire = self.connection.wire().await?;
        if let (Wire::Http(new), Flow::Http { session, .. }) = (&self.wire, &mut self.flow) {
            *session = new.clone();
        }
        self.is_over = false;
        self.next_on_this_wire().await
    }

    /// The response, for a request that no client stands behind.
    pub(crate) async fn answer(&mut self) -> Result<Message, Failure> {
        loop {
            let message = self.next().await?;
            if let Some(answer) = self.only_response(message) {
                return Ok(answer);
            }
        }
    }

    pub(crate) async fn answer_on_this_wire(&mut self) -> Result<Message, Failure> {
        loop {
            let message = self.next_on_this_wire().await?;
            if let Some(answer) = self.only_response(message) {
                return Ok(answer);
            }
        }
    }

    fn only_response(&self, message: Message) -> Option<Message> {
        if message.role() == Role::Request {
            self.wire.send_now(answer_alone(&message));
        }
        (message.role() == Role::Response).then_some(message)
    }

    async fn next_on_this_wire(&mut self) -> Result<Message, Failure> {
        let limit = self.connection.spec().timeout;
        let message = match self.deadline {
            Some(deadline) => {
                timeout_at(deadline, self.receive()).await.map_err(|_| Failure::TimedOut(limit))?
            }
            None => self.receive().await,
        };
        // A stream that broke may have left the server working; after any other failure there is nothing to cancel.
        let message =
            message.inspect_err(|failure| self.is_over = !matches!(failure, Failure::Disconnected))?;
        if message.role() == Role::Response {
            self.finish(&message)?;
        } else if message.role() == Role::Request || message.method() == "notifications/progress" {
            self.deadline = self.deadline.and(Instant::now().checked_add(limit));
        }
        let message = self.restored(&message)?;
        Ok(if self.is_unscrubbed { message } else { self.connection.hub.scrubbed(&message)? })
    }

    async fn receive(&mut self) -> Result<Message, Failure> {
        let (session, headers, reply) = match &mut self.flow {
            Flow::Stdio(claim) => return claim.next().await,
            Flow::Http { session, headers, reply } => (session, headers, reply),
        };
        let reply = match reply {
            Some(reply) => reply,
            None => reply.insert(session.post(&self.sent, headers.clone()).await?),
        };
        let hub = &self.connection.hub;
        loop {
            let message = reply.next(session).await?;
            hub.notice(&message);
            if !hub.is_for_everyone(&message) {
                return Ok(message);
            }
            hub.publish(message, None);
        }
    }

    fn finish(&mut self, answer: &Message) -> Result<(), Failure> {
        self.is_over = true;
        if let Flow::Http { reply: Some(reply), .. } = &mut self.flow {
            reply.release();
            if answer.at(&["result"]).is_some() && !is_same_id(answer.id(), self.sent.id()) {
                return Err(Failure::BadAnswer("the response has the id of another request".into()));
            }
        }
        let method = self.asked.method();
        if SessionSettings::are_changed_by(&method) && answer.at(&["result"]).is_some() {
            self.connection.settings.lock().note(&self.asked);
        }
        if method == "initialize" && answer.at(&["result"]).is_some() {
            *self.connection.handshake.lock() = Some(self.asked.clone());
            if let Wire::Http(session) = &self.wire {
                session.agree(answer);
            }
        }
        Ok(())
    }

    fn restored(&self, message: &Message) -> Result<Message, JsonError> {
        let (id, is_shared) = (self.asked.id(), self.connection.is_shared());
        message.edited(|edit, root| {
            if message.role() == Role::Response && message.id() != id {
                edit.set(root, "id", id);
            }
            if !is_shared {
                return;
            }
            let body = root.get("params").or(root.get("result"));
            if let Some(subscription) = body.and_then(|body| body.at(&["_meta", meta::SUBSCRIPTION])) {
                edit.replace(subscription, id);
            }
            if let Some((token, own)) =
                root.at(&["params", "progressToken"]).zip(self.asked.meta("progressToken"))
            {
                edit.replace(token, own.raw());
            }
        })
    }

    /// The status under which an HTTP server gave its response.
    pub fn status(&self) -> Option<StatusCode> {
        match &self.flow {
            Flow::Stdio(_) => None,
            Flow::Http { reply: Some(Reply::Rejected(status, _)), .. } => Some(*status),
            Flow::Http { .. } => Some(StatusCode::OK),
        }
    }

    /// Whether an HTTP server answered with an event stream.
    pub fn is_streamed(&self) -> bool {
        matches!(self.flow, Flow::Http { reply: Some(Reply::Streamed(_)), .. })
    }

    /// Cancels the request with the client's own `notifications/cancelled`.
    pub fn cancel(mut self, notification: &Message) {
        if let Ok(notification) = notification.replacing(&["params", "requestId"], self.sent.id()) {
            self.send_cancel(notification);
        }
    }

    fn send_cancel(&mut self, notification: Message) {
        let closing_says_it = matches!(self.flow, Flow::Http { .. }) && self.sent.is_modern();
        if !std::mem::replace(&mut self.is_over, true)
            && !closing_says_it
            && self.sent.method() != "initialize"
        {
            self.wire.send_now(notification);
        }
    }
}

impl Drop for Exchange {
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

/// A JavaScript server returns a number as the nearest double.
pub(crate) fn is_same_id(one: &str, other: &str) -> bool {
    one == other
        || crate::id_key(one) == crate::id_key(other)
        || one.parse::<f64>().is_ok_and(|number| other.parse() == Ok(number))
}
