//! What is known of one message from a client, from its arrival to its reply.

use std::sync::Arc;

use http::HeaderMap;
use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot};
use wardpost_engine::{Caller, Engine};
use wardpost_generation::Generation;
use wardpost_mcp::protocol::{Era, code};
use wardpost_mcp::{Connection, Lease, Message, SharedConnection, Upstream, UpstreamError};
use wardpost_policy::{Policy, Target};
use wardpost_quota::{JudgingPermit, Permit, Quota};
use wardpost_store::Approval;

use crate::client::{Cancel, Client};
use crate::error::ProxyError;
use crate::reply::ClientBound;
use crate::screen::Screener;

/// One message of a client, with the generation and the caller that it is handled under.
pub(crate) struct RequestContext {
    pub(crate) client: Arc<Client>,
    pub(crate) generation: Arc<Generation>,
    pub(crate) request: Message,
    /// None under `wrap`.
    pub(crate) headers: Option<HeaderMap>,
    /// What its large replies count against. None for an agent inside the process.
    pub(crate) quota: Option<Quota>,
    /// Its place among the agent's HTTP requests in flight.
    pub(crate) slot: Option<Permit>,
    /// Dropped with `turn`, so that the agent's next large request can be judged.
    pub(crate) judging: Mutex<Option<JudgingPermit>>,
    pub(crate) caller: Caller,
    /// Takes what the client is to get before the reply.
    pub(crate) outbox: mpsc::Sender<ClientBound>,
    /// Dropped once the request is on its way, so that the client's next message can follow it.
    pub(crate) turn: Mutex<Option<oneshot::Sender<()>>>,
    pub(crate) cancel: Cancel,
    /// The request for approval that the call has been kept open for, as it was answered.
    pub(crate) awaited: Option<Box<Approval>>,
    /// Keeps the agent's process or session from being ended while the request is open.
    lease: Mutex<Option<Lease>>,
}

impl RequestContext {
    /// From here on, the client can cancel `request`.
    pub(crate) fn new(
        client: Arc<Client>,
        generation: Arc<Generation>,
        caller: Caller,
        request: Message,
        outbox: mpsc::Sender<ClientBound>,
    ) -> Self {
        let cancel = client.begin(&request);
        Self {
            client,
            caller,
            generation,
            request,
            headers: None,
            quota: None,
            slot: None,
            judging: Mutex::default(),
            outbox,
            turn: Mutex::default(),
            cancel,
            awaited: None,
            lease: Mutex::default(),
        }
    }

    pub(crate) fn engine(&self) -> &Engine {
        self.client.frontend.engine()
    }

    pub(crate) fn policy(&self) -> &Policy {
        self.generation.policy()
    }

    pub(crate) fn screener(&self) -> Screener<'_> {
        Screener { frontend: &self.client.frontend, policy: self.policy(), caller: &self.caller }
    }

    /// The protocol version that the client speaks in this request.
    pub(crate) fn era(&self) -> Era {
        era_of(&self.request)
    }

    /// Lets the client's next message follow this one.
    pub(crate) fn end_turn(&self) {
        self.turn.lock().take();
        self.judging.lock().take();
    }

    /// Whether the client has cancelled the request or gone away.
    pub(crate) fn is_abandoned(&self) -> bool {
        self.cancel.initialized() || self.client.closed.is_cancelled() || self.outbox.is_closed()
    }

    pub(crate) fn grants(&self, target: &Target) -> bool {
        self.policy().grants(&self.caller.principal, target)
    }

    pub(crate) fn upstream(&self, name: &str) -> Result<&Arc<Upstream>, ProxyError> {
        let missing =
            || ProxyError::invalid(code::INVALID_REQUEST, format!("there is no upstream `{name}` any more"));
        self.generation.upstream(name).ok_or_else(missing)
    }

    /// The agent's process or session of `upstream`, which is kept until the request has been answered.
    pub(crate) fn lease(&self, upstream: &Upstream) -> Result<Lease, UpstreamError> {
        let lease = upstream.lease(self.caller.principal.id())?;
        *self.lease.lock() = Some(lease.clone());
        Ok(lease)
    }

    /// Notes that the request may leave something in the leased process or session.
    pub(crate) fn note_state(&self) {
        if let Some(lease) = &*self.lease.lock() {
            lease.note_state();
        }
    }

    /// The agent's connection to `name`, in the client's era if the upstream speaks it.
    pub(crate) async fn shared(&self, name: &str) -> Result<Arc<SharedConnection>, ProxyError> {
        let lease = self.lease(self.upstream(name)?).map_err(ProxyError::by(name))?;
        lease.shared(self.era()).await.map_err(ProxyError::by(name))
    }

    /// The way to `name` for a client that takes us for that upstream.
    pub(crate) async fn connection(&self, name: &str) -> Result<Arc<Connection>, ProxyError> {
        let upstream = self.upstream(name)?;
        let tenant = upstream.tenant(self.caller.principal.id()).map_err(ProxyError::by(name))?;
        if let Some(connection) =
            self.client.own_connection(upstream).or_else(|| tenant.sessionless().cloned())
        {
            return Ok(connection);
        }
        let shared = self.shared(name).await?;
        let advice = match shared.era {
            era if era == self.era() => return Ok(shared.connection.clone()),
            Era::Legacy => "does not speak MCP 2026-07-28; start with `initialize`",
            Era::Modern => "speaks only MCP 2026-07-28",
        };
        Err(ProxyError::bad_request(
            code::METHOD_NOT_FOUND,
            format!("upstream `{name}` {advice}, or use /mcp"),
        ))
    }

    /// The params' string member `key`, which the method cannot do without.
    pub(crate) fn required(&self, key: &str) -> Result<String, ProxyError> {
        self.request.text(&["params", key]).map(String::from).ok_or_else(|| {
            ProxyError::invalid(
                code::INVALID_PARAMS,
                format!("{} needs the string params.{key}", self.request.method()),
            )
        })
    }
}

impl Drop for RequestContext {
    fn drop(&mut self) {
        if self.client.has_session {
            self.client.end(&self.request, &self.cancel);
        }
    }
}

/// The protocol version that `request` is in.
pub(crate) fn era_of(request: &Message) -> Era {
    if request.is_modern() { Era::Modern } else { Era::Legacy }
}
