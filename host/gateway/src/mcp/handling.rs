//! One message from a client, from its arrival to its reply, whichever door it came by.

use std::sync::Arc;

use http::HeaderMap;
use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot};
use wardpost_mcp::protocol::{Era, code};
use wardpost_mcp::{Connection, Failure, Lease, Message, Role, Upstream};
use wardpost_store::Approval;

use super::caching;
use super::client::{Cancel, Client, Route};
use super::reply::{Reply, Stop};
use crate::http::Room;
use crate::{Claims, Generation, Target};

/// A worker's proof of lineage is for the gateway alone.
const CHAIN_KEY: &str = "wardpost/chain";

/// The methods that do something, and so are judged as calls.
pub(super) const CALLS: [&str; 3] = ["tools/call", "resources/read", "prompts/get"];

pub(super) struct Handling {
    pub(super) client: Arc<Client>,
    pub(super) generation: Arc<Generation>,
    pub(super) request: Message,
    /// None under `wrap`.
    pub(super) headers: Option<HeaderMap>,
    /// What it and its body take of the agent's share over HTTP.
    pub(super) room: Option<Room>,
    pub(super) claims: Claims,
    /// Takes what the client is to get before the reply.
    pub(super) outbox: mpsc::Sender<Message>,
    /// Dropped once the request is on its way, so that the client's next message can follow it.
    pub(super) turn: Option<oneshot::Sender<()>>,
    pub(super) cancel: Cancel,
    /// The request for approval that the call has been kept open for, as it was answered.
    pub(super) awaited: Option<Box<Approval>>,
    /// Keeps the agent's process or session from being ended while the request is open.
    lease: Mutex<Option<Lease>>,
}

impl Handling {
    /// From here on, the client can cancel `request`.
    pub(super) fn new(
        client: Arc<Client>,
        generation: Arc<Generation>,
        request: Message,
        outbox: mpsc::Sender<Message>,
    ) -> Self {
        let cancel = client.begin(&request);
        Self {
            claims: client.door.claims.clone(),
            client,
            generation,
            request,
            headers: None,
            room: None,
            outbox,
            turn: None,
            cancel,
            awaited: None,
            lease: Mutex::default(),
        }
    }

    /// The reply, unless the message wants none.
    pub(super) async fn run(mut self) -> Option<Reply> {
        let sent = self.request.clone();
        let mut outcome = self.dispatch().await;
        // Nothing has been sent, and the credential may have been set since the broker last looked.
        if matches!(outcome, Err(Stop::Failed(_, Failure::Credential(_))))
            && Box::pin(self.client.door.gateway.shared.broker.current()).await.is_ok()
        {
            self.request = sent.clone();
            outcome = Box::pin(self.dispatch()).await;
        }
        if outcome.as_ref().is_err_and(|stop| stop.awaits().is_some()) {
            outcome = Box::pin(self.keep_open(sent.clone(), outcome)).await;
        }
        if let Err(Stop::Failed(upstream, Failure::Credential(cause))) = &outcome
            && sent.method() == "tools/call"
        {
            outcome = Box::pin(self.deny_unresolvable(&sent, upstream, cause)).await;
        }
        if self.request.role() != Role::Request {
            return None;
        }
        let private = outcome
            .and_then(|reply| Ok(Reply { message: caching::private(&sent, &reply.message)?, ..reply }));
        private.map_or_else(|stop| stop.reply_to(&self.request), Some)
    }

    pub(super) async fn dispatch(&mut self) -> Result<Reply, Stop> {
        let client = self.client.clone();
        if let Some(token) = self.request.at(&["params", "_meta", CHAIN_KEY]) {
            // One that is no string is an invalid token, and not an absent one.
            self.claims.chain_token = Some(token.as_str().unwrap_or_default().into_owned());
        }
        self.request = self.request.removing(&["params", "_meta"], |key| key == CHAIN_KEY)?;
        let (role, method) = (self.request.role(), self.request.method().into_owned());
        if method == "initialize" && role == Role::Request {
            let _ = client.initialize.set(self.request.clone());
        }
        // In MCP 2026-07-28 a client's answers come with the request that needed them.
        if let Some(answers) = self.request.at(&["params", "inputResponses"]) {
            answers.members().try_for_each(|(_, answer)| client.note_roots(&self.generation, answer))?;
        }
        // The rarer paths are boxed so that the future of a plain tool call stays small.
        match (role, &client.route) {
            (Role::Response, _) => {
                drop(Box::pin(client.answer(&self.generation, &self.claims, &self.request)).await)
            }
            (Role::Notification, _) if method == "notifications/cancelled" => client.cancel(&self.request),
            (Role::Notification, Route::Transparent(upstream)) if !CALLS.contains(&&*method) => {
                Box::pin(self.notify(upstream, &method)).await?;
            }
            (_, Route::Transparent(upstream)) if CALLS.contains(&&*method) => {
                return self.call(upstream).await;
            }
            (_, Route::Transparent(upstream)) => return Box::pin(self.transparent(upstream, &method)).await,
            (_, Route::Combined) if method == "tools/call" => return self.call_combined().await,
            (Role::Request, Route::Combined) => return Box::pin(self.combined(&method)).await,
            (Role::Notification, Route::Combined) => {}
        }
        Err(Stop::Cancelled)
    }

    pub(super) fn era(&self) -> Era {
        if self.request.is_modern() { Era::Modern } else { Era::Legacy }
    }

    pub(super) fn grants(&self, target: &Target) -> bool {
        self.generation.grants(&self.client.agent, target)
    }

    pub(super) fn upstream(&self, name: &str) -> Result<&Arc<Upstream>, Stop> {
        let missing =
            || Stop::invalid(code::INVALID_REQUEST, format!("there is no upstream `{name}` any more"));
        self.generation.upstream(name).ok_or_else(missing)
    }

    /// The agent's process or session of `upstream`, which is kept until the request has been answered.
    pub(super) fn lease(&self, upstream: &Upstream) -> Result<Lease, Failure> {
        let lease = upstream.lease(&self.client.agent)?;
        *self.lease.lock() = Some(lease.clone());
        Ok(lease)
    }

    /// Notes that the request may leave something in the leased process or session.
    pub(super) fn note_state(&self) {
        if let Some(lease) = &*self.lease.lock() {
            lease.note_state();
        }
    }

    /// The way to `name` for a client that takes us for that upstream.
    pub(super) async fn connection(&self, name: &str) -> Result<Arc<Connection>, Stop> {
        let upstream = self.upstream(name)?;
        let tenant = upstream.tenant(&self.client.agent).map_err(Stop::by(name))?;
        if let Some(connection) =
            self.client.own_connection(upstream).or_else(|| tenant.sessionless().cloned())
        {
            return Ok(connection);
        }
        let lease = self.lease(upstream).map_err(Stop::by(name))?;
        let shared = lease.shared(self.era()).await.map_err(Stop::by(name))?;
        let advice = match shared.era {
            era if era == self.era() => return Ok(shared.connection.clone()),
            Era::Legacy => "does not speak MCP 2026-07-28; start with `initialize`",
            Era::Modern => "speaks only MCP 2026-07-28",
        };
        Err(Stop::bad_request(code::METHOD_NOT_FOUND, format!("upstream `{name}` {advice}, or use /mcp")))
    }

    /// The params' string member `key`, which the method cannot do without.
    pub(super) fn required(&self, key: &str) -> Result<String, Stop> {
        self.request.text(&["params", key]).map(String::from).ok_or_else(|| {
            Stop::invalid(
                code::INVALID_PARAMS,
                format!("{} needs the string params.{key}", self.request.method()),
            )
        })
    }
}

impl Drop for Handling {
    fn drop(&mut self) {
        if self.client.has_session {
            self.client.end(&self.request, &self.cancel);
        }
    }
}
