//! One configured server, with a tenant for each agent and person.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use wardpost_model::PERSON_PREFIX;

use crate::catalog::Catalog;
use crate::credentials::Credentials;
use crate::error::UpstreamError;
use crate::people::PeopleTenants;
use crate::pool::{Lease, Pool, PoolLimits};
use crate::server::Server;
use crate::spec::{SpecError, UpstreamSpec};
use crate::tenant::Tenant;

/// One configured server as one generation has it. Processes and sessions start when an agent first needs them,
/// and end when no generation has the server any more.
pub struct Upstream {
    pub(crate) server: Arc<Server>,
    pool: Arc<Pool>,
    limits: PoolLimits,
    tenants: Tenants,
    people: Arc<PeopleTenants>,
    /// A tenant from this number on belongs to a later generation.
    first_unknown_tenant: u64,
}

enum Tenants {
    Shared(Arc<Tenant>),
    PerAgent(HashMap<String, Arc<Tenant>>),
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
            kept.unwrap_or_else(|| Tenant::new(server.for_agent(agent)))
        };
        let tenants = match server.spec.is_shared {
            true => Tenants::Shared(tenant("")),
            false => Tenants::PerAgent(agents.map(|agent| (agent.to_owned(), tenant(agent))).collect()),
        };
        let people = previous.map(|previous| previous.people.clone()).unwrap_or_default();
        Ok(Self { server, pool, limits, tenants, people, first_unknown_tenant: Tenant::next_number() })
    }

    /// The settings that it was made from.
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

    /// The tenant of `agent`, which may be a person's id.
    pub fn tenant(&self, agent: &str) -> Result<Arc<Tenant>, UpstreamError> {
        match &self.tenants {
            Tenants::Shared(tenant) => Ok(tenant.clone()),
            Tenants::PerAgent(_) if agent.starts_with(PERSON_PREFIX) => {
                Ok(self.people.of(agent, &self.server))
            }
            Tenants::PerAgent(tenants) => tenants.get(agent).cloned().ok_or(UpstreamError::UnknownAgent),
        }
    }

    /// Leases the process or session that the clients of `agent` share.
    pub fn lease(&self, agent: &str) -> Result<Lease, UpstreamError> {
        self.pool.lease(&self.server, &*self.tenant(agent)?, self.limits)
    }

    /// Leases a process or session for Wardpost's own checks of the server, unless an agent has one already. The first agent
    /// to come inherits it, so it must be sent nothing but handshakes and listings.
    pub fn lease_spare(&self) -> Option<Lease> {
        self.pool.lease_spare(&self.server)
    }

    /// Lets [`Self::end_unused`] end all that people have here, once they can no longer sign in.
    pub fn remove_people(&self) {
        self.people.clear();
    }

    /// Ends the processes and sessions that are idle, and those of agents that have been removed.
    pub fn end_unused(&self) {
        let mut present: HashSet<u64> = match &self.tenants {
            Tenants::Shared(tenant) => [tenant.number].into(),
            Tenants::PerAgent(tenants) => tenants.values().map(|tenant| tenant.number).collect(),
        };
        present.extend(self.people.drop_unused(self.limits.idle, &self.pool.tenants()));
        let is_removed = |tenant| tenant < self.first_unknown_tenant && !present.contains(&tenant);
        self.pool.end_unused(self.limits.idle, is_removed);
    }
}
