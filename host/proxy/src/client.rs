//! One MCP client: the other end of `wrap`, an HTTP session, or a lone HTTP request.

use std::collections::HashMap;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use parking_lot::Mutex;
use tokio::sync::{Notify, SetOnce, broadcast};
use tokio_util::sync::CancellationToken;
use wardpost_engine::Caller;
use wardpost_mcp::protocol::code;
use wardpost_mcp::{Connection, Message, Role, ServerInitiated, Upstream, UpstreamError, id_key};
use wardpost_model::Principal;
use wardpost_policy::Roots;

use crate::early_cancels::EarlyCancels;
use crate::error::ProxyError;
use crate::frontend::Frontend;
use crate::open_requests::OpenRequests;
use crate::watches::Watches;

pub(crate) const LOG_LEVELS: [&str; 8] =
    ["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"];

/// What a client takes us for.
#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Route {
    /// The upstream of this name.
    Transparent(String),
    /// One server with what all of them offer.
    Combined,
}

impl Route {
    pub(crate) fn reaches(&self, upstream: &str) -> bool {
        match self {
            Self::Transparent(only) => only == upstream,
            Self::Combined => true,
        }
    }
}

/// Is given the client's `notifications/cancelled` for one request.
pub(crate) type Cancel = Arc<SetOnce<Message>>;

/// The server requests that a client said at `initialize` that it can answer.
pub(crate) struct Capabilities {
    pub(crate) sampling: bool,
    pub(crate) elicitation: bool,
    pub(crate) url_elicitation: bool,
}

impl Capabilities {
    pub(crate) fn of(initialize: &Message) -> Self {
        let has = |name| initialize.at(&["params", "capabilities", name]).is_some();
        let url_elicitation = initialize.at(&["params", "capabilities", "elicitation", "url"]).is_some();
        Self { sampling: has("sampling"), elicitation: has("elicitation"), url_elicitation }
    }
}

/// Whether nothing about a person's rights differs between the two. It never does for an agent.
pub(crate) fn has_same_groups(one: &Principal, other: &Principal) -> bool {
    one.person().map(|person| &person.groups) == other.person().map(|person| &person.groups)
}

/// One MCP client, and what it has told the gateway so far.
pub(crate) struct Client {
    pub(crate) frontend: Arc<Frontend>,
    /// Who it is for messages that belong to none of its requests.
    caller: Mutex<Caller>,
    /// Notified when its person's groups change.
    pub(crate) regrouped: Notify,
    pub(crate) route: Route,
    /// Tells its requests from those of other clients on a shared connection.
    pub(crate) id: wardpost_mcp::ClientId,
    /// Whether later messages can be known to come from this client, so that it can be asked things.
    pub(crate) has_session: bool,
    pub(crate) capabilities: OnceLock<Capabilities>,
    /// Whether Wardpost has answered in its upstream's place, for want of a login.
    pub(crate) has_placeholder: AtomicBool,
    pub(crate) roots: OnceLock<Arc<Roots>>,
    pub(crate) closed: CancellationToken,
    pub(crate) state: Mutex<ClientState>,
}

#[derive(Default)]
pub(crate) struct ClientState {
    own: Option<Arc<Connection>>,
    /// Holds what the own connection is sent before the client starts to listen.
    pub(crate) backlog: Option<broadcast::Receiver<ServerInitiated>>,
    /// Ends the stream on which the client listens.
    pub(crate) listening: Option<CancellationToken>,
    in_flight: HashMap<String, Cancel>,
    early_cancels: EarlyCancels,
    pub(crate) open_requests: OpenRequests,
    /// These two stand in for settings that would otherwise apply to every client of a shared connection.
    pub(crate) log_level: usize,
    pub(crate) watches: Watches,
    /// Whether Wardpost answered its handshake for an upstream that was down.
    pub(crate) began_in_outage: bool,
}

impl Client {
    pub(crate) fn new(frontend: Arc<Frontend>, caller: Caller, route: Route, has_session: bool) -> Arc<Self> {
        let (capabilities, roots, closed, state) = Default::default();
        Arc::new(Self {
            frontend,
            caller: caller.into(),
            regrouped: Notify::new(),
            route,
            id: wardpost_mcp::ClientId::unique(),
            has_session,
            capabilities,
            has_placeholder: AtomicBool::new(false),
            roots,
            closed,
            state,
        })
    }

    pub(crate) fn caller(&self) -> Caller {
        self.caller.lock().clone()
    }

    /// A person has the groups of the latest token that the client showed.
    pub(crate) fn principal(&self) -> Principal {
        self.caller.lock().principal.clone()
    }

    /// Takes note of the same person as a newer token or configuration has them.
    pub(crate) fn renew(&self, principal: &Principal) {
        if principal.person().is_none() {
            return;
        }
        let known = std::mem::replace(&mut self.caller.lock().principal, principal.clone());
        if !has_same_groups(&known, principal) {
            self.regrouped.notify_waiters();
        }
    }

    /// Gives this client a process or session of `upstream` to itself.
    pub(crate) fn connect_alone(&self, upstream: &Upstream) -> Result<Arc<Connection>, UpstreamError> {
        let connection = upstream.tenant(self.principal().id())?.connect();
        let mut state = self.state.lock();
        state.backlog = Some(connection.subscribe());
        Ok(state.own.insert(connection).clone())
    }

    /// That connection, following `upstream` if a reload has replaced it.
    pub(crate) fn own_connection(&self, upstream: &Upstream) -> Option<Arc<Connection>> {
        let mut state = self.state.lock();
        let own = state.own.as_mut()?;
        *own = upstream.tenant(self.principal().id()).ok()?.continue_with(own);
        Some(own.clone())
    }

    /// Ends its own session at the upstream. Its next request opens another.
    pub(crate) fn release_connection(&self) {
        if let Some(own) = &self.state.lock().own {
            own.release();
        }
    }

    pub(crate) async fn close(&self) {
        self.closed.cancel();
        let own = self.state.lock().own.take();
        if let Some(own) = own {
            own.close().await;
        }
    }

    pub(crate) fn begin(&self, request: &Message) -> Cancel {
        let cancel = Cancel::default();
        if self.has_session && request.role() == Role::Request {
            self.state.lock().in_flight.insert(id_key(request.id()), cancel.clone());
        }
        cancel
    }

    pub(crate) fn end(&self, request: &Message, cancel: &Cancel) {
        let (mut state, key) = (self.state.lock(), id_key(request.id()));
        if state.in_flight.get(&key).is_some_and(|known| Arc::ptr_eq(known, cancel)) {
            state.in_flight.remove(&key);
        }
    }

    pub(crate) fn cancel(&self, notification: &Message) {
        let Some(id) = notification.at(&["params", "requestId"]) else { return };
        let mut state = self.state.lock();
        match state.in_flight.get(&id_key(id.raw())) {
            Some(cancel) => drop(cancel.set(notification.clone())),
            None => state.early_cancels.add(id.raw(), Instant::now()),
        }
    }

    /// Whether `request` was cancelled after it `arrived`, and before [`Self::begin`] knew of it.
    pub(crate) fn was_cancelled_early(&self, request: &Message, arrived: Instant) -> bool {
        self.has_session
            && request.role() == Role::Request
            && self.state.lock().early_cancels.has(request.id(), arrived)
    }

    pub(crate) fn set_log_level(&self, level: &str) -> Result<(), ProxyError> {
        let rank = LOG_LEVELS.iter().position(|known| *known == level);
        self.state.lock().log_level =
            rank.ok_or_else(|| ProxyError::invalid(code::INVALID_PARAMS, "unknown log level"))?;
        Ok(())
    }
}
