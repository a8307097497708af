//! Who started each task, so that only they see it, and its output is judged as its tool's.

use std::collections::{HashMap, VecDeque};

use parking_lot::Mutex;
use wardpost_mcp::Message;
use wardpost_model::sha256_hex;

use crate::Target;

/// About ten megabytes. Past it the oldest is forgotten, and from then on guarded only by its id being unguessable.
const REMEMBERED: usize = 50_000;

#[derive(Default)]
pub(super) struct Tasks(Mutex<Started>);

#[derive(Default)]
struct Started {
    by_key: HashMap<String, (String, Target)>,
    order: VecDeque<String>,
}

/// A hash, because the upstream chooses how long its ids are.
fn key(upstream: &str, task: &str) -> String {
    sha256_hex(format!("{upstream}/{task}").as_bytes())
}

impl Tasks {
    /// Notes the task that `answer` hands out, if it is not the result itself.
    pub(super) fn note(&self, upstream: &str, answer: &Message, agent: &str, target: &Target) {
        let Some(task) =
            answer.text(&["result", "task", "taskId"]).or_else(|| answer.text(&["result", "taskId"]))
        else {
            return;
        };
        let key = key(upstream, &task);
        let mut started = self.0.lock();
        if started.by_key.insert(key.clone(), (agent.to_owned(), target.clone())).is_none() {
            started.order.push_back(key);
        }
        if started.order.len() > REMEMBERED
            && let Some(oldest) = started.order.pop_front()
        {
            started.by_key.remove(&oldest);
        }
    }

    /// The agent that started `task`, and what it called.
    pub(super) fn origin(&self, upstream: &str, task: &str) -> Option<(String, Target)> {
        self.0.lock().by_key.get(&key(upstream, task)).cloned()
    }
}
