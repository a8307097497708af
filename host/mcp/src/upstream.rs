//! One configured server, and each agent's own way to it.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use tokio::sync::broadcast;

use crate::http::HttpClient;
use crate::inbox::{self, Inbox};
use crate::instance::tools_changed;
use crate::pool::Pool;
use crate::{
    Catalog, Connection, Credentials, Failure, Lease, PoolLimits, SpecError, Transport, Unasked, UpstreamSpec,
};

/// Tenants are numbered in the order in which they are made.
static NEXT_TENANT: AtomicU64 = AtomicU64::new(0);

/// What all connections to one server have in common.
pub(crate) struct Server {
    pub(crate) spec: UpstreamSpec,
    pub(crate) http: Option<Arc<HttpClient>>,
    pub(crate) credentials: Credentials,
    /// Whoever it was listed for, so no agent may be shown it.
    pub(crate) last_listed: Mutex<Option<Arc<Catalog>>>,
}

/// One configured server as one generation has it. Processes and sessions start when an agent first needs them,
/// and end when no generation has the server any more.
pub struct Upstream {
    pub(crate) server: Arc<Server>,
    pool: Arc<Pool>,
    limits: PoolLimits,
    tenants: Tenants,
    /// A tenant from this number on belongs to a later generation.
    first_unknown_tenant: u64,
}

enum Tenants {
    Shared(Arc<Tenant>),
    PerAgent(HashMap<String, Arc<Tenant>>),
}

/// What an upstream keeps for one agent, or for all if it is shared. It outlasts an idle process or session.
pub struct Tenant {
    pub(crate) number: u64,
    pub(crate) inbox: Arc<Inbox>,
    server: Arc<Server>,
    sessionless: OnceLock<Arc<Connection>>,
    is_awaiting_tools: AtomicBool,
}

impl Upstream {
    /// Checks `spec` without connecting. If `previous` has the same, each of `agents` keeps what it has there.
    pub fn new<'a>(
        spec: UpstreamSpec,
        limits: PoolLimits,
        agents: impl Iterator<Item = &'a str>,
        credentials: &Credentials,
        previous: Option<&Self>,
    ) -> Result<Self, SpecError> {
        let previous = previous.filter(|previous| *previous.spec() == spec);
        let (server, pool) = match previous {
            Some(previous) => (previous.server.clone(), previous.pool.clone()),
            None => (Server::new(spec, credentials)?, Arc::default()),
        };
        let tenant = |agent: &str| {
            let kept = previous.and_then(|previous| previous.tenant(agent).ok());
            kept.cloned().unwrap_or_else(|| Tenant::new(server.clone()))
        };
        let tenants = match server.spec.is_shared {
            true => Tenants::Shared(tenant("")),
            false => Tenants::PerAgent(agents.map(|agent| (agent.to_owned(), tenant(agent))).collect()),
        };
        Ok(Self { server, pool, limits, tenants, first_unknown_tenant: NEXT_TENANT.load(Ordering::Relaxed) })
    }

    /// What this was made from.
    pub fn spec(&self) -> &UpstreamSpec {
        &self.server.spec
    }

    /// How many processes or sessions it keeps, and for how long.
    pub fn limits(&self) -> PoolLimits {
        self.limits
    }

    /// Whether it is reached over HTTP.
    pub fn is_remote(&self) -> bool {
        self.server.http.is_some()
    }

    /// Whether no reload between the two has replaced the server.
    pub fn is_same_server(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.server, &other.server)
    }

    /// The tools as they were last listed for anyone, however long ago. Not for showing to an agent.
    pub fn last_listed(&self) -> Option<Arc<Catalog>> {
        self.server.last_listed.lock().clone()
    }

    /// What is kept for `agent`.
    pub fn tenant(&self, agent: &str) -> Result<&Arc<Tenant>, Failure> {
        match &self.tenants {
            Tenants::Shared(tenant) => Ok(tenant),
            Tenants::PerAgent(tenants) => tenants.get(agent).ok_or(Failure::UnknownAgent),
        }
    }

    /// The process or session that the clients of `agent` share.
    pub fn lease(&self, agent: &str) -> Result<Lease, Failure> {
        self.pool.lease(&self.server, self.tenant(agent)?, self.limits)
    }

    /// A process or session for Wardpost's own look at the server, unless an agent has one already. The first agent
    /// to come inherits it, so it must be sent nothing but greetings and listings.
    pub fn lease_spare(&self) -> Option<Lease> {
        self.pool.lease_spare(&self.server)
    }

    /// Ends the processes and sessions that are idle, and those of agents that have been removed.
    pub fn end_unused(&self) {
        let present: HashSet<u64> = match &self.tenants {
            Tenants::Shared(tenant) => [tenant.number].into(),
            Tenants::PerAgent(tenants) => tenants.values().map(|tenant| tenant.number).collect(),
        };
        let is_removed = |tenant| tenant < self.first_unknown_tenant && !present.contains(&tenant);
        self.pool.end_unused(self.limits.idle, is_removed);
    }
}

impl Server {
    fn new(spec: UpstreamSpec, credentials: &Credentials) -> Result<Arc<Self>, SpecError> {
        let http = match &spec.transport {
            Transport::Stdio { command, .. } if command.is_empty() => return Err(SpecError::NoCommand),
            Transport::Stdio { .. } => None,
            Transport::Http { url, headers, ca_pem } => {
                Some(HttpClient::new(url, headers, ca_pem.as_deref(), credentials)?.into())
            }
        };
        Ok(Arc::new(Self { spec, http, credentials: credentials.clone(), last_listed: Mutex::default() }))
    }
}

impl Tenant {
    fn new(server: Arc<Server>) -> Arc<Self> {
        let (inbox, sessionless, is_awaiting_tools) = Default::default();
        let number = NEXT_TENANT.fetch_add(1, Ordering::Relaxed);
        Arc::new(Self { number, inbox, server, sessionless, is_awaiting_tools })
    }

    /// A process or session for one client alone, on which that client's ids and handshake go unchanged.
    pub fn connect(&self) -> Arc<Connection> {
        Connection::new(self.server.clone(), false, inbox::owned_by(self.inbox.for_one_client(None)))
    }

    /// A client's own `connection` as it goes on here: itself, unless a reload has replaced its server.
    pub fn continue_with(&self, connection: &Arc<Connection>) -> Arc<Connection> {
        if Arc::ptr_eq(&self.server, &connection.server) {
            return connection.clone();
        }
        let inbox = self.inbox.for_one_client(connection.hub.owner.get().map(Arc::as_ref));
        let moved = Connection::new(self.server.clone(), false, inbox::owned_by(inbox));
        moved.handshake.lock().clone_from(&connection.handshake.lock());
        moved.settings.lock().clone_from(&connection.settings.lock());
        moved
    }

    /// For an HTTP server, the way for requests outside any session. Each has its own response, so ids go unchanged.
    pub fn sessionless(&self) -> Option<&Arc<Connection>> {
        self.server.http.is_some().then(|| self.sessionless.get_or_init(|| self.connect()))
    }

    /// What its leased connections are sent apart from any request, from now on.
    pub fn unasked(&self) -> broadcast::Receiver<Unasked> {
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
