//! Statements on runs and their labels.

use std::sync::Arc;

use jiff::Timestamp;
use uuid::Uuid;
use wardpost_model::Run;

use crate::engine::{Database, Row, Transaction, params};
use crate::error::Result;
use crate::types::{
    CLOCK_STEP_MICROSECONDS, IDLE_MICROSECONDS, RunKey, RunState, SiblingRun, StoredRun, window_owner,
};

/// Selects one row for each label of the run that meets the condition.
macro_rules! select_run {
    ($condition:literal) => {
        concat!(
            "SELECT id, label, last_active, current_for IS NOT NULL, EXISTS (SELECT 1 FROM suspensions),
                 EXISTS (SELECT 1 FROM approvals WHERE state = 'approved' AND ends > $1)
                     OR EXISTS (SELECT 1 FROM approvals WHERE state = 'denied' AND ends > $1),
                 CASE WHEN EXISTS (SELECT 1 FROM runs other
                     WHERE other.current_for > '/window0' AND other.current_for < '/window9') THEN agent END
             FROM runs LEFT JOIN run_labels ON run = id WHERE ",
            $condition
        )
    };
}

impl Database {
    pub(crate) fn run(&self, key: RunKey<'_>, now: Timestamp) -> Result<Option<StoredRun>> {
        let mut found: Option<StoredRun> = None;
        let read = |row: Row<'_>| {
            let stored = match &mut found {
                Some(stored) => stored,
                None => found.insert(StoredRun {
                    last_active: row.get(2)?,
                    is_latest: row.get(3)?,
                    owner_among_windows: row.get(6)?,
                    state: RunState {
                        run: Run { id: row.get(0)?, labels: Vec::new() },
                        may_be_suspended: row.get(4)?,
                        may_have_approval_decision: row.get(5)?,
                        siblings: Arc::default(),
                    },
                }),
            };
            row.get::<Option<String>>(1).map(|label| stored.state.run.labels.extend(label))
        };
        match key {
            RunKey::Id(id) => self.all(select_run!("id = $2"), params![now, id], read)?,
            RunKey::Owner(owner) => {
                let active_since = now.as_microsecond() - IDLE_MICROSECONDS;
                self.all(
                    select_run!("current_for = $2 AND last_active > $3"),
                    params![now, owner, active_since],
                    read,
                )?
            }
        };
        found.iter_mut().for_each(|stored| stored.state.run.labels.sort_unstable());
        Ok(found)
    }

    /// The current runs of `agent` and of its windows.
    pub(crate) fn sibling_runs(&self, agent: &str, now: Timestamp) -> Result<Vec<SiblingRun>> {
        let (mut runs, prefix) = (Vec::<SiblingRun>::new(), window_owner(agent, ""));
        self.all(
            "SELECT id, current_for, last_active, label FROM runs LEFT JOIN run_labels ON run = id
             WHERE (current_for = $1 OR (current_for > '/window0' AND current_for < '/window9')) AND last_active > $2
             ORDER BY current_for",
            params![agent, now.as_microsecond() - IDLE_MICROSECONDS],
            |row| {
                let (id, owner): (String, String) = (row.get(0)?, row.get(1)?);
                let window = owner.strip_prefix(&prefix).map(String::from);
                if window.is_none() && owner != agent {
                    return Ok(());
                }
                if runs.last().is_none_or(|last| last.id != id) {
                    runs.push(SiblingRun { id, window, labels: Vec::new(), last_active: row.get(2)? });
                }
                let label: Option<String> = row.get(3)?;
                runs.last_mut().into_iter().for_each(|run| run.labels.extend(label.clone()));
                Ok(())
            },
        )?;
        Ok(runs)
    }

    /// Gives the current run of the owner `from` to the owner `to`, unless that has one.
    pub(crate) fn hand_over_run(&mut self, from: &str, to: &str, now: Timestamp) -> Result<()> {
        let transaction = self.begin()?;
        transaction.end_idle_windows(now)?;
        transaction.execute(
            "UPDATE runs SET agent = $1, current_for = $1
             WHERE current_for = $2 AND NOT EXISTS (SELECT 1 FROM runs other WHERE other.current_for = $1)",
            params![to, from],
        )?;
        transaction.commit()
    }

    pub(crate) fn keep_run_alive(&mut self, id: &str, now: Timestamp) -> Result<()> {
        let transaction = self.begin()?;
        transaction.touch_run(id, now)?;
        transaction.commit()
    }

    pub(crate) fn reset_runs(&mut self, agent: &str) -> Result<usize> {
        let transaction = self.begin()?;
        // A person has only one run, and `person:a/b` is another person than `person:a`.
        let ended = match agent.starts_with(wardpost_model::PERSON_PREFIX) {
            true => transaction
                .execute("UPDATE runs SET current_for = NULL WHERE current_for = $1", params![agent])?,
            false => transaction.execute(
                "UPDATE runs SET current_for = NULL
                 WHERE current_for = $1 OR substr(current_for, 1, length($1) + 1) = $1 || '/'
                     OR substr(current_for, 1, length($2)) = $2",
                params![agent, window_owner(agent, "")],
            )?,
        };
        transaction.commit().map(|()| ended)
    }
}

impl Transaction<'_> {
    pub(crate) fn current_or_new_run(&self, owner: &str, now: Timestamp) -> Result<Run> {
        if let Some(stored) = self.run(RunKey::Owner(owner), now)? {
            return Ok(stored.state.run);
        }
        let id = Uuid::now_v7().to_string();
        self.end_idle_windows(now)?;
        self.execute("UPDATE runs SET current_for = NULL WHERE current_for = $1", params![owner])?;
        self.execute(
            "INSERT INTO runs (id, agent, current_for, last_active) VALUES ($1, $2, $2, $3)",
            params![id, owner, now],
        )?;
        Ok(Run { id, ..Run::default() })
    }

    /// Most windows never call again, and their runs would pile up among the current ones.
    fn end_idle_windows(&self, now: Timestamp) -> Result<()> {
        let update = "UPDATE runs SET current_for = NULL
                      WHERE current_for > '/window0' AND current_for < '/window9' AND last_active <= $1";
        self.execute(update, params![now.as_microsecond() - IDLE_MICROSECONDS]).map(drop)
    }

    /// Starts the run's idle clock again.
    pub(crate) fn touch_run(&self, id: &str, now: Timestamp) -> Result<()> {
        let update = "UPDATE runs SET last_active = $1 WHERE id = $2 AND last_active < $3";
        self.execute(update, params![now, id, now.as_microsecond() - CLOCK_STEP_MICROSECONDS]).map(drop)
    }

    /// The runs that a label for the run `id` goes to. A call may outlast its run, and the agent still gets the result,
    /// so its current run is labelled too.
    pub(crate) fn runs_to_label(&self, id: &str, now: Timestamp) -> Result<Vec<Run>> {
        self.touch_run(id, now)?;
        self.execute(
            "INSERT INTO runs (id, last_active) VALUES ($1, $2) ON CONFLICT DO NOTHING",
            params![id, now],
        )?;
        let owner = self.one::<Option<String>>("SELECT agent FROM runs WHERE id = $1", params![id])?;
        let mut runs = Vec::from_iter(owner.map(|owner| self.current_or_new_run(&owner, now)).transpose()?);
        if runs.iter().all(|current| current.id != id) {
            runs.extend(self.run(RunKey::Id(id), now)?.map(|stored| stored.state.run));
        }
        Ok(runs)
    }

    pub(crate) fn add_label(&self, run: &str, label: &str) -> Result<()> {
        let insert = "INSERT INTO run_labels (run, label) VALUES ($1, $2) ON CONFLICT DO NOTHING";
        self.execute(insert, params![run, label]).map(drop)
    }
}
