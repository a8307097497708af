//! The state that a gateway's frontends and background tasks share.

use std::sync::Arc;

use arc_swap::ArcSwap;
use jiff::Timestamp;
use parking_lot::Mutex;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use tokio::sync::watch;
use tokio_util::task::TaskTracker;
use wardpost_engine::{Broker, Engine};
use wardpost_feeds::Subscription;
use wardpost_generation::Generation;
use wardpost_model::Reload;
use wardpost_oauth::TokenBroker;
use wardpost_store::Store;

use crate::reload_log::ReloadLog;
use crate::roster;

/// The latest rollback that a gateway has acted on.
#[derive(Clone, Copy, Default)]
pub(crate) struct RollbackStatus {
    pub(crate) time: Option<Timestamp>,
    /// Whether its target serves instead of the files.
    pub(crate) is_held: bool,
}

/// How far a gateway's heartbeats have got.
#[derive(Default, PartialEq, Eq)]
pub(crate) enum HeartbeatState {
    #[default]
    NotYet,
    Beating,
    Stopped,
}

/// The engine, the generation that serves, and how reloading has gone.
pub(crate) struct GatewayState {
    pub(crate) engine: Engine,
    pub(crate) tokens: TokenBroker,
    pub(crate) current: Arc<ArcSwap<Generation>>,
    /// The number of the current generation, for those who wait for the next.
    pub(crate) published: watch::Sender<u64>,
    /// Why the files on disk are refused, if they are.
    pub(crate) reload_error: Mutex<Option<String>>,
    pub(crate) reload_log: ReloadLog,
    /// Counts attempts to reload, by outcome.
    pub(crate) reloads: Family<[(&'static str, &'static str); 1], Counter>,
    pub(crate) rollback: Mutex<RollbackStatus>,
    /// Locked during a heartbeat, so that none follows the one that signs off.
    pub(crate) heartbeat: tokio::sync::Mutex<HeartbeatState>,
    /// Posts to the webhook that are on their way.
    pub(crate) announcements: TaskTracker,
}

impl GatewayState {
    pub(crate) fn store(&self) -> &Store {
        self.engine.store()
    }

    pub(crate) fn generation(&self) -> Arc<Generation> {
        self.current.load_full()
    }

    /// Makes `next` the current generation. `refusal` is that of the files, which may outlast a rollback.
    pub(crate) async fn publish(&self, next: Generation, rollback: bool, refusal: Option<String>) {
        self.record(&next, rollback, None).await;
        roster::forget_removed_agents(self.store(), next.config()).await;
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
        let history = self.store().history(&self.generation().config().source.path().to_string_lossy());
        let latest = history.rollback().await?.map(|rollback| rollback.time);
        let followed = *self.rollback.lock();
        Ok(followed.is_held || latest.is_some_and(|time| Some(time) != followed.time))
    }

    async fn record(&self, serving: &Generation, rollback: bool, error: Option<String>) {
        self.reloads
            .get_or_create(&[("outcome", if error.is_none() { "accepted" } else { "refused" })])
            .inc();
        let reload = Reload {
            accepted: error.is_none(),
            generation: serving.number(),
            generation_sha256: serving.policy().sha256().to_owned(),
            rollback,
            error,
        };
        self.reload_log.record(self.store(), reload).await;
    }

    fn switch(&self, next: &Arc<Generation>, how: &str) {
        self.current.store(Arc::clone(next));
        self.published.send_replace(next.number());
        next.log_warnings();
        warn_of_missing_credentials(self.engine.broker(), next);
        tracing::info!("generation {} is live{how}", next.number());
    }
}

/// Says which upstreams cannot be reached for want of a credential.
pub(crate) fn warn_of_missing_credentials(broker: &Broker, generation: &Generation) {
    let vault = broker.vault();
    let reached =
        generation.config().upstreams.iter().filter(|(name, _)| generation.upstream(name).is_some());
    for (name, upstream) in reached {
        for error in upstream.credentials().filter_map(|id| vault.value(id).err()) {
            tracing::warn!(
                "calls to upstream `{name}` are denied, because {error}; see `wardpost credential set`"
            );
        }
    }
}
