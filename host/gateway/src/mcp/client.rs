//! One MCP client: the other end of `wrap`, an HTTP session, or a lone HTTP request.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use tokio::sync::{SetOnce, broadcast};
use tokio_util::sync::CancellationToken;
use wardpost_mcp::protocol::code;
use wardpost_mcp::{Caller, Connection, Message, Role, Unasked, Upstream, id_key};
use wardpost_model::sha256_hex;

use super::admit::Question;
use super::reply::Stop;
use super::tasks::Tasks;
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
}

impl Client {
    pub(super) fn new(door: Arc<Door>, agent: String, route: Route, has_session: bool) -> Arc<Self> {
        let (initialize, closed, state) = Default::default();
        Arc::new(Self {
            door,
            agent,
            route,
            caller: Caller::unique(),
            has_session,
            initialize,
            closed,
            state,
        })
    }

    /// Gives this client a process or session of `upstream` to itself.
    pub(super) fn connect_alone(&self, upstream: &Upstream) -> Arc<Connection> {
        let connection = upstream.connect();
        let mut state = self.state.lock();
        state.backlog = Some(connection.unasked());
        state.own.insert(connection).clone()
    }

    /// That connection, following `upstream` if a reload has replaced it.
    pub(super) fn own_connection(&self, upstream: &Upstream) -> Option<Arc<Connection>> {
        let mut state = self.state.lock();
        let own = state.own.as_mut()?;
        *own = own.moved_to(upstream);
        Some(own.clone())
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

    pub(super) fn watch(&self, uri: &str, is_watched: bool) {
        let (mut state, key) = (self.state.lock(), sha256_hex(uri.as_bytes()));
        if !is_watched {
            state.watched.remove(&key);
        } else if state.watched.len() < WATCHED_RESOURCES {
            state.watched.insert(key);
        }
    }
}
