//! What a server may say to a client unasked, and the way back for the client's answers.

use std::sync::{Arc, Weak};

use wardpost_mcp::protocol::code;
use wardpost_mcp::{Connection, Failure, Message, Role, id_key, outgoing, readable};
use wardpost_model::json::{Json, Node};
use wardpost_model::{Origin, Payload, sha256_hex};

use super::client::{Client, LOG_LEVELS, Route};
use super::reply::Stop;
use crate::{Claims, Generation, Request, Target};

/// A person or model answers each of these, so many more are never open at once. The oldest gives way.
const OPEN_QUESTIONS: usize = 256;

/// A server's request that the client has not answered.
pub(super) struct Question {
    /// Weak, so that an unanswered question keeps no process alive.
    connection: Weak<Connection>,
    server_id: String,
    client_id: String,
    /// What the request was judged as, and its answer will be.
    target: Target,
}

impl Client {
    /// Passes the client's response to the server that asked. One that nobody asked for is dropped.
    pub(super) async fn answer(
        &self,
        generation: &Arc<Generation>,
        claims: &Claims,
        response: &Message,
    ) -> Result<(), Failure> {
        let key = id_key(response.id());
        let Some(question) = self.take_question(|question| id_key(&question.client_id) == key) else {
            return Ok(());
        };
        let Some(connection) = question.connection.upgrade() else { return Ok(()) };
        let screened =
            self.screen(generation, claims, &question.target, response).await.and_then(|response| {
                response.at(&["result"]).map_or(Ok(()), |result| self.note_roots(generation, result))?;
                Ok(response)
            });
        let response = screened.unwrap_or_else(|_| {
            Message::error(response.id(), code::INTERNAL_ERROR, "Wardpost withheld the client's answer", None)
        });
        connection.send(&response.replacing(&["id"], &question.server_id)?).await
    }

    /// A message of the client's that is no call, as the guards let it go to a server.
    pub(super) async fn screen(
        &self,
        generation: &Arc<Generation>,
        claims: &Claims,
        target: &Target,
        message: &Message,
    ) -> Result<Message, Stop> {
        let payload = outgoing::other(message, generation.config().limits)?;
        if payload.texts().len() == 0 {
            return Ok(message.clone());
        }
        Ok(message.rewritten(self.judge_payload(generation, claims, target, Origin::Request, payload).await?))
    }

    pub(super) fn is_asked(&self, id: &str) -> bool {
        self.state.lock().questions.iter().any(|question| id_key(&question.client_id) == id_key(id))
    }

    fn take_question(&self, is_wanted: impl Fn(&Question) -> bool) -> Option<Question> {
        let questions = &mut self.state.lock().questions;
        questions.remove(questions.iter().rposition(is_wanted)?)
    }

    /// A server's request or notification as this client may have it, if at all. A request that it may not have
    /// is answered here, so that the server does not wait. `connection` is None if nothing can be answered.
    pub(super) async fn admit(
        &self,
        generation: &Arc<Generation>,
        claims: &Claims,
        target: &Target,
        connection: Option<&Arc<Connection>>,
        message: Message,
    ) -> Option<Message> {
        if message.role() == Role::Notification {
            return self.guard(generation, claims, target, &self.renamed(connection, message)?).await.ok();
        }
        let (connection, id) = (connection?, message.id());
        let answer = if message.method() == "ping" && (connection.is_shared() || !self.has_session) {
            Message::result(id, "{}")
        } else if !self.has_session || (connection.is_shared() && !self.offers(&message.method())) {
            Message::error(
                id,
                code::METHOD_NOT_FOUND,
                "the client that made this call cannot be asked this",
                None,
            )
        } else {
            match self.guard(generation, claims, target, &message).await {
                Ok(question) => return self.ask(connection, target, &question),
                Err(stop) => stop.reply_to(&message)?.message,
            }
        };
        let _ = connection.send(&answer).await;
        None
    }

    async fn guard(
        &self,
        generation: &Arc<Generation>,
        claims: &Claims,
        target: &Target,
        message: &Message,
    ) -> Result<Message, Stop> {
        match message.at(&["params"]) {
            Some(params) => {
                Ok(message.rewritten(self.judge(generation, claims, target, Origin::Request, params).await?))
            }
            None => Ok(message.clone()),
        }
    }

    /// Has the readable strings of `text` judged. Returns the whole document that it is in.
    pub(super) async fn judge(
        &self,
        generation: &Arc<Generation>,
        claims: &Claims,
        target: &Target,
        origin: Origin,
        text: Node<'_>,
    ) -> Result<Json, Stop> {
        let payload = readable::payload(text, generation.config().limits)?;
        if payload.texts().len() == 0 {
            return Ok(text.document().clone());
        }
        self.judge_payload(generation, claims, target, origin, payload).await
    }

    async fn judge_payload(
        &self,
        generation: &Arc<Generation>,
        claims: &Claims,
        target: &Target,
        origin: Origin,
        payload: Payload,
    ) -> Result<Json, Stop> {
        let request =
            Request { agent: self.agent.clone(), target: target.clone(), arguments: Payload::empty() };
        let judged =
            self.door.gateway.judge_alone(generation.clone(), request, claims, origin, payload).await;
        Ok(judged.map_err(|denial| self.door.noting_outage(denial.into()))?.message)
    }

    fn offers(&self, method: &str) -> bool {
        let capability = match method {
            "sampling/createMessage" => "sampling",
            "elicitation/create" => "elicitation",
            _ => return false,
        };
        self.initialize
            .get()
            .is_some_and(|request| request.at(&["params", "capabilities", capability]).is_some())
    }

    fn ask(&self, connection: &Arc<Connection>, target: &Target, request: &Message) -> Option<Message> {
        let mut state = self.state.lock();
        state.asked += 1;
        let server_id = request.id().to_owned();
        // Two upstreams behind `/mcp` may use the same id at once.
        let client_id =
            if self.route == Route::Combined { state.asked.to_string() } else { server_id.clone() };
        let request = request.replacing(&["id"], &client_id).ok()?;
        if state.questions.len() >= OPEN_QUESTIONS {
            state.questions.pop_front();
        }
        state.questions.push_back(Question {
            connection: Arc::downgrade(connection),
            target: target.clone(),
            server_id,
            client_id,
        });
        Some(request)
    }

    /// A notification in this client's terms, unless it is one that the client did not ask for.
    fn renamed(&self, connection: Option<&Arc<Connection>>, notification: Message) -> Option<Message> {
        if connection.is_some_and(|connection| !connection.is_shared()) || !self.has_session {
            return Some(notification);
        }
        let text = |key| notification.text(&["params", key]).unwrap_or_default();
        let is_wanted = match &*notification.method() {
            "notifications/message" => !LOG_LEVELS[..self.state.lock().log_level].contains(&&*text("level")),
            "notifications/resources/updated" => {
                // An update may name something inside what is watched.
                let (uri, state) = (text("uri"), self.state.lock());
                let ends =
                    uri.match_indices('/').take(64).flat_map(|(at, _)| [at, at + 1]).chain([uri.len()]);
                ends.filter_map(|end| uri.get(..end))
                    .any(|part| state.watched.contains(&sha256_hex(part.as_bytes())))
            }
            "notifications/cancelled" => {
                let (connection, id) = (connection?, notification.at(&["params", "requestId"])?.raw());
                let question = self.take_question(|question| {
                    question.server_id == id && question.connection.ptr_eq(&Arc::downgrade(connection))
                })?;
                return notification.replacing(&["params", "requestId"], &question.client_id).ok();
            }
            _ => true,
        };
        is_wanted.then_some(notification)
    }
}
