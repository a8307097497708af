//! Who started each task, so that only they see it, and its output is judged as its tool's.

use std::borrow::Cow;
use std::collections::{HashMap, VecDeque};

use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use wardpost_mcp::Message;
use wardpost_mcp::protocol::{Era, code};
use wardpost_model::sha256_hex;

use super::handling::Handling;
use super::reply::Stop;
use crate::Target;
use crate::pipeline::unrecorded;

/// About ten megabytes. Past it the oldest task id is forgotten here, and only the store knows whose it is.
const REMEMBERED: usize = 50_000;

/// How long the store knows a task's owner. Servers keep tasks for minutes or hours.
const OWNED_FOR: SignedDuration = SignedDuration::from_hours(30 * 24);

#[derive(Default)]
pub(super) struct Tasks(Mutex<Started>);

#[derive(Default)]
struct Started {
    /// Each agent that was handed the id, with what it called, the latest last. Two processes or sessions of one
    /// server may well hand out the same.
    by_key: HashMap<String, Vec<(String, Target)>>,
    order: VecDeque<String>,
}

/// A hash, because the upstream chooses how long its ids are.
fn key(upstream: &str, task: &str) -> String {
    sha256_hex(format!("{upstream}/{task}").as_bytes())
}

/// The task that `answer` hands out, if it is not the result itself.
pub(super) fn started_by(answer: &Message) -> Option<Cow<'_, str>> {
    answer.text(&["result", "task", "taskId"]).or_else(|| answer.text(&["result", "taskId"]))
}

impl Tasks {
    /// Notes the task that `answer` hands out, if any.
    pub(super) fn note(&self, upstream: &str, answer: &Message, agent: &str, target: &Target) {
        let Some(task) = started_by(answer) else { return };
        let key = key(upstream, &task);
        let Started { by_key, order } = &mut *self.0.lock();
        let owners = by_key.entry(key.clone()).or_default();
        if owners.is_empty() {
            order.push_back(key);
        }
        owners.retain(|(owner, _)| owner != agent);
        owners.push((agent.to_owned(), target.clone()));
        if order.len() > REMEMBERED
            && let Some(oldest) = order.pop_front()
        {
            by_key.remove(&oldest);
        }
    }

    fn owners(&self, upstream: &str, task: &str) -> Vec<(String, Target)> {
        self.0.lock().by_key.get(&key(upstream, task)).cloned().unwrap_or_default()
    }
}

impl Handling {
    /// Tells the store whose task this is, since a remote server keeps it past a restart and for other gateways.
    pub(super) async fn record_task(&self, upstream: &str, task: &str) -> Result<(), Stop> {
        if !self.upstream(upstream)?.is_remote() {
            return Ok(());
        }
        let store = &self.client.door.gateway.shared.store;
        let ends = Timestamp::now().checked_add(OWNED_FOR).unwrap_or(Timestamp::MAX);
        let [anyones, own] = self.tickets(upstream, task);
        let issued = tokio::try_join!(store.issue_ticket(own, ends), store.issue_ticket(anyones, ends));
        Ok(issued.map(drop).map_err(|error| unrecorded(&self.generation, &error, true))?)
    }

    /// What this agent called to start `task`, if this gateway saw that.
    pub(super) fn known_task(&self, upstream: &str, task: &str) -> Option<Target> {
        let server = self.generation.upstream(upstream)?;
        let is_one_namespace = server.spec().is_shared || (server.is_remote() && self.era() == Era::Modern);
        // There an id that was handed out again no longer names the earlier task.
        let counted = if is_one_namespace { 1 } else { usize::MAX };
        let mut owners = self.client.door.tasks.owners(upstream, task).into_iter().rev().take(counted);
        owners.find(|(owner, _)| *owner == self.client.agent).map(|(_, target)| target)
    }

    /// The same, and a refusal if the task is another agent's.
    pub(super) async fn own_task(&self, upstream: &str, task: &str) -> Result<Option<Target>, Stop> {
        if let Some(target) = self.known_task(upstream, task) {
            return Ok(Some(target));
        }
        let mut is_anothers = !self.client.door.tasks.owners(upstream, task).is_empty();
        if !is_anothers && self.upstream(upstream)?.is_remote() {
            let store = &self.client.door.gateway.shared.store;
            let [anyones, own] = self.tickets(upstream, task);
            let found = tokio::try_join!(store.has_ticket(&anyones), store.has_ticket(&own));
            let (is_anyones, is_own) = found.map_err(|error| unrecorded(&self.generation, &error, false))?;
            is_anothers = is_anyones && !is_own;
        }
        if is_anothers {
            Err(Stop::invalid(code::INVALID_PARAMS, "this agent has no such task"))
        } else {
            Ok(None)
        }
    }

    /// The tickets which say that someone started `task`, and that this agent did.
    fn tickets(&self, upstream: &str, task: &str) -> [String; 2] {
        let key = key(upstream, task);
        [format!("task/{key}"), format!("task/{key}/{}", self.client.agent)]
    }
}
