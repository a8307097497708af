//! The queue of jobs, and the choice of the thread that commits them.
//!
//! A commit to SQLite that does not wait for the disk takes less time than waking another thread and being woken by it.
//! So the first caller to wait for a batch is its leader, and commits it on its own thread for all who have joined it.
//! A background thread takes whatever may be slow, and any batch that has no leader or has lost it.

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};
use tokio::sync::Notify;

use super::batch::Batch;
use super::committer::Committer;
use super::job::{Job, Reply};
use crate::engine::Database;
use crate::error::{Error, Result};

/// How long a record that nobody waits for may wait to share the next commit.
const LINGER: Duration = Duration::from_millis(5);

/// How often an idle writer looks at the store's files. A process that finds the write-ahead log deleted waits this long.
const WATCH_INTERVAL: Duration = Duration::from_secs(1);

/// A bounded queue in front of one [`Committer`]. Its thread ends once this is dropped and the queue is written.
pub(crate) struct WriteQueue {
    state: Arc<QueueState>,
    /// Whether a commit is quick enough for a thread that serves calls.
    commits_inline: bool,
}

struct QueueState {
    /// Whoever locks both locks this first.
    committer: Mutex<Committer>,
    committer_released: Notify,
    pending: Mutex<Pending>,
    pending_taken: Notify,
    thread_wakeup: Condvar,
}

/// The next batch, and what the background thread must know of it.
#[derive(Default)]
struct Pending {
    batch: Batch,
    /// When its first job was queued.
    since: Option<Instant>,
    has_leader: bool,
    /// The thread is to write now.
    is_urgent: bool,
    /// A job was queued since the thread last found the queue empty.
    was_busy: bool,
    /// The thread will not look at the queue within [`LINGER`] unless it is woken.
    is_thread_asleep: bool,
    is_closed: bool,
}

/// What the background thread does next.
#[derive(PartialEq, Eq)]
enum ThreadTask {
    Write,
    WatchFiles,
    WriteAndStop,
}

impl WriteQueue {
    pub(crate) fn start(name: &str, committer: Committer, commits_inline: bool) -> Result<Self> {
        committer.watch_files();
        let state = Arc::new(QueueState {
            committer: Mutex::new(committer),
            committer_released: Notify::new(),
            pending: Mutex::default(),
            pending_taken: Notify::new(),
            thread_wakeup: Condvar::new(),
        });
        let served = Arc::clone(&state);
        thread::Builder::new()
            .name(name.into())
            .spawn(move || served.run_thread())
            .map_err(Error::unavailable)?;
        Ok(Self { state, commits_inline })
    }

    /// Queues `job` as soon as there is room, and says whether its caller leads the batch.
    pub(crate) async fn push(&self, job: Job) -> bool {
        loop {
            let taken = {
                let mut pending = self.state.pending.lock();
                if !pending.batch.is_full() {
                    let is_leader = job.is_awaited() && !std::mem::replace(&mut pending.has_leader, true);
                    pending.batch.push(job);
                    pending.since.get_or_insert_with(Instant::now);
                    pending.was_busy = true;
                    if std::mem::take(&mut pending.is_thread_asleep) {
                        self.state.thread_wakeup.notify_one();
                    }
                    return is_leader;
                }
                self.state.pending_taken.notified()
            };
            self.state.wake_thread();
            taken.await;
        }
    }

    /// Queues a job, and returns its answer once that is committed.
    pub(crate) async fn submit<T>(&self, job: impl FnOnce(Reply<T>) -> Job) -> Result<T> {
        let (reply, answer) = Reply::channel();
        let is_leader = self.push(job(reply)).await;
        if is_leader && self.commits_inline {
            // Other calls that are ready get as far as their own commits, and join this one.
            tokio::task::yield_now().await;
            while answer.is_empty() {
                let released = self.state.committer_released.notified();
                if self.try_commit() {
                    break;
                }
                // The batch grows while the one before it is written.
                released.await;
            }
        } else if is_leader {
            self.state.wake_thread();
        }
        answer.await.map_err(|_| Error::unavailable("its writer has stopped"))?
    }

    /// Commits the pending batch, or else hands it to the thread. False if the committer is in use.
    fn try_commit(&self) -> bool {
        let Some(mut committer) = self.state.committer.try_lock() else { return false };
        let pending = self.state.pending.lock();
        let is_done = if committer.idle_database().is_some() && pending.batch.is_small() {
            !self.state.take_pending(pending, &mut committer) || committer.try_write()
        } else {
            drop(pending);
            false
        };
        self.state.release(committer);
        if !is_done {
            self.state.wake_thread();
        }
        true
    }

    /// Reads on the writing connection, if it is local and free. Any other forgets its cached pages at each commit.
    pub(crate) fn try_read<T>(&self, query: impl FnOnce(&Database) -> T) -> Option<T> {
        let committer = self.commits_inline.then(|| self.state.committer.try_lock())??;
        let found = committer.idle_database().map(query);
        self.state.release(committer);
        found
    }
}

impl Drop for WriteQueue {
    fn drop(&mut self) {
        self.state.pending.lock().is_closed = true;
        self.state.thread_wakeup.notify_one();
    }
}

impl QueueState {
    fn wake_thread(&self) {
        self.pending.lock().is_urgent = true;
        self.thread_wakeup.notify_one();
    }

    /// Moves the pending jobs to `committer`, and says whether it has anything to write.
    fn take_pending(&self, mut pending: MutexGuard<'_, Pending>, committer: &mut Committer) -> bool {
        let (was_full, has_work) = (pending.batch.is_full(), committer.take(&mut pending.batch));
        (pending.since, pending.has_leader, pending.is_urgent) = (None, false, false);
        drop(pending);
        if was_full {
            self.pending_taken.notify_waiters();
        }
        has_work
    }

    fn release(&self, committer: MutexGuard<'_, Committer>) {
        drop(committer);
        self.committer_released.notify_waiters();
    }

    fn run_thread(&self) {
        loop {
            let task = self.next_task();
            let mut committer = self.committer.lock();
            if task == ThreadTask::WatchFiles {
                committer.watch_files();
            } else if self.take_pending(self.pending.lock(), &mut committer) {
                committer.write();
            }
            self.release(committer);
            if task == ThreadTask::WriteAndStop {
                return;
            }
        }
    }

    fn next_task(&self) -> ThreadTask {
        let mut pending = self.pending.lock();
        loop {
            let waited = pending.since.map(|since| since.elapsed());
            if pending.is_closed {
                return ThreadTask::WriteAndStop;
            } else if pending.is_urgent || waited.is_some_and(|waited| waited >= LINGER) {
                return ThreadTask::Write;
            } else if waited.is_some() || std::mem::take(&mut pending.was_busy) {
                // Under load it keeps looking by itself, which spares callers the system call that would wake it.
                self.thread_wakeup.wait_for(&mut pending, LINGER - waited.unwrap_or_default());
            } else {
                pending.is_thread_asleep = true;
                self.thread_wakeup.wait_for(&mut pending, WATCH_INTERVAL);
                // Queueing a job clears the flag.
                if std::mem::take(&mut pending.is_thread_asleep) && !pending.is_closed {
                    return ThreadTask::WatchFiles;
                }
            }
        }
    }
}
