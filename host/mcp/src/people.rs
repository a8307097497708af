//! The tenants of people at one server. Nobody lists people beforehand, so each gets one when they first come.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::server::Server;
use crate::tenant::Tenant;

/// By the person's id, each with when it was last asked for. Every generation that has the server shares them.
#[derive(Default)]
pub(crate) struct PeopleTenants(Mutex<HashMap<String, (Arc<Tenant>, Instant)>>);

impl PeopleTenants {
    pub(crate) fn of(&self, id: &str, server: &Arc<Server>) -> Arc<Tenant> {
        let (now, mut tenants) = (Instant::now(), self.0.lock());
        if let Some((tenant, used)) = tenants.get_mut(id) {
            *used = now;
            return tenant.clone();
        }
        let tenant = Tenant::new(server.for_agent(id));
        tenants.insert(id.to_owned(), (tenant.clone(), now));
        tenant
    }

    /// Drops each that has been unused for `idle`, unless its number is among those `running` a process or session.
    /// Returns the numbers of the rest.
    pub(crate) fn drop_unused(&self, idle: Duration, running: &HashSet<u64>) -> Vec<u64> {
        let mut tenants = self.0.lock();
        tenants.retain(|_, (tenant, used)| {
            let is_in_use = Arc::strong_count(tenant) > 1 || tenant.inbox.has_listeners();
            is_in_use || used.elapsed() < idle || running.contains(&tenant.number)
        });
        tenants.values().map(|(tenant, _)| tenant.number).collect()
    }

    pub(crate) fn clear(&self) {
        self.0.lock().clear();
    }
}
