//! A running gateway: its current generation and its store.

use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwap;
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::TaskTracker;
use wardpost_model::Reload;
use wardpost_store::Store;

use crate::approvals::Waiting;
use crate::credentials::Broker;
use crate::feeds::Subscription;
use crate::generation::Loader;
use crate::heartbeat::Pulse;
use crate::http::Load;
use crate::metrics::Metrics;
use crate::pipeline::{Scratch, Unsettled};
use crate::reload::{ReloadLog, Reloader, RollbackStatus};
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
    pub(crate) reload_log: ReloadLog,
    pub(crate) rollback: Mutex<RollbackStatus>,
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
        let (reloader, store, first) = Reloader::start(loader, &purpose).await?;
        if matches!(purpose, Purpose::Serve) {
            crate::chain::prepare_signing_key(&store).await?;
        }
        crate::roster::forget_removed_agents(&store, first.config()).await;
        let broker = Broker::start(store.clone(), vault).await?;
        first.log_warnings();
        broker.warn_of_missing(&first);

        let shared = Arc::new(Shared {
            published: watch::Sender::new(first.number()),
            current: ArcSwap::from_pointee(first),
            reload_error: Mutex::new(reloader.refusal()),
            reload_log: ReloadLog::default(),
            rollback: Mutex::new(reloader.rollback_status()),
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
        } else {
            retention::catch_up(&shared).await;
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
        self.shared.reload_log.flush(&self.shared.store).await;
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

    /// Makes `next` the current generation. `refusal` is that of the files, which may outlast a rollback.
    pub(crate) async fn publish(&self, next: Generation, rollback: bool, refusal: Option<String>) {
        self.record(&next, rollback, None).await;
        crate::roster::forget_removed_agents(&self.store, next.config()).await;
        *self.reload_error.lock() = refusal;
        self.switch(&Arc::new(next), if rollback { ", by rollback" } else { "" });
    }

    /// Keeps the current generation, and says why.
    pub(crate) async fn refuse(&self, error: String) {
        let serving = self.generation();
        self.record(&serving, false, Some(error.clone())).await;
        *self.reload_error.lock() = Some(error.clone());
        tracing::error!("reload refused, generation {} keeps serving: {error}", serving.number());
    }

    /// Makes `next` the current generation. It differs only in `feed`, so a refusal of the files still stands.
    pub(crate) async fn publish_feed(&self, next: Generation, feed: &Subscription) {
        self.record(&next, false, None).await;
        self.switch(&Arc::new(next), &format!(", with a new copy of {feed}"));
    }

    /// Whether a rollback keeps this gateway's files from serving, or is about to.
    pub(crate) async fn is_rolled_back(&self) -> Result<bool, wardpost_store::Error> {
        let history = self.store.history(&self.generation().config().source.path().to_string_lossy());
        let latest = history.rollback().await?.map(|rollback| rollback.time);
        let followed = *self.rollback.lock();
        Ok(followed.is_held || latest.is_some_and(|time| Some(time) != followed.time))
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
        self.reload_log.record(&self.store, reload).await;
    }

    fn switch(&self, next: &Arc<Generation>, how: &str) {
        self.current.store(Arc::clone(next));
        self.published.send_replace(next.number());
        next.log_warnings();
        self.broker.warn_of_missing(next);
        tracing::info!("generation {} is live{how}", next.number());
    }
}
