//! Gets jobs to the writer, and decides on which thread it works.
//!
//! A commit to SQLite that does not wait for the disk takes less time than waking another thread and being woken by it.
//! So a task that waits for one writes the batch itself, and the writer's own thread takes whatever may be slow.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, Thread};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot};

use crate::engine::{Checkpointer, Database};
use crate::writer::{Job, QUEUE, Reply, Writer};
use crate::{Entry, Error, Result};

/// How long a record that nobody waits for may wait to share the next commit.
const LINGER: Duration = Duration::from_millis(5);

/// How often an idle writer looks at the store's files. A process that finds the write-ahead log deleted waits this long.
const WATCH_INTERVAL: Duration = Duration::from_secs(1);

pub(crate) struct Queue {
    jobs: mpsc::Sender<Job>,
    shared: Arc<Shared>,
    thread: Thread,
    commits_are_quick: bool,
}

struct Shared {
    writer: Mutex<Writer>,
    /// The thread will write within [`LINGER`] without being woken.
    is_due: AtomicBool,
    is_urgent: AtomicBool,
    is_closed: AtomicBool,
}

impl Queue {
    /// The thread ends when this is dropped and the queue is written.
    pub(crate) fn start(
        database: Database,
        checkpointer: Option<Checkpointer>,
        gateway: String,
        waits_for_disk: bool,
    ) -> Result<Self> {
        let ((jobs, queue), commits_are_quick) =
            (mpsc::channel(QUEUE), !waits_for_disk && !database.is_remote());
        database.watch_files();
        let writer = Mutex::new(Writer::new(queue, database, checkpointer, gateway));
        let (is_due, is_urgent, is_closed) = Default::default();
        let shared = Arc::new(Shared { writer, is_due, is_urgent, is_closed });
        let (builder, served) = (thread::Builder::new().name("store-writer".into()), Arc::clone(&shared));
        let thread = builder.spawn(move || served.serve()).map_err(Error::unavailable)?.thread().clone();
        Ok(Self { jobs, shared, thread, commits_are_quick })
    }

    /// Waits only for room.
    pub(crate) async fn record(&self, entry: Entry) -> Result<()> {
        self.add(Job::Record(entry)).await
    }

    pub(crate) async fn ask<T>(&self, job: impl FnOnce(Reply<T>) -> Job) -> Result<T> {
        let (reply, mut answer) = oneshot::channel();
        self.add(job(reply)).await?;
        if self.commits_are_quick {
            // Other calls that are ready get as far as their own commits, and share this one.
            tokio::task::yield_now().await;
            if let Ok(answered) = answer.try_recv() {
                return answered;
            }
        }
        if !(self.commits_are_quick && self.shared.writer.try_lock().is_some_and(|mut it| it.write_quickly()))
        {
            self.hurry();
        }
        answer.await.map_err(|_| stopped())?
    }

    /// Reads on the writer's connection, if it is local and free. Any other forgets its cached pages at each commit.
    pub(crate) fn glance<T>(&self, query: impl FnOnce(&Database) -> T) -> Option<T> {
        let writer = self.commits_are_quick.then(|| self.shared.writer.try_lock())??;
        writer.sound_database().map(query)
    }

    async fn add(&self, job: Job) -> Result<()> {
        if self.jobs.capacity() == 0 {
            self.hurry();
        }
        self.jobs.send(job).await.map_err(|_| stopped())?;
        // Also for a job that is waited for, whose task may be cancelled before it has written.
        if !self.shared.is_due.swap(true, Ordering::SeqCst) {
            self.thread.unpark();
        }
        Ok(())
    }

    fn hurry(&self) {
        self.shared.is_urgent.store(true, Ordering::SeqCst);
        self.thread.unpark();
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        self.shared.is_closed.store(true, Ordering::SeqCst);
        self.hurry();
    }
}

impl Shared {
    fn serve(&self) {
        let is = |flag: &AtomicBool| flag.load(Ordering::SeqCst);
        loop {
            while !is(&self.is_due) && !is(&self.is_urgent) {
                thread::park_timeout(WATCH_INTERVAL);
                if !is(&self.is_due) && !is(&self.is_urgent) {
                    self.writer.lock().watch_files();
                }
            }
            if !is(&self.is_urgent) {
                thread::park_timeout(LINGER);
            }
            self.is_due.store(false, Ordering::SeqCst);
            self.is_urgent.store(false, Ordering::SeqCst);
            let is_last = is(&self.is_closed);
            self.writer.lock().write_patiently();
            if is_last {
                return;
            }
        }
    }
}

fn stopped() -> Error {
    Error::unavailable("its writer has stopped")
}
