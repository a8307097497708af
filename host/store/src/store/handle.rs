//! Opens the store, and routes each piece of work to the right connection.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{Semaphore, watch};
use tokio_util::task::AbortOnDropHandle;
use uuid::Uuid;

use super::changes::ChangeListener;
use crate::engine::{self, Checkpointer, Database, Location, Role, StoreCounters, WalIndex};
use crate::error::{Error, Result};
use crate::log::RecentRecords;
use crate::master_key::MasterKey;
use crate::run_cache::RunCache;
use crate::writer::{Committer, Job, LogWriter, Reply, WriteQueue};

/// Long enough to sit out another batch's wait for the lock and then one's own. It ends the wait
/// when the disk hangs; the write may then still happen later.
const TIMEOUT: Duration = Duration::from_secs(15);

/// How many reads a gateway has on their way to PostgreSQL at once. Each has a connection, made when it is first needed.
const REMOTE_READERS: usize = 4;

/// One process's access to the store. Clones share its connections and its hash chain.
#[derive(Clone)]
pub struct Store(Arc<StoreState>);

struct StoreState {
    gateway: String,
    location: Location,
    queue: WriteQueue,
    /// On PostgreSQL, budgets have a connection of their own, so that a reservation does not wait for a batch of records.
    budget_queue: Option<WriteQueue>,
    idle_readers: Mutex<Vec<Database>>,
    reader_permits: Arc<Semaphore>,
    /// For rare or slow work, which must not queue with the commits.
    background: Arc<tokio::sync::Mutex<Database>>,
    /// Only on SQLite, where a change by another process can be noticed without asking for it.
    run_cache: Option<Arc<RunCache>>,
    recent: Arc<RecentRecords>,
    counters: Arc<StoreCounters>,
    master_key: MasterKey,
    notifications: watch::Sender<()>,
    listener: Mutex<Option<AbortOnDropHandle<()>>>,
}

impl Store {
    /// Opens the store, creating and migrating it as needed.
    pub async fn open(location: &Location, survive_power_loss: bool) -> Result<Self> {
        Self::open_with(location.clone(), survive_power_loss, MasterKey::load).await
    }

    pub(crate) async fn open_with(
        location: Location,
        survive_power_loss: bool,
        load_key: fn(&Location) -> Result<MasterKey>,
    ) -> Result<Self> {
        engine::blocking(move || {
            let (gateway, counters, recent) =
                (Uuid::new_v4().simple().to_string(), Arc::default(), Arc::default());
            let open = |role| Database::open_counted(&location, role, &counters);
            let database = open(Role::Writer { survive_power_loss })?;
            let (checkpointer, run_cache, budget_queue, readers) = match &location {
                Location::Folder(folder) => {
                    let run_cache = Arc::new(RunCache::new(WalIndex::open(folder)?));
                    (Some(Checkpointer::spawn(folder)?), Some(run_cache), None, 1)
                }
                Location::Postgres(_) => {
                    let budgets = Committer::new(open(Role::Auxiliary)?, None);
                    (None, None, Some(WriteQueue::start("store-budgets", budgets, false)?), REMOTE_READERS)
                }
            };
            let log = LogWriter {
                gateway: gateway.clone(),
                checkpointer,
                run_cache: run_cache.clone(),
                recent: Arc::clone(&recent),
            };
            let commits_inline = !survive_power_loss && !location.is_remote();
            Ok(Self(Arc::new(StoreState {
                idle_readers: Mutex::new(
                    (0..readers).map(|_| open(Role::NonBlockingReader)).collect::<Result<_>>()?,
                ),
                reader_permits: Arc::new(Semaphore::new(REMOTE_READERS)),
                background: Arc::new(open(Role::Writer { survive_power_loss })?.into()),
                queue: WriteQueue::start(
                    "store-writer",
                    Committer::new(database, Some(log)),
                    commits_inline,
                )?,
                master_key: load_key(&location)?,
                notifications: watch::Sender::default(),
                listener: Mutex::default(),
                budget_queue,
                run_cache,
                recent,
                counters,
                gateway,
                location,
            })))
        })
        .await
    }

    /// Where the store is.
    pub fn location(&self) -> &Location {
        &self.0.location
    }

    /// The name of this process's hash chain, which is the `gateway` of its records.
    pub fn gateway_id(&self) -> &str {
        &self.0.gateway
    }

    /// The statements and commits of this handle and of its rollup so far.
    pub fn counters(&self) -> &Arc<StoreCounters> {
        &self.0.counters
    }

    /// Subscribes to the changes that other processes make from now on.
    pub fn changes(&self) -> ChangeListener {
        let (notifications, mut listener) = (self.0.notifications.subscribe(), self.0.listener.lock());
        if listener.is_none() {
            *listener = engine::listen(&self.0.location, self.0.notifications.clone()).ok().flatten();
        }
        ChangeListener { notifications, are_announced: listener.is_some() }
    }

    pub(crate) fn recent_records(&self) -> &Arc<RecentRecords> {
        &self.0.recent
    }

    pub(super) fn run_cache(&self) -> Option<&RunCache> {
        self.0.run_cache.as_deref()
    }

    pub(super) fn master_key(&self) -> &MasterKey {
        &self.0.master_key
    }

    /// Runs `work` on the background connection, on a thread that may block.
    pub(super) async fn in_background<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Database) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        // Those who wait for the connection take no thread, and leave the queue if they give up.
        with_timeout(async {
            let mut database = Arc::clone(&self.0.background).lock_owned().await;
            engine::blocking(move || work(&mut database)).await
        })
        .await
    }

    /// Runs a short query. On SQLite that is a few cached pages, and cheaper on this thread than a hop to another.
    /// If it fails here, perhaps because it would have had to wait, it is tried again in the background.
    pub(super) async fn read<T: Send + 'static>(
        &self,
        query: impl Fn(&Database) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        if self.0.location.is_remote() {
            return Box::pin(with_timeout(self.read_remotely(query))).await;
        }
        let read = self.0.queue.try_read(&query).or_else(|| self.0.idle_readers.lock().first().map(&query));
        match read {
            Some(Ok(found)) => Ok(found),
            _ => Box::pin(self.in_background(move |database| query(database))).await,
        }
    }

    async fn read_remotely<T: Send + 'static>(
        &self,
        query: impl Fn(&Database) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let state = Arc::clone(&self.0);
        let permit = Arc::clone(&state.reader_permits).acquire_owned().await.map_err(Error::unavailable)?;
        engine::blocking(move || {
            let reader =
                state.idle_readers.lock().pop().ok_or_else(|| Error::unavailable("it has no reader"))?;
            let found = query(&reader);
            state.idle_readers.lock().push(reader);
            drop(permit);
            found
        })
        .await
    }

    /// Queues a job for the next commit, and waits for its answer.
    pub(super) async fn submit<T>(&self, job: impl FnOnce(Reply<T>) -> Job) -> Result<T> {
        with_timeout(self.0.queue.submit(job)).await
    }

    /// The same for a reservation or a refund.
    pub(super) async fn submit_budget<T>(&self, job: impl FnOnce(Reply<T>) -> Job) -> Result<T> {
        with_timeout(self.0.budget_queue.as_ref().unwrap_or(&self.0.queue).submit(job)).await
    }

    /// Queues a job that has no answer, and waits only for room.
    pub(super) async fn push(&self, job: Job) -> Result<()> {
        tokio::time::timeout(TIMEOUT, self.0.queue.push(job)).await.map(drop).map_err(|_| timed_out())
    }
}

async fn with_timeout<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::time::timeout(TIMEOUT, work).await.map_err(|_| timed_out())?
}

fn timed_out() -> Error {
    Error::unavailable(format!("no answer in {} seconds", TIMEOUT.as_secs()))
}
