//! One agent's state at one upstream.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use tokio::sync::broadcast;

use crate::catalog::{Catalog, Definitions};
use crate::connection::Connection;
use crate::health::Health;
use crate::inbox::{self, Inbox, ServerInitiated};
use crate::list_kind::ListKind;
use crate::offerings::Offerings;
use crate::server::Server;

/// Tenants are numbered in the order in which they are made.
static NEXT_TENANT: AtomicU64 = AtomicU64::new(0);

/// The state that an upstream keeps for one agent, or for all if it is shared. It outlasts an idle process or session.
pub struct Tenant {
    pub(crate) number: u64,
    pub(crate) inbox: Arc<Inbox>,
    pub(crate) server: Arc<Server>,
    sessionless: OnceLock<Arc<Connection>>,
}

impl Tenant {
    /// The number that the next tenant will get.
    pub(crate) fn next_number() -> u64 {
        NEXT_TENANT.load(Ordering::Relaxed)
    }

    pub(crate) fn new(server: Arc<Server>) -> Arc<Self> {
        let (inbox, sessionless) = Default::default();
        let number = NEXT_TENANT.fetch_add(1, Ordering::Relaxed);
        Arc::new(Self { number, inbox, server, sessionless })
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

    /// For a Streamable HTTP server, the connection for requests outside any session. Each has its own response, so ids
    /// go unchanged.
    pub fn sessionless(&self) -> Option<&Arc<Connection>> {
        let is_streamable = self.server.http.as_ref().is_some_and(|client| !client.transport.is_sse());
        is_streamable.then(|| self.sessionless.get_or_init(|| self.connect()))
    }

    /// Subscribes to the server-initiated messages of its leased connections.
    pub fn subscribe(&self) -> broadcast::Receiver<ServerInitiated> {
        self.inbox.subscribe()
    }

    /// The server's failures, as any of its connections has met them.
    pub fn health(&self) -> &Health {
        &self.inbox.health
    }

    /// What the server last offered on any of its connections.
    pub fn offerings(&self) -> &Offerings {
        &self.inbox.offerings
    }

    /// The items of a list as any of its connections last listed them, however long ago.
    pub fn last_definitions(&self, kind: ListKind) -> Option<Definitions> {
        match kind {
            ListKind::Tools => self.last_listed().map(|catalog| catalog.definitions.clone()),
            _ => self.offerings().listing(kind).map(|listing| listing.definitions.clone()),
        }
    }

    /// The tools as any of its connections last listed them, however long ago.
    pub fn last_listed(&self) -> Option<Arc<Catalog>> {
        self.inbox.last_listed.lock().clone()
    }
}
