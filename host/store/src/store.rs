//! The handle through which a gateway records decisions and reads runs.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::sync::{Semaphore, watch};
use tokio_util::task::AbortOnDropHandle;
use uuid::Uuid;
use wardpost_model::{Event, Run};

use crate::engine::{self, Checkpointer, Database, Role};
use crate::queue::Queue;
use crate::seal::Seal;
use crate::writer::{Job, Reply};
use crate::{Changes, Error, Location, Result};

/// Long enough to sit out another batch's wait for the lock and then one's own. It ends the wait
/// when the disk hangs; the write may then still happen later.
const PATIENCE: Duration = Duration::from_secs(15);

/// How many reads a gateway has on their way to PostgreSQL at once. Each has a connection, made when it is first needed.
const REMOTE_READERS: usize = 4;

/// An event, and what it changes in the same transaction.
#[derive(Debug)]
pub struct Entry {
    /// What to record.
    pub event: Event,
    /// The run that it belongs to, whose idle clock starts again.
    pub run: Option<RunUpdate>,
}

/// What an event adds to its run.
#[derive(Clone, Debug, Default)]
pub struct RunUpdate {
    /// The run.
    pub id: String,
    /// Labels to add.
    pub labels: Vec<String>,
    /// Markers that its agent is given in place of hidden text. They are remembered for all runs.
    pub markers: Vec<String>,
}

impl RunUpdate {
    pub(crate) fn marks(&self) -> bool {
        !self.markers.is_empty() || !self.labels.is_empty()
    }
}

/// All that an ordinary call needs from the store, which is one read.
#[derive(Debug)]
pub struct Situation {
    /// Its run.
    pub run: Run,
    /// False if no agent at all is suspended.
    pub may_be_suspended: bool,
    /// False if no approval or denial by a person is in force at all.
    pub may_have_ruling: bool,
}

/// One process's access to the store. Clones share one hash chain.
#[derive(Clone)]
pub struct Store(Arc<Shared>);

struct Shared {
    gateway: String,
    queue: Queue,
    /// Those that are idle.
    readers: Mutex<Vec<Database>>,
    turns_to_read: Arc<Semaphore>,
    /// For rare or slow work, which must not queue with the commits.
    aside: Arc<tokio::sync::Mutex<Database>>,
    seal: Seal,
    location: Location,
    heard: watch::Sender<()>,
    listener: Mutex<Option<AbortOnDropHandle<()>>>,
}

impl Store {
    /// Opens the store, creating and migrating it as needed.
    pub async fn open(location: &Location, survive_power_loss: bool) -> Result<Self> {
        Self::open_with(location.clone(), survive_power_loss, Seal::load).await
    }

    pub(crate) async fn open_with(
        location: Location,
        survive_power_loss: bool,
        seal: fn(&Location) -> Result<Seal>,
    ) -> Result<Self> {
        engine::blocking(move || {
            let (gateway, writer) =
                (Uuid::new_v4().simple().to_string(), Role::Writer { survive_power_loss });
            let database = Database::open(&location, writer)?;
            let (checkpointer, readers) = match &location {
                Location::Folder(folder) => (Some(Checkpointer::spawn(folder)?), 1),
                Location::Postgres(_) => (None, REMOTE_READERS),
            };
            let readers = (0..readers).map(|_| Database::open(&location, Role::Glancer));
            Ok(Self(Arc::new(Shared {
                readers: Mutex::new(readers.collect::<Result<_>>()?),
                turns_to_read: Arc::new(Semaphore::new(REMOTE_READERS)),
                aside: Arc::new(Database::open(&location, writer)?.into()),
                queue: Queue::start(database, checkpointer, gateway.clone(), survive_power_loss)?,
                seal: seal(&location)?,
                heard: watch::Sender::default(),
                listener: Mutex::default(),
                gateway,
                location,
            })))
        })
        .await
    }

    /// Where it is.
    pub fn location(&self) -> &Location {
        &self.0.location
    }

    /// What others change from now on.
    pub fn changes(&self) -> Changes {
        let (heard, mut listener) = (self.0.heard.subscribe(), self.0.listener.lock());
        if listener.is_none() {
            *listener = engine::listen(&self.0.location, self.0.heard.clone()).ok().flatten();
        }
        Changes { heard, are_announced: listener.is_some() }
    }

    /// Names this process's chain: the `gateway` of its records.
    pub fn gateway_id(&self) -> &str {
        &self.0.gateway
    }

    /// The agent's own current run, with everything that any process has committed to it.
    /// A new one starts if there is none, or if it has been idle for 30 minutes.
    pub async fn run(&self, agent: &str) -> Result<Situation> {
        let owner = agent.to_owned();
        match self.read(move |database| database.current_run(&owner, Timestamp::now())).await? {
            Some(situation) => Ok(situation),
            None => {
                let run = Box::pin(self.ask(|reply| Job::StartRun(agent.to_owned(), reply))).await?;
                Ok(Situation { run, may_be_suspended: true, may_have_ruling: true })
            }
        }
    }

    /// The current one of the runs that `agent` calls `name`. No agent's id has a `/`, so the name is its alone.
    pub async fn named_run(&self, agent: &str, name: &str) -> Result<Situation> {
        self.run(&format!("{agent}/{name}")).await
    }

    /// The run that a chain token names, whether or not it is still its agent's current one.
    pub async fn run_by_id(&self, id: &str) -> Result<Situation> {
        let id = id.to_owned();
        self.read(move |database| database.run_by_id(&id)).await
    }

    /// Ends the agent's own run and those that it named, and says how many that was.
    pub async fn reset_runs(&self, agent: &str) -> Result<usize> {
        let agent = agent.to_owned();
        self.aside(move |database| database.reset_runs(&agent)).await
    }

    /// Records `entry`, and returns once it would survive this process being killed.
    pub async fn commit(&self, entry: Entry) -> Result<()> {
        self.ask(|reply| Job::Commit(entry, reply)).await
    }

    /// Records `entry` in its turn, waiting only for room in the queue. A failure is logged.
    pub async fn enqueue(&self, entry: Entry) {
        if let Err(error) = patiently(self.0.queue.record(entry)).await {
            tracing::error!("an audit record is lost: {error}");
        }
    }

    /// Waits for everything enqueued so far to be written. A failure is logged.
    pub async fn flush(&self) {
        if let Err(error) = self.ask(Job::Flush).await {
            tracing::error!("queued audit records were not written: {error}");
        }
    }

    /// Finds out, by writing, whether a record could be committed now.
    pub async fn check(&self) -> Result<()> {
        self.ask(Job::Probe).await
    }

    pub(crate) fn seal(&self) -> &Seal {
        &self.0.seal
    }

    pub(crate) async fn aside<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Database) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        // Those who wait for their turn take no thread, and leave the queue if they give up.
        patiently(async {
            let mut database = Arc::clone(&self.0.aside).lock_owned().await;
            engine::blocking(move || work(&mut database)).await
        })
        .await
    }

    /// On SQLite it is a few cached pages and no waiting: cheaper here than a hop to another thread, unless it fails.
    pub(crate) async fn read<T: Send + 'static>(
        &self,
        query: impl Fn(&Database) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        if self.0.location.is_remote() {
            return Box::pin(patiently(self.read_remotely(query))).await;
        }
        let read = self.0.queue.glance(&query).or_else(|| self.0.readers.lock().first().map(&query));
        match read {
            Some(Ok(found)) => Ok(found),
            _ => Box::pin(self.aside(move |database| query(database))).await,
        }
    }

    async fn read_remotely<T: Send + 'static>(
        &self,
        query: impl Fn(&Database) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let shared = Arc::clone(&self.0);
        let turn = Arc::clone(&shared.turns_to_read).acquire_owned().await.map_err(Error::unavailable)?;
        engine::blocking(move || {
            let reader = shared.readers.lock().pop().ok_or_else(|| Error::unavailable("it has no reader"))?;
            let found = query(&reader);
            shared.readers.lock().push(reader);
            drop(turn);
            found
        })
        .await
    }

    pub(crate) async fn ask<T>(&self, job: impl FnOnce(Reply<T>) -> Job) -> Result<T> {
        patiently(self.0.queue.ask(job)).await
    }
}

async fn patiently<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let silent = |_| Error::unavailable(format!("no answer in {} seconds", PATIENCE.as_secs()));
    tokio::time::timeout(PATIENCE, work).await.map_err(silent)?
}
