//! A running gateway: its engine, its current generation, and the tasks that keep those up to date.

use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwap;
use parking_lot::Mutex;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::registry::Registry;
use tokio::sync::watch;
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::TaskTracker;
use wardpost_engine::{ApprovalNotifier, Broker, Engine, prepare_signing_key};
use wardpost_generation::{Generation, LoadError, Loader, Options, Purpose};
use wardpost_oauth::TokenBroker;
use wardpost_store::{Approval, Store};

use crate::reload::reloader::Reloader;
use crate::reload_log::ReloadLog;
use crate::state::{GatewayState, HeartbeatState, warn_of_missing_credentials};
use crate::{heartbeat, retention, roster};

/// A request is in the store whether or not it is announced, so a slow webhook does not hold up the end for long.
const LAST_POSTS: Duration = Duration::from_secs(2);

/// One gateway process. Clones share it.
#[derive(Clone)]
pub struct Gateway {
    state: Arc<GatewayState>,
    /// Ends the background tasks with the last clone.
    _tasks: Arc<DropGuard>,
}

/// Announces requests for approval at the webhook of the generation that serves.
struct WebhookNotifier {
    current: Arc<ArcSwap<Generation>>,
    store: Store,
    posts: TaskTracker,
}

impl ApprovalNotifier for WebhookNotifier {
    fn announce(&self, request: &Approval) {
        if let Some(webhook) = self.current.load().webhook() {
            webhook.announce(request, &self.store, &self.posts);
        }
    }
}

impl Gateway {
    /// Loads the first generation, opens the store and starts to watch for changes.
    pub async fn start(options: Options) -> Result<Self, LoadError> {
        let purpose = options.purpose.clone();
        let loader = Loader::new(options)?;
        let (vault, tokens) = (loader.vault.clone(), loader.tokens.clone());
        let (reloader, store, first) = Reloader::start(loader, &purpose).await?;
        tokens.use_store(store.clone());
        if matches!(purpose, Purpose::Serve) {
            prepare_signing_key(&store).await?;
        }
        roster::forget_removed_agents(&store, first.config()).await;
        let broker = Broker::start(store.clone(), vault).await?;
        first.log_warnings();
        warn_of_missing_credentials(&broker, &first);

        let (published, announcements) = (watch::Sender::new(first.number()), TaskTracker::new());
        let current = Arc::new(ArcSwap::from_pointee(first));
        let notifier =
            WebhookNotifier { current: current.clone(), store: store.clone(), posts: announcements.clone() };
        let state = Arc::new(GatewayState {
            engine: Engine::new(store, broker, Box::new(notifier), purpose.wrapped_server()),
            tokens,
            current,
            published,
            reload_error: Mutex::new(reloader.refusal()),
            reload_log: ReloadLog::default(),
            reloads: Default::default(),
            rollback: Mutex::new(reloader.rollback_status()),
            heartbeat: Default::default(),
            announcements,
        });
        let stop = CancellationToken::new();
        if matches!(purpose, Purpose::Hook) {
            retention::catch_up(&state).await;
        } else {
            tokio::spawn(stop.clone().run_until_cancelled_owned(reloader.watch(Arc::clone(&state))));
            let state = Arc::clone(&state);
            tokio::spawn(stop.clone().run_until_cancelled_owned(async move {
                tokio::join!(
                    state.engine.broker().follow(),
                    state.tokens.follow(state.store()),
                    heartbeat::beat(&state, &purpose),
                    retention::keep(&state)
                )
            }));
        }
        Ok(Self { state, _tasks: Arc::new(stop.drop_guard()) })
    }

    /// The engine that judges its calls.
    pub fn engine(&self) -> &Engine {
        &self.state.engine
    }

    /// Its audit log and shared state.
    pub fn store(&self) -> &Store {
        self.state.store()
    }

    /// What keeps its upstreams' OAuth tokens.
    pub fn tokens(&self) -> &TokenBroker {
        &self.state.tokens
    }

    /// The current generation. A call keeps the one that it took until its result has been returned.
    pub fn generation(&self) -> Arc<Generation> {
        self.state.generation()
    }

    /// Changes to the number of each generation that takes over.
    pub fn generations(&self) -> watch::Receiver<u64> {
        self.state.published.subscribe()
    }

    /// Why the files on disk are refused, if they are.
    pub fn reload_error(&self) -> Option<String> {
        self.state.reload_error.lock().clone()
    }

    /// Whether a rollback keeps this gateway's files from serving, or is about to.
    pub async fn is_rolled_back(&self) -> Result<bool, wardpost_store::Error> {
        self.state.is_rolled_back().await
    }

    /// Adds the engine's metrics and those of reloading to `registry`.
    pub fn register_metrics(&self, registry: &mut Registry) {
        self.engine().register_metrics(registry);
        registry.register("reloads", "Attempts to change the generation", self.state.reloads.clone());
        let generation = i64::try_from(self.generation().number()).unwrap_or(i64::MAX);
        registry.register("generation", "The generation that serves", ConstGauge::new(generation));
        let is_refused = i64::from(self.reload_error().is_some());
        registry.register(
            "reload_refused",
            "1 while the files on disk are refused",
            ConstGauge::new(is_refused),
        );
    }

    /// For a gateway that is about to end: waits until all that it decided is in the audit log, and signs off.
    pub async fn flush(&self) {
        let (state, store) = (&self.state, self.store());
        state.engine.broker().report_use().await;
        state.reload_log.flush(store).await;
        store.flush().await;
        state.tokens.flush().await;
        let mut heartbeat = state.heartbeat.lock().await;
        if std::mem::replace(&mut *heartbeat, HeartbeatState::Stopped) == HeartbeatState::Beating {
            // If this fails it is shown as quiet, which is true.
            let _ = store.write_heartbeat(None).await;
        }
        state.announcements.close();
        let _ = tokio::time::timeout(LAST_POSTS, state.announcements.wait()).await;
    }
}
