//! A running gateway: its current generation and its store.

use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwap;
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::TaskTracker;
use wardpost_model::{Event, Reload};
use wardpost_store::{Entry, Store};

use crate::approvals::Waiting;
use crate::credentials::Broker;
use crate::feeds::Subscription;
use crate::generation::Loader;
use crate::heartbeat::Pulse;
use crate::http::Load;
use crate::metrics::Metrics;
use crate::pipeline::{Scratch, Unsettled};
use crate::reload::Reloader;
use crate::{Generation, LoadError, Options, Purpose, heartbeat, retention};

/// A request is in the store whether or not it is announced, so a slow webhook does not hold up the end for long.
const LAST_POSTS: Duration = Duration::from_secs(2);

/// One gateway process. Clones share it.
#[derive(Clone)]
pub struct Gateway {
    pub(crate) shared: Arc<Shared>,
    /// Ends the background tasks with the last clone.
    _reloading: Arc<DropGuard>,
}

pub(crate) struct Shared {
    current: ArcSwap<Generation>,
    /// The number of the current generation, for those who wait for the next.
    pub(crate) published: watch::Sender<u64>,
    pub(crate) reload_error: Mutex<Option<String>>,
    pub(crate) store: Store,
    pub(crate) broker: Broker,
    /// Locked during a heartbeat, so that none follows the last word.
    pub(crate) pulse: tokio::sync::Mutex<Pulse>,
    pub(crate) metrics: Metrics,
    pub(crate) shadow_counters: Arc<Scratch>,
    pub(crate) unsettled: Arc<Unsettled>,
    pub(crate) waiting: Arc<Waiting>,
    pub(crate) load: Load,
    /// Posts to the webhook that are on their way.
    pub(crate) announcements: TaskTracker,
}

impl Gateway {
    /// Loads the first generation, opens the store and starts to watch for changes.
    pub async fn start(options: Options) -> Result<Self, LoadError> {
        let purpose = options.purpose.clone();
        let loader = Loader::new(options)?;
        let vault = loader.vault.clone();
        let (reloader, store, first) = Reloader::start(loader).await?;
        if matches!(purpose, Purpose::Serve) {
            crate::chain::prepare_signing_key(&store).await?;
        }
        let broker = Broker::start(store.clone(), vault).await?;
        first.log_warnings();
        broker.warn_of_missing(&first);

        let shared = Arc::new(Shared {
            published: watch::Sender::new(first.number()),
            current: ArcSwap::from_pointee(first),
            reload_error: Mutex::default(),
            store,
            broker,
            pulse: Default::default(),
            metrics: Metrics::new(),
            shadow_counters: Arc::default(),
            unsettled: Arc::default(),
            waiting: Arc::default(),
            load: Load::default(),
            announcements: TaskTracker::new(),
        });
        let stop = CancellationToken::new();
        if !matches!(purpose, Purpose::Hook) {
            tokio::spawn(stop.clone().run_until_cancelled_owned(reloader.watch(Arc::clone(&shared))));
            let shared = Arc::clone(&shared);
            tokio::spawn(stop.clone().run_until_cancelled_owned(async move {
                tokio::join!(
                    shared.broker.follow(),
                    heartbeat::beat(&shared, &purpose),
                    retention::keep(&shared)
                )
            }));
        }
        Ok(Self { shared, _reloading: Arc::new(stop.drop_guard()) })
    }

    /// The current generation. A call keeps the one that it took until its result has been returned.
    pub fn generation(&self) -> Arc<Generation> {
        self.shared.generation()
    }

    /// Changes to the number of each generation that takes over.
    pub fn generations(&self) -> watch::Receiver<u64> {
        self.shared.published.subscribe()
    }

    /// For a gateway that is about to end: waits until all that it decided is in the audit log, and signs off.
    pub async fn flush(&self) {
        self.shared.broker.report_use().await;
        self.shared.store.flush().await;
        let mut pulse = self.shared.pulse.lock().await;
        if std::mem::replace(&mut *pulse, Pulse::Stopped) == Pulse::Beating {
            // If this fails it is shown as quiet, which is true.
            let _ = self.shared.store.beat(None).await;
        }
        self.shared.announcements.close();
        let _ = tokio::time::timeout(LAST_POSTS, self.shared.announcements.wait()).await;
    }
}

impl Shared {
    pub(crate) fn generation(&self) -> Arc<Generation> {
        self.current.load_full()
    }

    /// Makes `next` the current generation, or keeps the current one and says why.
    pub(crate) async fn publish(&self, next: Result<Generation, String>, rollback: bool) {
        let error = next.as_ref().err().cloned();
        let serving = next.map_or_else(|_| self.generation(), Arc::new);
        self.record(&serving, rollback, error.clone()).await;
        self.reload_error.lock().clone_from(&error);
        match error {
            Some(error) => {
                tracing::error!("reload refused, generation {} keeps serving: {error}", serving.number())
            }
            None => self.switch(&serving, if rollback { ", by rollback" } else { "" }),
        }
    }

    /// Makes `next` the current generation. It differs only in `feed`, so a refusal of the files still stands.
    pub(crate) async fn publish_feed(&self, next: Generation, feed: &Subscription) {
        self.record(&next, false, None).await;
        self.switch(&Arc::new(next), &format!(", with a new copy of {feed}"));
    }

    async fn record(&self, serving: &Generation, rollback: bool, error: Option<String>) {
        self.metrics.count_reload(error.is_none());
        let reload = Reload {
            accepted: error.is_none(),
            generation: serving.number(),
            generation_sha256: serving.sha256().to_owned(),
            rollback,
            error,
        };
        // A policy must be mendable while the store is down, so a failure here stops nothing.
        if let Err(error) = self.store.commit(Entry { event: Event::Reload(reload), run: None }).await {
            tracing::error!("this reload is not in the audit log: {error}");
        }
    }

    fn switch(&self, next: &Arc<Generation>, how: &str) {
        self.current.store(Arc::clone(next));
        self.published.send_replace(next.number());
        next.log_warnings();
        self.broker.warn_of_missing(next);
        tracing::info!("generation {} is live{how}", next.number());
    }
}
