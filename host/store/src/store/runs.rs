//! Finds the run that a call belongs to, with everything that any process has committed to it.

use std::sync::Arc;

use jiff::Timestamp;

use super::handle::Store;
use crate::error::{Error, Result};
use crate::run_cache::RunCache;
use crate::types::{RunKey, RunState, SiblingRun, agent_of, window_owner};
use crate::writer::Job;

impl Store {
    /// The agent's own current run. A new one starts if there is none, or if it has been idle for 30 minutes.
    pub async fn run(&self, agent: &str) -> Result<RunState> {
        if let Some(state) = self.find_run(RunKey::Owner(agent)).await? {
            return Ok(state);
        }
        let run = Box::pin(self.submit(|reply| Job::StartRun(agent.to_owned(), reply))).await?;
        // Read back, because a new run may have siblings.
        Box::pin(self.run_by_id(&run.id)).await
    }

    /// The current run of the window of `agent` that has this name. A new one starts if there is none.
    pub async fn window_run(&self, agent: &str, window: &str) -> Result<RunState> {
        self.run(&window_owner(agent, window)).await
    }

    /// The same, without starting one.
    pub async fn find_window_run(&self, agent: &str, window: &str) -> Result<Option<RunState>> {
        self.find_run(RunKey::Owner(&window_owner(agent, window))).await
    }

    /// The current runs of `agent` and of its windows.
    pub async fn sibling_runs(&self, agent: &str) -> Result<Vec<SiblingRun>> {
        let agent = agent.to_owned();
        self.read(move |database| database.sibling_runs(&agent, Timestamp::now())).await
    }

    /// Moves the run of the window `from` to the window `to`, unless that has one.
    pub async fn rename_window(&self, agent: &str, from: &str, to: &str) -> Result<()> {
        let (from, to) = (window_owner(agent, from), window_owner(agent, to));
        self.in_background(move |database| database.hand_over_run(&from, &to, Timestamp::now())).await
    }

    /// Starts a run's idle clock again, without a call.
    pub async fn keep_run_alive(&self, id: &str) -> Result<()> {
        let id = id.to_owned();
        self.in_background(move |database| database.keep_run_alive(&id, Timestamp::now())).await
    }

    /// The current one of the runs that `agent` calls `name`. No agent's id has a `/`, so the name is its alone.
    pub async fn named_run(&self, agent: &str, name: &str) -> Result<RunState> {
        self.run(&format!("{agent}/{name}")).await
    }

    /// The run that a chain token names, whether or not it is still its agent's current one.
    pub async fn run_by_id(&self, id: &str) -> Result<RunState> {
        self.find_run(RunKey::Id(id))
            .await?
            .ok_or_else(|| Error::unavailable("a chain's run is missing from it"))
    }

    /// Ends the agent's own run, those that it named and those of its windows, and says how many that was.
    pub async fn reset_runs(&self, agent: &str) -> Result<usize> {
        let agent = agent.to_owned();
        self.in_background(move |database| database.reset_runs(&agent)).await
    }

    async fn find_run(&self, key: RunKey<'_>) -> Result<Option<RunState>> {
        match self.run_cache().and_then(|cache| cache.get(key, Timestamp::now())) {
            Some(stored) => Ok(Some(stored.state.clone())),
            None => Box::pin(self.read_run(key)).await,
        }
    }

    async fn read_run(&self, key: RunKey<'_>) -> Result<Option<RunState>> {
        let version = self.run_cache().map(RunCache::version);
        let (name, is_id) = match key {
            RunKey::Owner(owner) => (owner.to_owned(), false),
            RunKey::Id(id) => (id.to_owned(), true),
        };
        let read = self.read(move |database| {
            let (key, now) = (if is_id { RunKey::Id(&name) } else { RunKey::Owner(&name) }, Timestamp::now());
            let Some(mut stored) = database.run(key, now)? else { return Ok(None) };
            if let Some(agent) = stored.owner_among_windows.as_deref().and_then(agent_of) {
                stored.state.siblings = database.sibling_runs(agent, now)?.into();
            }
            Ok(Some(stored))
        });
        let Some(stored) = read.await?.map(Arc::new) else { return Ok(None) };
        if let Some((cache, version)) = self.run_cache().zip(version) {
            cache.insert(version, key, &stored);
        }
        Ok(Some(stored.state.clone()))
    }
}
