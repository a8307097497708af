//! Works out what a batch of records changes about their runs, which is usually nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::Timestamp;
use wardpost_model::{MAX_RUN_LABELS, Run};

use super::job::Job;
use crate::engine::Transaction;
use crate::error::Result;
use crate::run_cache::RunCache;
use crate::types::{RunKey, RunUpdate, StoredRun, TicketChange};

fn updates(jobs: &[Job]) -> impl Iterator<Item = &RunUpdate> {
    jobs.iter().filter_map(|job| job.record()?.run.as_ref())
}

/// The runs of a batch, as they were when its transaction began.
pub(super) struct KnownRuns<'a> {
    /// None for a run that was not worth reading, or does not exist.
    by_id: BTreeMap<&'a str, Option<Arc<StoredRun>>>,
    now: Timestamp,
}

impl<'a> KnownRuns<'a> {
    /// Takes each run from `cache`, or else reads it if it is given labels.
    pub(super) fn read(
        transaction: &Transaction<'_>,
        cache: Option<&RunCache>,
        jobs: &'a [Job],
        now: Timestamp,
    ) -> Result<Self> {
        let mut by_id = BTreeMap::new();
        for update in updates(jobs) {
            let key = RunKey::Id(&update.id);
            let known = by_id.entry(update.id.as_str()).or_insert_with(|| cache?.get(key, now));
            if known.is_none() && !update.labels.is_empty() {
                *known = transaction.run(key, now)?.map(Arc::new);
            }
        }
        Ok(Self { by_id, now })
    }

    fn get(&self, id: &str) -> Option<&StoredRun> {
        self.by_id.get(id)?.as_deref()
    }

    /// Whether there is no label to write for `update`: its run has them all, and no other run has taken its place.
    pub(super) fn has_labels(&self, update: &RunUpdate) -> bool {
        let stored = self.get(&update.id);
        update.labels.is_empty()
            || stored.is_some_and(|stored| {
                stored.is_current(self.now) && missing(&stored.state.run, update).next().is_none()
            })
    }

    pub(super) fn has_all_labels(&self, jobs: &[Job]) -> bool {
        updates(jobs).all(|update| self.has_labels(update))
    }

    /// Starts the idle clocks of the runs in `updates` again, and remembers their markers. Returns the runs that it wrote to.
    pub(super) fn note_activity(
        &self,
        transaction: &Transaction<'_>,
        updates: &[&'a RunUpdate],
    ) -> Result<Vec<&'a str>> {
        // Both in the same order at every gateway, so that no two wait for each other's rows.
        let mut touched = Vec::new();
        for id in updates.iter().map(|update| update.id.as_str()).collect::<BTreeSet<_>>() {
            if self.get(id).is_none_or(|stored| stored.needs_touch(self.now)) {
                transaction.touch_run(id, self.now)?;
                touched.push(id);
            }
        }
        for marker in updates.iter().flat_map(|update| &update.markers).collect::<BTreeSet<_>>() {
            transaction.change_ticket(&TicketChange::issue_marker(marker, self.now), self.now)?;
        }
        Ok(touched)
    }
}

fn missing<'a>(run: &'a Run, update: &'a RunUpdate) -> impl Iterator<Item = &'a String> {
    update.labels.iter().filter(|label| run.labels.binary_search(label).is_err())
}

/// The labels that one record would add, by run. Working them out and adding them takes the exclusive lock.
#[derive(Default)]
pub(super) struct NewLabels {
    by_run: Vec<(String, BTreeSet<String>)>,
    pub(super) exceed_limit: bool,
}

impl NewLabels {
    pub(super) fn of(transaction: &Transaction<'_>, update: &RunUpdate, now: Timestamp) -> Result<Self> {
        let mut new = Self::default();
        for run in transaction.runs_to_label(&update.id, now)? {
            let labels: BTreeSet<_> = missing(&run, update).cloned().collect();
            new.exceed_limit |= !labels.is_empty() && run.labels.len() + labels.len() > MAX_RUN_LABELS;
            new.by_run.push((run.id, labels));
        }
        Ok(new)
    }

    pub(super) fn add(&self, transaction: &Transaction<'_>) -> Result<()> {
        for (run, labels) in &self.by_run {
            labels.iter().try_for_each(|label| transaction.add_label(run, label))?;
        }
        Ok(())
    }
}
