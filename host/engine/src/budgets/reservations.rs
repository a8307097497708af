//! The budgets in the store that plugins reserve from, and their refund when a call does not go ahead.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use tokio::time::Instant;
use wardpost_model::Call;
use wardpost_policy::{BudgetKey, Budgets, MemoryReservations};
use wardpost_runtime::{Charge, Counters};
use wardpost_store::{Counter, Store};

use crate::budgets::pending::{PendingReservation, PendingReservations};
use crate::engine::Engine;

/// How long one evaluation waits for other calls to give a spent budget back. They take milliseconds, and a plugin
/// fails once it has waited for two seconds.
const REFUND_WAIT: Duration = Duration::from_millis(750);

/// What one live evaluation has reserved from budgets. Unless the call goes ahead, all of it is refunded.
pub(crate) struct Reservations {
    stored: Arc<StoredReservations>,
    shadow: Arc<MemoryReservations>,
}

/// What the enforcing plugins have reserved from the store.
struct StoredReservations {
    store: Store,
    call: Arc<Call>,
    /// This is the retry of a call that has spent its budgets already.
    is_prepaid: bool,
    pending: Arc<PendingReservations>,
    /// When it stops waiting for refunds.
    deadline: OnceLock<Instant>,
    reserved: Mutex<Vec<PendingReservation>>,
}

impl Reservations {
    pub(crate) fn open(engine: &Engine, call: &Arc<Call>, is_prepaid: bool) -> Self {
        let stored = Arc::new(StoredReservations {
            store: engine.store.clone(),
            call: Arc::clone(call),
            is_prepaid,
            pending: Arc::clone(&engine.pending_reservations),
            deadline: OnceLock::new(),
            reserved: Mutex::default(),
        });
        Self { stored, shadow: MemoryReservations::open(&engine.shadow_counters, call) }
    }

    pub(crate) fn budgets(&self) -> Budgets {
        Budgets::new(&self.stored.call, self.stored.clone(), self.shadow.clone(), &[])
    }

    /// Keeps the reservations if the call goes ahead, and says whether it was paid for. Otherwise gives them back
    /// before the agent hears of it, so that its next call finds them there.
    pub(crate) async fn settle(self, goes_ahead: bool) -> bool {
        let reserved = std::mem::take(&mut *self.stored.reserved.lock());
        if goes_ahead {
            self.shadow.keep();
            return self.stored.is_prepaid || !reserved.is_empty();
        }
        if !reserved.is_empty() {
            Box::pin(refund(self.stored.store.clone(), reserved)).await;
        }
        false
    }
}

async fn refund(store: Store, pending: Vec<PendingReservation>) {
    match store.refund(pending.iter().map(|taken| taken.reservation.clone()).collect()).await {
        Ok(()) => pending.into_iter().for_each(PendingReservation::refunded),
        Err(error) => tracing::error!("a refused call still counts against its budget: {error}"),
    }
}

impl Counters for StoredReservations {
    fn reserve(&self, plugin: &str, key: &str, charge: Charge) -> BoxFuture<'_, Result<bool, String>> {
        let BudgetKey { plugin, run, name } = BudgetKey::new(&self.call, plugin, key, charge.window);
        let counter = Counter { plugin, run, name };
        Box::pin(async move {
            if self.is_prepaid {
                return Ok(charge.amount <= charge.limit);
            }
            // It would be waiting for itself.
            let has_drawn = self.reserved.lock().iter().any(|taken| taken.counter == counter);
            let deadline = if has_drawn {
                Instant::now()
            } else {
                *self.deadline.get_or_init(|| Instant::now() + REFUND_WAIT)
            };
            let taken = self.pending.reserve(&self.store, counter, charge, deadline).await;
            Ok(taken
                .map_err(|error| error.to_string())?
                .map(|taken| self.reserved.lock().push(taken))
                .is_some())
        })
    }
}

impl Drop for StoredReservations {
    /// Reservations are left only if the call was cancelled while it was being judged.
    fn drop(&mut self) {
        let reserved = std::mem::take(self.reserved.get_mut());
        if !reserved.is_empty()
            && let Ok(executor) = tokio::runtime::Handle::try_current()
        {
            executor.spawn(refund(self.store.clone(), reserved));
        }
    }
}
