//! Commits batches on one connection, keeps this process's hash chain, and recovers from failures.

use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::{SignedDuration, Timestamp};

use super::batch::Batch;
use super::budgets::BudgetWrites;
use super::job::Job;
use super::runs::KnownRuns;
use super::transaction;
use crate::engine::{Access, Checkpointer, Database};
use crate::error::Result;
use crate::log::{ChainHead, RecentRecords};
use crate::run_cache::RunCache;

/// How often ended budgets and tickets are deleted. Nothing depends on that but the size of the file.
const SWEEP_INTERVAL: SignedDuration = SignedDuration::from_mins(10);

/// An attempt to empty the write-ahead log may copy megabytes before it fails, so not every denied call makes one.
const TRUNCATE_INTERVAL: Duration = Duration::from_secs(1);

/// Whether a write may wait for another process's lock.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Wait {
    ForLock,
    Never,
}

/// How an attempt to write a batch ended, short of an error.
enum Attempt {
    Committed,
    WouldBlock,
    NeedsExclusiveLock,
}

/// A commit whose answer never came, so that it may have been made.
struct InDoubtCommit {
    head: ChainHead,
    /// How many of its records nobody waited for. They are the first such records of the next batch.
    unawaited: usize,
}

/// The parts of a store that are told of each commit of records.
pub(crate) struct LogWriter {
    /// The name of this process's chain.
    pub(crate) gateway: String,
    pub(crate) checkpointer: Option<Checkpointer>,
    pub(crate) run_cache: Option<Arc<RunCache>>,
    pub(crate) recent: Arc<RecentRecords>,
}

/// A connection that writes, and the jobs that have left the queue for it.
pub(crate) struct Committer {
    database: Database,
    /// None for a connection that is given only reservations and refunds.
    log: Option<LogWriter>,
    /// Jobs that an attempt has left over.
    batch: Batch,
    /// None until the first record, so that a process which records nothing leaves no chain. It is never
    /// read back, so a head that someone rewinds in the database cannot make this process hide the cut.
    head: Option<ChainHead>,
    in_doubt: Option<InDoubtCommit>,
    is_failing: bool,
    last_sweep: Timestamp,
    truncate_failed: Option<Instant>,
}

impl Committer {
    pub(crate) fn new(database: Database, log: Option<LogWriter>) -> Self {
        Self {
            database,
            log,
            batch: Batch::default(),
            head: None,
            in_doubt: None,
            is_failing: false,
            last_sweep: Timestamp::UNIX_EPOCH,
            truncate_failed: None,
        }
    }

    /// Its connection, unless the last commit failed or jobs are left over.
    pub(super) fn idle_database(&self) -> Option<&Database> {
        (!self.is_failing && self.batch.is_empty()).then_some(&self.database)
    }

    pub(super) fn watch_files(&self) {
        self.database.watch_files();
    }

    /// Takes the jobs in `queued`. False if there is nothing to write: records that a failure has left over are tried
    /// again only with a new job.
    pub(super) fn take(&mut self, queued: &mut Batch) -> bool {
        let has_work = !queued.is_empty() || (!self.is_failing && !self.batch.is_empty());
        self.batch.append(queued);
        has_work
    }

    /// Writes its jobs if that takes no waiting, and says whether it did. If not, they stay for [`Self::write`].
    pub(super) fn try_write(&mut self) -> bool {
        let is_committed = matches!(self.attempt(Wait::Never), Ok(Attempt::Committed));
        if is_committed {
            self.batch.succeed();
        }
        is_committed
    }

    /// Writes its jobs however long that takes, and answers them.
    pub(super) fn write(&mut self) {
        let mut outcome = self.attempt(Wait::ForLock);
        if outcome.is_err() && self.make_room() {
            outcome = self.attempt(Wait::ForLock);
        }
        let was_failing = std::mem::replace(&mut self.is_failing, outcome.is_err());
        let Err(error) = outcome else {
            if was_failing {
                tracing::info!("the store is available again");
            }
            return self.batch.succeed();
        };
        if !was_failing {
            tracing::error!("{error}");
        }
        let lost = self.batch.fail(&error);
        if lost > 0 {
            tracing::error!("{lost} audit records are lost: {error}");
        }
        if let Some(in_doubt) = &mut self.in_doubt {
            in_doubt.unawaited = in_doubt.unawaited.min(self.batch.unawaited());
        }
    }

    /// On a nearly full disk it may be only the write-ahead log that has no room to grow.
    fn make_room(&mut self) -> bool {
        if self.truncate_failed.is_some_and(|time| time.elapsed() < TRUNCATE_INTERVAL) {
            return false;
        }
        self.truncate_failed = (!self.database.truncate_wal().unwrap_or(false)).then(Instant::now);
        self.truncate_failed.is_none()
    }

    fn attempt(&mut self, wait: Wait) -> Result<Attempt> {
        self.resolve_in_doubt_commit()?;
        let jobs = self.batch.jobs();
        if jobs.iter().all(|job| matches!(job, Job::Flush(_))) {
            // The process may be about to end, and to take a deleted write-ahead log with it.
            self.watch_files();
            return Ok(Attempt::Committed);
        }
        let sweeps = self.log.is_some() && Timestamp::now().duration_since(self.last_sweep) > SWEEP_INTERVAL;
        let is_exclusive =
            sweeps || !self.database.is_remote() || jobs.iter().any(|job| job.access() == Access::Exclusive);
        match self.commit(if is_exclusive { Access::Exclusive } else { Access::Shared }, sweeps, wait)? {
            Attempt::NeedsExclusiveLock => self.commit(Access::Exclusive, sweeps, wait),
            attempt => Ok(attempt),
        }
    }

    fn resolve_in_doubt_commit(&mut self) -> Result<()> {
        let Some(InDoubtCommit { head, unawaited }) = &self.in_doubt else { return Ok(()) };
        // The lock waits for that commit, if the server is still at it.
        if self.database.begin()?.has_head(head)? {
            self.batch.drop_unawaited(*unawaited);
            self.head = Some(head.clone());
        }
        self.in_doubt = None;
        Ok(())
    }

    fn commit(&mut self, access: Access, sweeps: bool, wait: Wait) -> Result<Attempt> {
        let jobs = self.batch.jobs();
        let budgets = BudgetWrites::of(jobs);
        let transaction = match wait {
            // Other gateways then wait for the budget's row only while the server runs one statement.
            Wait::ForLock if self.log.is_none() && budgets.counters() == 1 => {
                Some(self.database.begin_with(Access::Autocommit)?)
            }
            Wait::ForLock => Some(self.database.begin_with(access)?),
            Wait::Never => self.database.try_begin(),
        };
        let Some(transaction) = transaction else { return Ok(Attempt::WouldBlock) };
        // Read under the lock, so that the log's order is the order of its times.
        let now = Timestamp::now();
        let Some(log) = &mut self.log else {
            budgets.apply(&transaction, now)?;
            return transaction.commit().map(|()| Attempt::Committed);
        };
        let cache = log.run_cache.as_deref().map(|cache| (cache, cache.version()));
        let runs = KnownRuns::read(&transaction, log.run_cache.as_deref(), jobs, now)?;
        let adds_labels = !runs.has_all_labels(jobs);
        if adds_labels && access != Access::Exclusive {
            return Ok(Attempt::NeedsExclusiveLock);
        }

        let has_reserved = budgets.apply(&transaction, now)?;
        let records = transaction::apply(&transaction, jobs, &runs, now)?;
        let append = || transaction::append(&transaction, &log.gateway, self.head.as_ref(), &records, now);
        let appended = (!records.is_empty()).then(append).transpose()?;
        let updates: Vec<_> = records.iter().filter_map(|record| record.run.as_ref()).collect();
        let touched = runs.note_activity(&transaction, &updates)?;
        let mut bytes = appended.as_ref().map_or(0, |appended| appended.bytes);
        if jobs.iter().any(|job| matches!(job, Job::Probe(_))) {
            bytes += transaction.probe()?;
        }
        if sweeps {
            transaction.sweep(now)?;
            self.last_sweep = now;
        }
        if let Err(error) = transaction.commit() {
            self.in_doubt =
                appended.map(|it| InDoubtCommit { head: it.head, unawaited: self.batch.unawaited() });
            return Err(error);
        }

        let may_change_runs =
            adds_labels || sweeps || jobs.iter().any(|job| job.access() == Access::Exclusive);
        if let Some((cache, before)) =
            cache.filter(|_| !may_change_runs && (appended.is_some() || has_reserved))
        {
            cache.carry_over(before, &touched);
        }
        if let Some(appended) = appended {
            if let Some(last_id) = appended.last_id {
                log.recent.add(records.iter().map(|record| record.event.event()), last_id, now);
            }
            self.head = Some(appended.head);
        }
        log.checkpointer.iter_mut().for_each(|checkpointer| checkpointer.committed(bytes));
        Ok(Attempt::Committed)
    }
}
