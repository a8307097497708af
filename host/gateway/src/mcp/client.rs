//! One MCP client: the other end of `wrap`, an HTTP session, or a lone HTTP request.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use tokio::sync::{SetOnce, broadcast};
use tokio_util::sync::CancellationToken;
use wardpost_mcp::protocol::code;
use wardpost_mcp::{Caller, Connection, Failure, KeepAlive, Lease, Message, Role, Unasked, Upstream, id_key};
use wardpost_model::sha256_hex;

use super::admit::Question;
use super::recovery::Outage;
use super::reply::Stop;
use super::tasks::Tasks;
use crate::generation::Roots;
use crate::{Claims, Gateway};

/// Far more resources than a client watches; it bounds what a session can make us remember.
const WATCHED_RESOURCES: usize = 10_000;

pub(super) const LOG_LEVELS: [&str; 8] =
    ["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"];

/// What all clients of one front door share.
pub(super) struct Door {
    pub(super) gateway: Gateway,
    pub(super) tasks: Tasks,
    /// What holds for a message that claims nothing itself.
    pub(super) claims: Claims,
    pub(super) outage: Outage,
}

impl Door {
    pub(super) fn new(gateway: Gateway, claims: Claims) -> Arc<Self> {
        Arc::new(Self { gateway, tasks: Tasks::default(), claims, outage: Outage::default() })
    }
}

/// What a client takes us for.
#[derive(Clone, PartialEq, Eq)]
pub(super) enum Route {
    /// The upstream of this name.
    Transparent(String),
    /// One server with the tools of all.
    Combined,
}

/// Is given the client's `notifications/cancelled` for one request.
pub(super) type Cancel = Arc<SetOnce<Message>>;

pub(super) struct Client {
    pub(super) door: Arc<Door>,
    pub(super) agent: String,
    pub(super) route: Route,
    pub(super) caller: Caller,
    /// Whether later messages can be known to come from this client, so that it can be asked things.
    pub(super) has_session: bool,
    pub(super) initialize: OnceLock<Message>,
    pub(super) roots: OnceLock<Arc<Roots>>,
    pub(super) closed: CancellationToken,
    pub(super) state: Mutex<State>,
}

#[derive(Default)]
pub(super) struct State {
    own: Option<Arc<Connection>>,
    /// Holds what the own connection is sent before the client starts to listen.
    pub(super) backlog: Option<broadcast::Receiver<Unasked>>,
    /// Ends the stream on which the client listens.
    pub(super) listening: Option<CancellationToken>,
    in_flight: HashMap<String, Cancel>,
    pub(super) questions: VecDeque<Question>,
    pub(super) asked: u64,
    /// These two stand in for settings that would otherwise apply to every client of a shared connection.
    pub(super) log_level: usize,
    pub(super) watched: HashSet<String>,
    /// Held while a resource is watched, since a new process or session would not know of that.
    watching: Option<KeepAlive>,
}

impl Client {
    pub(super) fn new(door: Arc<Door>, agent: String, route: Route, has_session: bool) -> Arc<Self> {
        let (initialize, roots, closed, state) = Default::default();
        Arc::new(Self {
            door,
            agent,
            route,
            caller: Caller::unique(),
            has_session,
            initialize,
            roots,
            closed,
            state,
        })
    }

    /// Gives this client a process or session of `upstream` to itself.
    pub(super) fn connect_alone(&self, upstream: &Upstream) -> Result<Arc<Connection>, Failure> {
        let connection = upstream.tenant(&self.agent)?.connect();
        let mut state = self.state.lock();
        state.backlog = Some(connection.unasked());
        Ok(state.own.insert(connection).clone())
    }

    /// That connection, following `upstream` if a reload has replaced it.
    pub(super) fn own_connection(&self, upstream: &Upstream) -> Option<Arc<Connection>> {
        let mut state = self.state.lock();
        let own = state.own.as_mut()?;
        *own = upstream.tenant(&self.agent).ok()?.continue_with(own);
        Some(own.clone())
    }

    /// Ends its own session at the upstream. Its next request opens another.
    pub(super) fn release_connection(&self) {
        if let Some(own) = &self.state.lock().own {
            own.release();
        }
    }

    pub(super) async fn close(&self) {
        self.closed.cancel();
        let own = self.state.lock().own.take();
        if let Some(own) = own {
            own.close().await;
        }
    }

    pub(super) fn begin(&self, request: &Message) -> Cancel {
        let cancel = Cancel::default();
        if self.has_session && request.role() == Role::Request {
            self.state.lock().in_flight.insert(id_key(request.id()), cancel.clone());
        }
        cancel
    }

    pub(super) fn end(&self, request: &Message, cancel: &Cancel) {
        let (mut state, key) = (self.state.lock(), id_key(request.id()));
        if state.in_flight.get(&key).is_some_and(|known| Arc::ptr_eq(known, cancel)) {
            state.in_flight.remove(&key);
        }
    }

    pub(super) fn cancel(&self, notification: &Message) {
        if let Some(id) = notification.at(&["params", "requestId"])
            && let Some(cancel) = self.state.lock().in_flight.get(&id_key(id.raw()))
        {
            let _ = cancel.set(notification.clone());
        }
    }

    pub(super) fn set_log_level(&self, level: &str) -> Result<(), Stop> {
        let rank = LOG_LEVELS.iter().position(|known| *known == level);
        self.state.lock().log_level =
            rank.ok_or_else(|| Stop::invalid(code::INVALID_PARAMS, "unknown log level"))?;
        Ok(())
    }

    pub(super) fn watch(&self, uri: &str, lease: &Lease) {
        let mut state = self.state.lock();
        if state.watched.len() < WATCHED_RESOURCES {
            state.watched.insert(sha256_hex(uri.as_bytes()));
        }
        state.watching = Some(lease.keep_alive());
    }

    pub(super) fn unwatch(&self, uri: &str) {
        let mut state = self.state.lock();
        state.watched.remove(&sha256_hex(uri.as_bytes()));
        if state.watched.is_empty() {
            state.watching = None;
        }
    }
}
