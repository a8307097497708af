//! The running instances of one server: one for each tenant that uses it, bounded in number and ended when idle.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::error::UpstreamError;
use crate::instance::{Instance, SharedConnection};
use crate::protocol::Era;
use crate::server::Server;
use crate::tenant::Tenant;

/// In a full pool, an instance that has served calls gives way only after this long without one. A model's turn is
/// shorter, so an agent does not lose its state in the middle of its work.
const EVICTABLE_AFTER: Duration = Duration::from_secs(5 * 60);

/// The bounds on one upstream's processes or sessions. Changing them restarts none.
#[derive(Clone, Copy, Debug)]
pub struct PoolLimits {
    /// How many agents may have one at a time.
    pub max_agents: usize,
    /// How long an unused one is kept.
    pub idle: Duration,
}

/// The instances of one server, by tenant.
#[derive(Default)]
pub(crate) struct Pool(Mutex<Running>);

#[derive(Default)]
struct Running {
    /// By the number of their tenant.
    assigned: HashMap<u64, PoolEntry>,
    /// One that has served no agent yet.
    spare: Option<PoolEntry>,
}

struct PoolEntry {
    instance: Arc<Instance>,
    usage: Arc<Usage>,
}

struct Usage {
    last: Mutex<Instant>,
    /// False while it has only been initialized and listed, so that ending it loses nothing.
    has_state: AtomicBool,
}

/// A handle on a tenant's process or session, which keeps it from being ended.
#[derive(Clone)]
pub struct Lease {
    instance: Arc<Instance>,
    keep_alive: KeepAlive,
}

/// A guard that keeps a process or session from counting as idle. It still ends with its agent or its upstream.
#[derive(Clone)]
pub struct KeepAlive(Arc<Usage>);

impl Pool {
    pub(crate) fn lease(
        &self,
        server: &Arc<Server>,
        tenant: &Tenant,
        limits: PoolLimits,
    ) -> Result<Lease, UpstreamError> {
        let mut running = self.0.lock();
        if let Some(entry) = running.assigned.get(&tenant.number) {
            return Ok(entry.lease());
        }
        while running.assigned.len() >= limits.max_agents {
            if !running.evict(&server.spec.name) {
                return Err(UpstreamError::TooManyAgents(limits.max_agents));
            }
        }
        // A tenant with an OAuth account of its own has its own copy of the server.
        let spare = running.spare.take().filter(|_| Arc::ptr_eq(server, &tenant.server));
        let entry = spare.unwrap_or_else(|| PoolEntry::new(&tenant.server));
        entry.instance.owner.get_or_init(|| tenant.inbox.clone());
        let lease = entry.lease();
        running.assigned.insert(tenant.number, entry);
        Ok(lease)
    }

    pub(crate) fn lease_spare(&self, server: &Arc<Server>) -> Option<Lease> {
        let Running { assigned, spare } = &mut *self.0.lock();
        assigned.is_empty().then(|| spare.get_or_insert_with(|| PoolEntry::new(server)).lease())
    }

    /// The numbers of the tenants that have an instance.
    pub(crate) fn tenants(&self) -> HashSet<u64> {
        self.0.lock().assigned.keys().copied().collect()
    }

    /// A removed tenant's instance still answers the requests that hold a lease on it.
    pub(crate) fn end_unused(&self, idle: Duration, is_removed: impl Fn(u64) -> bool) {
        let is_idle = |entry: &PoolEntry| entry.unused_for().is_some_and(|unused| unused >= idle);
        let mut running = self.0.lock();
        running.assigned.retain(|&tenant, entry| !is_removed(tenant) && !is_idle(entry));
        running.spare.take_if(|spare| is_idle(spare));
    }
}

impl Running {
    /// Ends the instance whose agent loses least by that. Returns false if every one is in use.
    fn evict(&mut self, upstream: &str) -> bool {
        let candidates = self.assigned.iter().filter_map(|(&tenant, entry)| {
            let (unused, is_stateless) =
                (entry.unused_for()?, !entry.usage.has_state.load(Ordering::Relaxed));
            (is_stateless || unused >= EVICTABLE_AFTER).then_some((is_stateless, unused, tenant))
        });
        let Some((is_stateless, unused, tenant)) = candidates.max() else { return false };
        if !is_stateless {
            tracing::warn!(
                "upstream {upstream} has reached max_agents, so a process or session that was unused for {} \
                 seconds is ended",
                unused.as_secs()
            );
        }
        self.assigned.remove(&tenant).is_some()
    }
}

impl PoolEntry {
    fn new(server: &Arc<Server>) -> Self {
        let usage = Usage { last: Instant::now().into(), has_state: AtomicBool::new(false) };
        Self { instance: Instance::new(server.clone()).into(), usage: usage.into() }
    }

    fn lease(&self) -> Lease {
        Lease { instance: self.instance.clone(), keep_alive: KeepAlive(self.usage.clone()) }
    }

    /// How long it has been idle. None while it is in use.
    fn unused_for(&self) -> Option<Duration> {
        (Arc::strong_count(&self.usage) == 1).then(|| self.usage.last.lock().elapsed())
    }
}

impl Lease {
    /// The connection in the `wanted` era, or in the other if the server speaks only that.
    pub async fn shared(&self, wanted: Era) -> Result<Arc<SharedConnection>, UpstreamError> {
        self.instance.shared(wanted).await
    }

    /// A connection that is open already, in either era.
    pub fn opened(&self) -> Option<Arc<SharedConnection>> {
        self.instance.opened()
    }

    /// Notes that the server may now hold something that the agent would miss.
    pub fn note_state(&self) {
        self.keep_alive.0.has_state.store(true, Ordering::Relaxed);
    }

    /// Returns a guard for a client that waits for the server's notifications between its requests.
    pub fn keep_alive(&self) -> KeepAlive {
        self.keep_alive.clone()
    }
}

impl Drop for KeepAlive {
    fn drop(&mut self) {
        *self.0.last.lock() = Instant::now();
    }
}
