//! Statements on runs and their labels.

use jiff::Timestamp;
use rusqlite::{Connection, params};
use uuid::Uuid;
use wardpost_model::Run;

use super::{Database, Transaction};
use crate::{Error, Result, RunUpdate};

/// Longer than a person's pause within one task, and short enough that the next task starts clean.
const IDLE_MICROSECONDS: i64 = 30 * 60 * 1_000_000;
/// The idle clock moves in steps of a second, which spares most commits a page.
const CLOCK_STEP_MICROSECONDS: i64 = 1_000_000;

impl Database {
    pub(crate) fn current_run(&self, agent: &str, now: Timestamp) -> Result<Option<Run>> {
        current(&self.0, agent, now)
    }

    pub(crate) fn run_by_id(&self, id: &str) -> Result<Run> {
        let select = "SELECT id, redacted, label FROM runs LEFT JOIN run_labels ON run = id WHERE id = $1";
        read_run(&self.0, select, [id])?.ok_or_else(|| Error::unavailable("a chain's run is missing from it"))
    }

    pub(crate) fn reset_runs(&mut self, agent: &str) -> Result<usize> {
        let transaction = self.begin()?;
        let ended = transaction.execute(
            "UPDATE runs SET current_for = NULL
             WHERE current_for = $1 OR substr(current_for, 1, length($1) + 1) = $1 || '/'",
            [agent],
        )?;
        transaction.commit().map(|()| ended)
    }
}

impl Transaction<'_> {
    pub(crate) fn current_or_new_run(&self, agent: &str, now: Timestamp) -> Result<Run> {
        if let Some(run) = current(self.0, agent, now)? {
            return Ok(run);
        }
        let id = Uuid::now_v7().to_string();
        self.execute("UPDATE runs SET current_for = NULL WHERE current_for = $1", [agent])?;
        self.execute(
            "INSERT INTO runs (id, agent, current_for, last_active) VALUES ($1, $2, $2, $3)",
            params![id, agent, now.as_microsecond()],
        )?;
        Ok(Run { id, ..Run::default() })
    }

    pub(crate) fn update_run(&self, update: &RunUpdate, time: Timestamp) -> Result<()> {
        let now = time.as_microsecond();
        self.execute(
            "UPDATE runs SET last_active = $1 WHERE id = $2 AND last_active < $3",
            params![now, update.id, now - CLOCK_STEP_MICROSECONDS],
        )?;
        if update.labels.is_empty() && !update.redacted {
            return Ok(());
        }
        self.execute(
            "INSERT INTO runs (id, last_active) VALUES ($1, $2) ON CONFLICT DO NOTHING",
            params![update.id, now],
        )?;
        // A call may outlast its run. The agent still gets the result, so its current run is marked too.
        let mut owner = self.0.prepare_cached("SELECT agent FROM runs WHERE id = $1")?;
        let owner: Option<String> = owner.query_row([&update.id], |row| row.get(0))?;
        let current = owner.map(|agent| self.current_or_new_run(&agent, time)).transpose()?;
        let successor = current.map(|run| run.id).filter(|id| *id != update.id);
        for run in successor.iter().chain([&update.id]) {
            for label in &update.labels {
                self.execute(
                    "INSERT INTO run_labels (run, label) VALUES ($1, $2) ON CONFLICT DO NOTHING",
                    [run, label],
                )?;
            }
            if update.redacted {
                self.execute("UPDATE runs SET redacted = TRUE WHERE id = $1", [run])?;
            }
        }
        Ok(())
    }
}

fn current(connection: &Connection, agent: &str, now: Timestamp) -> Result<Option<Run>> {
    read_run(
        connection,
        "SELECT id, redacted, label FROM runs LEFT JOIN run_labels ON run = id
         WHERE current_for = $1 AND last_active > $2",
        params![agent, now.as_microsecond() - IDLE_MICROSECONDS],
    )
}

fn read_run(connection: &Connection, select: &str, parameters: impl rusqlite::Params) -> Result<Option<Run>> {
    let mut statement = connection.prepare_cached(select)?;
    let mut rows = statement.query(parameters)?;
    let Some(first) = rows.next()? else { return Ok(None) };
    let labels = Vec::from_iter(first.get::<_, Option<String>>(2)?);
    let mut run = Run { id: first.get(0)?, redacted: first.get(1)?, labels };
    while let Some(row) = rows.next()? {
        run.labels.push(row.get(2)?);
    }
    run.labels.sort_unstable();
    Ok(Some(run))
}
