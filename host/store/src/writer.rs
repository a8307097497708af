//! Owns a process's chain, and commits whatever is waiting as one transaction.

use std::collections::{BTreeSet, VecDeque};
use std::time::{Duration, Instant};

use jiff::{SignedDuration, Timestamp};
use tokio::sync::{mpsc, oneshot};
use wardpost_model::Run;

use crate::chain::Head;
use crate::engine::{Access, Checkpointer, Database};
use crate::ledger::Change;
use crate::row::Row;
use crate::{Entry, Error, Result, RunUpdate, Step, Stepped};

/// The length of the queue, of a batch and of the backlog. A batch this long holds the lock for some
/// milliseconds, and as many of the largest records take a few tens of megabytes.
pub(crate) const QUEUE: usize = 1024;

/// A longer batch would keep a thread that serves calls for more than a millisecond or two.
const QUICK_BATCH: usize = 256;

/// How long ended budgets and tickets may lie about. Nothing depends on their removal but the size of the file.
const SWEEP_INTERVAL: SignedDuration = SignedDuration::from_mins(10);

/// An attempt to empty the write-ahead log may copy megabytes before it fails, so not every denied call makes one.
const TRUNCATE_INTERVAL: Duration = Duration::from_secs(1);

pub(crate) type Reply<T> = oneshot::Sender<Result<T>>;

pub(crate) enum Job {
    Commit(Entry, Reply<()>),
    Record(Entry),
    /// The entry is recorded only if the step is taken.
    Step(Entry, Step, Reply<Stepped>),
    StartRun(String, Reply<Run>),
    Change(Change, Reply<Option<i64>>),
    Flush(Reply<()>),
    Probe(Reply<()>),
}

impl Job {
    /// Whether it only adds to this process's own chain, which other gateways need not wait for.
    fn only_appends(&self) -> bool {
        match self {
            Self::Commit(entry, _) | Self::Record(entry) => !entry.run.as_ref().is_some_and(RunUpdate::marks),
            Self::Flush(_) | Self::Probe(_) => true,
            Self::Step(..) | Self::StartRun(..) | Self::Change(..) => false,
        }
    }
}

#[derive(Clone, Copy)]
enum Wait {
    ForLock,
    Never,
}

/// A commit whose answer never came, so that it may have landed.
struct Doubt {
    head: Head,
    /// How many of its records nobody waited for. They lead the next batch.
    queued: usize,
}

/// What a batch's jobs are to be told, in their order.
#[derive(Default)]
struct Answers {
    runs: VecDeque<Run>,
    changes: VecDeque<Option<i64>>,
    steps: VecDeque<Stepped>,
}

pub(crate) struct Writer {
    queue: mpsc::Receiver<Job>,
    /// Jobs that have left the queue and are not written.
    batch: Vec<Job>,
    database: Database,
    checkpointer: Option<Checkpointer>,
    gateway: String,
    /// None until the first record, so that a process which records nothing leaves no chain. It is never
    /// read back, so a head that someone rewinds in the database cannot make this process hide the cut.
    head: Option<Head>,
    doubt: Option<Doubt>,
    failing: bool,
    swept: Timestamp,
    truncate_failed: Option<Instant>,
}

impl Writer {
    pub(crate) fn new(
        queue: mpsc::Receiver<Job>,
        database: Database,
        checkpointer: Option<Checkpointer>,
        gateway: String,
    ) -> Self {
        Self {
            queue,
            batch: Vec::new(),
            database,
            checkpointer,
            gateway,
            head: None,
            doubt: None,
            failing: false,
            swept: Timestamp::UNIX_EPOCH,
            truncate_failed: None,
        }
    }

    /// Its connection, unless the last commit failed.
    pub(crate) fn sound_database(&self) -> Option<&Database> {
        (!self.failing).then_some(&self.database)
    }

    pub(crate) fn watch_files(&self) {
        self.database.watch_files();
    }

    /// Writes what is waiting, however long that takes.
    pub(crate) fn write_patiently(&mut self) {
        // Records that a failure has left over are tried again only with the next job.
        if !self.queue.is_empty() || !self.failing {
            self.write_waiting(Wait::ForLock);
        }
    }

    /// Writes what is waiting unless that may be slow, and says whether it did.
    pub(crate) fn write_quickly(&mut self) -> bool {
        !self.failing && self.batch.len() + self.queue.len() <= QUICK_BATCH && self.write_waiting(Wait::Never)
    }

    fn write_waiting(&mut self, wait: Wait) -> bool {
        let mut batch = std::mem::take(&mut self.batch);
        batch.extend(std::iter::from_fn(|| self.queue.try_recv().ok()).take(QUEUE));
        let outcome = match (self.attempt(&mut batch, wait), wait) {
            // The writer's own thread tries again, since it may wait for the disk.
            (Some(Err(_)), Wait::Never) => None,
            (Some(Err(_)), Wait::ForLock) if self.make_room() => self.attempt(&mut batch, wait),
            (outcome, _) => outcome,
        };
        let is_settled = outcome.is_some();
        if let Some(outcome) = outcome {
            match (&outcome, std::mem::replace(&mut self.failing, outcome.is_err())) {
                (Err(error), false) => tracing::error!("{error}"),
                (Ok(_), true) => tracing::info!("the store is available again"),
                _ => {}
            }
            match outcome {
                Ok(answers) => succeed(&mut batch, answers),
                Err(error) => fail(&mut batch, &error),
            }
        }
        self.batch = batch;
        is_settled
    }

    fn attempt(&mut self, batch: &mut Vec<Job>, wait: Wait) -> Option<Result<Answers>> {
        self.resolve_doubt(batch).and_then(|()| self.write(batch, wait)).transpose()
    }

    /// On a nearly full disk it may be only the write-ahead log that has no room to grow.
    fn make_room(&mut self) -> bool {
        if self.truncate_failed.is_some_and(|time| time.elapsed() < TRUNCATE_INTERVAL) {
            return false;
        }
        self.truncate_failed = (!self.database.truncate_wal().unwrap_or(false)).then(Instant::now);
        self.truncate_failed.is_none()
    }

    fn resolve_doubt(&mut self, batch: &mut Vec<Job>) -> Result<()> {
        let Some(Doubt { head, queued }) = &self.doubt else { return Ok(()) };
        // The lock waits for that commit, if the server is still at it.
        if self.database.begin()?.has_head(head)? {
            batch.drain(..*queued);
            self.head = Some(head.clone());
        }
        self.doubt = None;
        Ok(())
    }

    /// None if it would have had to wait.
    fn write(&mut self, batch: &[Job], wait: Wait) -> Result<Option<Answers>> {
        if batch.iter().all(|job| matches!(job, Job::Flush(_))) {
            // The process may be about to end, and to take a deleted write-ahead log with it.
            if !batch.is_empty() {
                self.watch_files();
            }
            return Ok(Some(Answers::default()));
        }
        let sweeps = Timestamp::now().duration_since(self.swept) > SWEEP_INTERVAL;
        let access =
            if !sweeps && batch.iter().all(Job::only_appends) { Access::Append } else { Access::Alone };
        let transaction = match wait {
            Wait::ForLock => Some(self.database.begin_with(access)?),
            Wait::Never => self.database.begin_at_once(),
        };
        let Some(transaction) = transaction else { return Ok(None) };
        // Read under the lock, so that the log's order is the order of its times.
        let now = Timestamp::now();
        let (mut head, mut answers) = (self.head.clone(), Answers::default());
        // In one order at every gateway, so that no two wait for each other's runs.
        let (mut rows, mut active) = (Vec::new(), BTreeSet::new());
        for job in batch {
            let entry = match job {
                Job::Commit(entry, _) | Job::Record(entry) => entry,
                Job::Step(entry, step, _) => {
                    answers.steps.push_back(transaction.step(step, now)?);
                    if answers.steps.back() != Some(&Stepped::Taken) {
                        continue;
                    }
                    entry
                }
                Job::StartRun(agent, _) => {
                    answers.runs.push_back(transaction.current_or_new_run(agent, now)?);
                    continue;
                }
                Job::Change(change, _) => {
                    answers.changes.push_back(transaction.change(change, now)?);
                    continue;
                }
                Job::Flush(_) | Job::Probe(_) => continue,
            };
            let head = match &mut head {
                Some(head) => head,
                None => head.insert(transaction.start_chain(&self.gateway)?),
            };
            rows.push(Row::append(head, &self.gateway, now, &entry.event)?);
            match &entry.run {
                Some(update) if update.marks() => transaction.mark_run(update, now)?,
                update => active.extend(update.as_ref().map(|update| &update.id)),
            }
        }
        transaction.insert(&rows)?;
        // Before the runs, so that every gateway locks the counter of chains and its runs in one order.
        if let Some(head) = head.as_ref().filter(|_| !rows.is_empty()) {
            transaction.save_head(head, self.head.as_ref())?;
        }
        active.into_iter().try_for_each(|run| transaction.touch_run(run, now))?;
        let mut bytes = rows.iter().map(|row| row.body.len()).sum();
        if batch.iter().any(|job| matches!(job, Job::Probe(_))) {
            bytes += transaction.probe()?;
        }
        if sweeps {
            transaction.sweep(now)?;
            self.swept = now;
        }
        if let Err(error) = transaction.commit() {
            let queued = batch.iter().filter(|job| matches!(job, Job::Record(_))).count().min(QUEUE);
            self.doubt = head.map(|head| Doubt { head, queued });
            return Err(error);
        }
        self.head = head;
        self.checkpointer.iter_mut().for_each(|checkpointer| checkpointer.committed(bytes));
        Ok(Some(answers))
    }
}

fn succeed(batch: &mut Vec<Job>, mut answers: Answers) {
    for job in batch.drain(..) {
        match job {
            Job::Commit(_, reply) | Job::Flush(reply) | Job::Probe(reply) => _ = reply.send(Ok(())),
            Job::StartRun(_, reply) => _ = answers.runs.pop_front().map(|run| reply.send(Ok(run))),
            Job::Change(_, reply) => _ = answers.changes.pop_front().map(|ends| reply.send(Ok(ends))),
            Job::Step(_, _, reply) => _ = answers.steps.pop_front().map(|step| reply.send(Ok(step))),
            Job::Record(_) => {}
        }
    }
}

/// Tells those who wait. Records that nobody waits for stay in `batch`, to go with the next one.
fn fail(batch: &mut Vec<Job>, error: &Error) {
    for job in std::mem::take(batch) {
        match job {
            Job::Commit(_, reply) | Job::Flush(reply) | Job::Probe(reply) => {
                _ = reply.send(Err(error.clone()));
            }
            Job::StartRun(_, reply) => _ = reply.send(Err(error.clone())),
            Job::Change(_, reply) => _ = reply.send(Err(error.clone())),
            Job::Step(_, _, reply) => _ = reply.send(Err(error.clone())),
            Job::Record(_) => batch.push(job),
        }
    }
    if batch.len() > QUEUE {
        tracing::error!("{} audit records are lost: {error}", batch.len() - QUEUE);
        batch.truncate(QUEUE);
    }
}
