//! Remembers which agent started each task of a server, and with which tool.

use std::collections::{HashMap, VecDeque};

use parking_lot::Mutex;
use wardpost_model::{Principal, sha256_hex};
use wardpost_policy::Target;

/// About ten megabytes. Past it the oldest task id is forgotten here, and only the store knows whose it is.
const REMEMBERED: usize = 50_000;

/// The owners of the tasks that this frontend has seen started.
#[derive(Default)]
pub(crate) struct TaskOwners(Mutex<OwnersByTask>);

#[derive(Default)]
struct OwnersByTask {
    /// Each agent that was handed the id, with what it called, the latest last. Two processes or sessions of one
    /// server may well hand out the same.
    by_key: HashMap<String, Vec<(Principal, Target)>>,
    order: VecDeque<String>,
}

/// A hash, because the upstream chooses how long its ids are.
pub(crate) fn task_key(upstream: &str, task: &str) -> String {
    sha256_hex(format!("{upstream}/{task}").as_bytes())
}

impl TaskOwners {
    /// Notes that `agent` was handed the id `task` by a call of `target`.
    pub(crate) fn note(&self, upstream: &str, task: &str, agent: &Principal, target: &Target) {
        let key = task_key(upstream, task);
        let OwnersByTask { by_key, order } = &mut *self.0.lock();
        let owners = by_key.entry(key.clone()).or_default();
        if owners.is_empty() {
            order.push_back(key);
        }
        owners.retain(|(owner, _)| owner != agent);
        owners.push((agent.clone(), target.clone()));
        if order.len() > REMEMBERED
            && let Some(oldest) = order.pop_front()
        {
            by_key.remove(&oldest);
        }
    }

    pub(crate) fn owners(&self, upstream: &str, task: &str) -> Vec<(Principal, Target)> {
        self.0.lock().by_key.get(&task_key(upstream, task)).cloned().unwrap_or_default()
    }
}
