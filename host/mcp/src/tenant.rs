//! One agent's state at one upstream.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use tokio::sync::broadcast;

use crate::catalog::Catalog;
use crate::connection::Connection;
use crate::inbox::{self, Inbox, ServerInitiated, tools_changed};
use crate::server::Server;

/// Tenants are numbered in the order in which they are made.
static NEXT_TENANT: AtomicU64 = AtomicU64::new(0);

/// The state that an upstream keeps for one agent, or for all if it is shared. It outlasts an idle process or session.
pub struct Tenant {
    pub(crate) number: u64,
    pub(crate) inbox: Arc<Inbox>,
    pub(crate) server: Arc<Server>,
    sessionless: OnceLock<Arc<Connection>>,
    is_awaiting_tools: AtomicBool,
}

impl Tenant {
    /// The number that the next tenant will get.
    pub(crate) fn next_number() -> u64 {
        NEXT_TENANT.load(Ordering::Relaxed)
    }

    pub(crate) fn new(server: Arc<Server>) -> Arc<Self> {
        let (inbox, sessionless, is_awaiting_tools) = Default::default();
        let number = NEXT_TENANT.fetch_add(1, Ordering::Relaxed);
        Arc::new(Self { number, inbox, server, sessionless, is_awaiting_tools })
    }

    /// Makes a connection for one client alone, on which that client's ids and handshake go unchanged.
    pub fn connect(&self) -> Arc<Connection> {
        Connection::new(self.server.clone(), false, inbox::owned_by(self.inbox.for_one_client(None)))
    }

    /// Returns a client's own `connection`, or its successor if a reload has replaced its server.
    pub fn continue_with(&self, connection: &Arc<Connection>) -> Arc<Connection> {
        if Arc::ptr_eq(&self.server, &connection.server) {
            return connection.clone();
        }
        let inbox = self.inbox.for_one_client(connection.hub.owner.get().map(Arc::as_ref));
        let moved = Connection::new(self.server.clone(), false, inbox::owned_by(inbox));
        moved.settings.lock().clone_from(&connection.settings.lock());
        moved
    }

    /// For an HTTP server, the connection for requests outside any session. Each has its own response, so ids go unchanged.
    pub fn sessionless(&self) -> Option<&Arc<Connection>> {
        self.server.http.is_some().then(|| self.sessionless.get_or_init(|| self.connect()))
    }

    /// Subscribes to the server-initiated messages of its leased connections.
    pub fn subscribe(&self) -> broadcast::Receiver<ServerInitiated> {
        self.inbox.subscribe()
    }

    /// Whether any client would hear [`Self::announce_tools`].
    pub fn has_listeners(&self) -> bool {
        self.inbox.has_listeners()
    }

    /// Tells the clients that listen to list the tools again.
    pub fn announce_tools(&self) {
        self.inbox.send(tools_changed());
    }

    /// Notes whether a task keeps trying to list the tools, and returns whether one did.
    pub fn set_awaiting_tools(&self, is_awaiting: bool) -> bool {
        self.is_awaiting_tools.swap(is_awaiting, Ordering::Relaxed)
    }

    /// The tools as any of its connections last listed them, however long ago.
    pub fn last_listed(&self) -> Option<Arc<Catalog>> {
        self.inbox.last_listed.lock().clone()
    }
}
