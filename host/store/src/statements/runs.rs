//! Statements on runs and their labels.

use jiff::Timestamp;
use uuid::Uuid;
use wardpost_model::Run;

use crate::engine::{Database, Parameters, Transaction, params};
use crate::{Error, Result, RunUpdate, Situation, markers};

/// Longer than a person's pause within one task, and short enough that the next task starts clean.
const IDLE_MICROSECONDS: i64 = 30 * 60 * 1_000_000;
/// The idle clock moves in steps of a second, which spares most commits a page.
const CLOCK_STEP_MICROSECONDS: i64 = 1_000_000;

macro_rules! select_run {
    ($condition:literal) => {
        concat!(
            "SELECT id, label, EXISTS (SELECT 1 FROM suspensions),
                 EXISTS (SELECT 1 FROM approvals WHERE state = 'approved' AND ends > $1)
                     OR EXISTS (SELECT 1 FROM approvals WHERE state = 'denied' AND ends > $1)
             FROM runs LEFT JOIN run_labels ON run = id WHERE ",
            $condition
        )
    };
}

impl Database {
    pub(crate) fn current_run(&self, agent: &str, now: Timestamp) -> Result<Option<Situation>> {
        current(self, agent, now)
    }

    pub(crate) fn run_by_id(&self, id: &str) -> Result<Situation> {
        read_run(self, select_run!("id = $2"), params![Timestamp::now(), id])?
            .ok_or_else(|| Error::unavailable("a chain's run is missing from it"))
    }

    pub(crate) fn reset_runs(&mut self, agent: &str) -> Result<usize> {
        let transaction = self.begin()?;
        let ended = transaction.execute(
            "UPDATE runs SET current_for = NULL
             WHERE current_for = $1 OR substr(current_for, 1, length($1) + 1) = $1 || '/'",
            params![agent],
        )?;
        transaction.commit().map(|()| ended)
    }
}

impl Transaction<'_> {
    pub(crate) fn current_or_new_run(&self, agent: &str, now: Timestamp) -> Result<Run> {
        if let Some(Situation { run, .. }) = current(self, agent, now)? {
            return Ok(run);
        }
        let id = Uuid::now_v7().to_string();
        self.execute("UPDATE runs SET current_for = NULL WHERE current_for = $1", params![agent])?;
        self.execute(
            "INSERT INTO runs (id, agent, current_for, last_active) VALUES ($1, $2, $2, $3)",
            params![id, agent, now.as_microsecond()],
        )?;
        Ok(Run { id, ..Run::default() })
    }

    /// Starts the run's idle clock again.
    pub(crate) fn touch_run(&self, id: &str, now: Timestamp) -> Result<()> {
        let update = "UPDATE runs SET last_active = $1 WHERE id = $2 AND last_active < $3";
        self.execute(update, params![now, id, now.as_microsecond() - CLOCK_STEP_MICROSECONDS]).map(drop)
    }

    pub(crate) fn mark_run(&self, update: &RunUpdate, now: Timestamp) -> Result<()> {
        self.touch_run(&update.id, now)?;
        self.execute(
            "INSERT INTO runs (id, last_active) VALUES ($1, $2) ON CONFLICT DO NOTHING",
            params![update.id, now],
        )?;
        // A call may outlast its run. The agent still gets the result, so its current run is marked too.
        let owner = self.one::<Option<String>>("SELECT agent FROM runs WHERE id = $1", params![update.id])?;
        let current = owner.map(|agent| self.current_or_new_run(&agent, now)).transpose()?;
        let successor = current.map(|run| run.id).filter(|id| *id != update.id);
        for run in successor.iter().chain([&update.id]) {
            for label in &update.labels {
                self.execute(
                    "INSERT INTO run_labels (run, label) VALUES ($1, $2) ON CONFLICT DO NOTHING",
                    params![run, label],
                )?;
            }
        }
        update.markers.iter().try_for_each(|marker| self.change(&markers::issue(marker, now), now).map(drop))
    }
}

fn current(database: &Database, agent: &str, now: Timestamp) -> Result<Option<Situation>> {
    let active_since = now.as_microsecond() - IDLE_MICROSECONDS;
    read_run(
        database,
        select_run!("current_for = $2 AND last_active > $3"),
        params![now, agent, active_since],
    )
}

fn read_run(database: &Database, select: &str, parameters: Parameters<'_>) -> Result<Option<Situation>> {
    let mut found: Option<Situation> = None;
    database.all(select, parameters, |row| {
        let Situation { run, .. } = match &mut found {
            Some(situation) => situation,
            None => found.insert(Situation {
                run: Run { id: row.get(0)?, labels: Vec::new() },
                may_be_suspended: row.get(2)?,
                may_have_ruling: row.get(3)?,
            }),
        };
        row.get::<Option<String>>(1).map(|label| run.labels.extend(label))
    })?;
    found.iter_mut().for_each(|situation| situation.run.labels.sort_unstable());
    Ok(found)
}
