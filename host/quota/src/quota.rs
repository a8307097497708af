//! Each agent's quota, and the total that all of them share.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use parking_lot::RwLock;
use tokio::sync::{Notify, Semaphore, oneshot};
use tokio::time::timeout;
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

/// A request that is judged for longer is waiting for something, such as a server's list of tools, and lets the next begin.
const JUDGING_TIME: Duration = Duration::from_secs(5);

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
    _end: oneshot::Sender<()>,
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
        let turn = self.usage.judging.clone().acquire_many_owned(permits).await.ok()?;
        let (end, ended) = oneshot::channel();
        tokio::spawn(async move {
            let _ = timeout(JUDGING_TIME, ended).await;
            drop(turn);
        });
        Some(JudgingPermit { _end: end })
    }

    /// Checks that the agent is within its limit with `slots` more.
    pub(crate) fn check_slots(&self, slots: usize) -> Result<(), Overloaded> {
        if self.usage.slots.load(Ordering::SeqCst) + slots <= self.limit {
            Ok(())
        } else {
            Err(self.used_up())
        }
    }

    /// Checks that a message may grow from `held` to `wanted` bytes, within the agent's limit and the total. The
    /// agent's only large message always may.
    pub(crate) fn check_bytes(&self, held: usize, wanted: usize) -> Result<(), Overloaded> {
        let [own, total] =
            [&self.usage.bytes, &*self.usage.total_bytes].map(|it| it.load(Ordering::SeqCst) - held);
        let limit = self.limit.saturating_mul(SLOT_BYTES);
        if own > 0 && own.saturating_add(wanted) > limit {
            return Err(self.used_up());
        }
        if own > 0 && total.saturating_add(wanted) > TOTAL_BYTES.max(limit) {
            return Err(Overloaded::Gateway);
        }
        Ok(())
    }

    fn used_up(&self) -> Overloaded {
        Overloaded::Agent { agent: self.usage.agent.clone(), limit: self.limit }
    }
}
