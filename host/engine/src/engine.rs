//! The state that the engine keeps between calls.

use std::sync::Arc;

use prometheus_client::metrics::counter::ConstCounter;
use prometheus_client::registry::Registry;
use wardpost_policy::MemoryCounters;
use wardpost_store::{Approval, Store};

use crate::approvals::waiters::ApprovalWaiters;
use crate::budgets::pending::PendingReservations;
use crate::credentials::broker::Broker;
use crate::metrics::Metrics;

/// Is told of each new request for approval, once the store has it.
pub trait ApprovalNotifier: Send + Sync {
    /// Announces `request`. It must not block, since a call is waiting.
    fn announce(&self, request: &Approval);
}

/// Enforces a policy on live traffic: it loads a caller's state, evaluates, and commits each decision to the store.
///
/// Its two main methods are [`Self::authorize`] for a call and [`PendingResult::screen`](crate::PendingResult::screen)
/// for that call's result. The policy is an argument, so that a call keeps one while reloads go on.
pub struct Engine {
    pub(crate) store: Store,
    pub(crate) broker: Broker,
    pub(crate) metrics: Metrics,
    /// The budgets of plugins in shadow mode.
    pub(crate) shadow_counters: Arc<MemoryCounters>,
    pub(crate) pending_reservations: Arc<PendingReservations>,
    pub(crate) waiters: Arc<ApprovalWaiters>,
    pub(crate) notifier: Box<dyn ApprovalNotifier>,
    /// Tells the server of one `wrap` from that of another, which may have the same name. Empty for any other gateway.
    pub(crate) wrapped_server: Vec<String>,
}

impl Engine {
    /// An engine that keeps its state and its audit log in `store`.
    pub fn new(
        store: Store,
        broker: Broker,
        notifier: Box<dyn ApprovalNotifier>,
        wrapped_server: Vec<String>,
    ) -> Self {
        Self {
            store,
            broker,
            metrics: Metrics::new(),
            shadow_counters: Arc::default(),
            pending_reservations: Arc::default(),
            waiters: Arc::default(),
            notifier,
            wrapped_server,
        }
    }

    /// The store that it writes to.
    pub fn store(&self) -> &Store {
        &self.store
    }

    /// The credentials that it fills into calls.
    pub fn broker(&self) -> &Broker {
        &self.broker
    }

    /// Adds its counts of decisions, its plugins' times and its store's work, as they are now, to `registry`.
    pub fn register_metrics(&self, registry: &mut Registry) {
        self.metrics.register(registry);
        let store = self.store.counters();
        registry.register(
            "store_statements",
            "SQL statements run on the store",
            ConstCounter::new(store.statements()),
        );
        registry.register(
            "store_commits",
            "Transactions committed to the store",
            ConstCounter::new(store.commits()),
        );
    }

    /// The request for approval `id`, once it is no longer pending. None if waiting is stopped first, or the store fails.
    pub async fn await_approval(&self, id: &str) -> Option<Approval> {
        self.waiters.wait(&self.store, id).await
    }

    /// From now on no held call stays open, because the process is about to end. Their requests stay pending.
    pub fn stop_waiting(&self) {
        self.waiters.stop();
    }
}
