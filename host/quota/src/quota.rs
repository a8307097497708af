//! Each agent's quota, and the total that all of them share.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::RwLock;
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore};
use wardpost_model::json::Json;

/// A quota is counted in slots. A request takes one, which also covers its messages up to this size, and a larger
/// message takes one more for each this many bytes.
pub(crate) const SLOT_BYTES: usize = 512 << 10;

/// The [`footprint`] of a message shorter than this is less than a slot whatever it holds, so it needs no accounting.
pub const LARGE_BYTES: usize = 32 << 10;

/// The bytes that all agents' large messages may take together, unless one agent's quota is more: four default quotas.
/// Past this each agent gets one large message at a time, so that those who filled it stall nobody else.
pub(crate) const TOTAL_BYTES: usize = 1 << 30;

/// How many bytes of one agent's large requests are parsed and judged at once. Indexing and walking a message does not
/// yield to other tasks, and takes up to eight times its size, so the rest wait as plain bytes.
const JUDGING_BYTES: u32 = 2 << 20;

/// The memory that `json` takes while it is judged: its text, a decoded copy, its index and its table of strings.
pub fn footprint(json: &Json) -> usize {
    2 * json.as_str().len() + 28 * json.node_count()
}

/// The quotas of all agents of one gateway.
#[derive(Default)]
pub struct Quotas {
    agents: RwLock<HashMap<String, Arc<Usage>>>,
    total_bytes: Arc<AtomicUsize>,
}

/// A handle on one agent's quota, under the limit of one generation. Clones share what is used.
#[derive(Clone)]
pub struct Quota {
    pub(crate) usage: Arc<Usage>,
    /// In slots.
    pub(crate) limit: usize,
}

/// What one agent has in flight.
pub(crate) struct Usage {
    pub(crate) agent: String,
    pub(crate) slots: AtomicUsize,
    /// The size of its large messages.
    pub(crate) bytes: AtomicUsize,
    /// The same for all agents.
    pub(crate) total_bytes: Arc<AtomicUsize>,
    /// Wakes the replies that wait for room.
    pub(crate) released: Notify,
    /// Lets one reply at a time pass the limit. Without it, half-read replies could fill the quota and wait forever.
    pub(crate) overdraft: Arc<Semaphore>,
    judging: Arc<Semaphore>,
}

/// Permission to parse and judge one large request. Drop it once the request is forwarded or held.
pub struct JudgingPermit {
    _bytes: OwnedSemaphorePermit,
}

/// The error for a request that does not fit.
#[derive(Debug, thiserror::Error)]
pub enum Overloaded {
    /// The agent's own quota is used up.
    #[error(
        "agent `{agent}` has as much in flight as limits.requests_per_agent ({limit}) allows; nothing was done, so try \
         again shortly"
    )]
    Agent {
        /// Its id.
        agent: String,
        /// Its quota, in slots.
        limit: usize,
    },
    /// The total is used up, and the agent has another large message in flight.
    #[error(
        "the gateway has as many large messages in flight as it allows; nothing was done, so try again shortly"
    )]
    Gateway,
}

impl Quotas {
    /// The quota of `agent`, where `limit` is `limits.requests_per_agent`.
    pub fn of(&self, agent: &str, limit: usize) -> Quota {
        let known = self.agents.read().get(agent).cloned();
        Quota { usage: known.unwrap_or_else(|| self.add(agent)), limit }
    }

    fn add(&self, agent: &str) -> Arc<Usage> {
        let mut agents = self.agents.write();
        // Agents come and go with reloads, so those with nothing in flight are forgotten before the table grows.
        if agents.len() == agents.capacity() && agents.len() >= 1024 {
            agents.retain(|_, usage| Arc::strong_count(usage) > 1);
        }
        let new = || Usage {
            agent: agent.to_owned(),
            slots: AtomicUsize::new(0),
            bytes: AtomicUsize::new(0),
            total_bytes: self.total_bytes.clone(),
            released: Notify::new(),
            overdraft: Semaphore::new(1).into(),
            judging: Semaphore::new(JUDGING_BYTES as usize).into(),
        };
        agents.entry(agent.to_owned()).or_insert_with(|| new().into()).clone()
    }
}

impl Quota {
    /// Waits until a request of this many `bytes` may be parsed and judged. A small one need not, and gets `None`.
    pub async fn start_judging(&self, bytes: usize) -> Option<JudgingPermit> {
        if bytes < LARGE_BYTES {
            return None;
        }
        let permits = u32::try_from(bytes).unwrap_or(u32::MAX).min(JUDGING_BYTES);
        Some(JudgingPermit { _bytes: self.usage.judging.clone().acquire_many_owned(permits).await.ok()? })
    }

    /// Checks that the agent is within its limit with `slots` more.
    pub(crate) fn check_slots(&self, slots: usize) -> Result<(), Overloaded> {
        match self.usage.slots.load(Ordering::SeqCst) + slots <= self.limit {
            true => Ok(()),
            false => Err(Overloaded::Agent { agent: self.usage.agent.clone(), limit: self.limit }),
        }
    }

    /// Checks that the total has room for a message to grow from `held` to `wanted` bytes, or that it is the agent's only one.
    pub(crate) fn check_total(&self, held: usize, wanted: usize) -> Result<(), Overloaded> {
        let Usage { bytes, total_bytes, .. } = &*self.usage;
        let total = (total_bytes.load(Ordering::SeqCst) - held).saturating_add(wanted);
        let fits = total <= TOTAL_BYTES.max(self.limit.saturating_mul(SLOT_BYTES));
        if fits || bytes.load(Ordering::SeqCst) == held { Ok(()) } else { Err(Overloaded::Gateway) }
    }
}
