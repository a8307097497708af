//! The budgets in the store that plugins reserve from, and their refund when a call does not go ahead.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use tokio::time::Instant;
use wardpost_model::Call;
use wardpost_runtime::{Counters, Window};
use wardpost_store::{Counter, Store};

use super::budget_log::BudgetLog;
use super::scratch::ScratchTab;
use super::unsettled::{Claim, Unsettled};
use crate::Gateway;

/// How long one judgement waits for other calls to give a spent budget back. They take milliseconds, and a plugin
/// fails once it has waited for two seconds.
const REFUND_WAIT: Duration = Duration::from_millis(750);

pub(super) fn counter(call: &Call, plugin: &str, key: &str, window: Window) -> Counter {
    let run = if window == Window::Run { call.run.id.clone() } else { String::new() };
    Counter { plugin: plugin.into(), run, name: key.into() }
}

/// Where one judgement's plugins reserve: the enforcing ones, and apart from them those in shadow mode.
pub(super) struct Tabs {
    pub(super) enforcing: Arc<BudgetLog>,
    pub(super) shadow: Arc<dyn Counters>,
}

/// What one live judgement has reserved.
pub(super) struct Bill {
    stored: Arc<StoredTab>,
    shadow: Arc<ScratchTab>,
}

struct StoredTab {
    store: Store,
    call: Arc<Call>,
    /// This is the retry of a call that has spent its budgets already.
    prepaid: bool,
    unsettled: Arc<Unsettled>,
    /// When it stops waiting for refunds.
    deadline: OnceLock<Instant>,
    reserved: Mutex<Vec<Claim>>,
}

impl Bill {
    pub(super) fn open(gateway: &Gateway, call: &Arc<Call>, prepaid: bool) -> Self {
        let stored = Arc::new(StoredTab {
            store: gateway.shared.store.clone(),
            call: Arc::clone(call),
            prepaid,
            unsettled: Arc::clone(&gateway.shared.unsettled),
            deadline: OnceLock::new(),
            reserved: Mutex::default(),
        });
        Self { stored, shadow: ScratchTab::open(&gateway.shared.shadow_counters, call) }
    }

    pub(super) fn tabs(&self) -> Tabs {
        Tabs {
            enforcing: BudgetLog::new(self.stored.clone(), &self.stored.call, &[]),
            shadow: self.shadow.clone(),
        }
    }

    /// Keeps the reservations if the call goes ahead, and says whether it was paid for. Otherwise gives them back
    /// before the agent hears of it, so that its next call finds them there.
    pub(super) async fn settle(self, goes_ahead: bool) -> bool {
        let reserved = std::mem::take(&mut *self.stored.reserved.lock());
        if goes_ahead {
            self.shadow.spend();
            return self.stored.prepaid || !reserved.is_empty();
        }
        if !reserved.is_empty() {
            Box::pin(refund(self.stored.store.clone(), reserved)).await;
        }
        false
    }
}

async fn refund(store: Store, claims: Vec<Claim>) {
    match store.refund(claims.iter().map(|claim| claim.reservation.clone()).collect()).await {
        Ok(()) => claims.into_iter().for_each(Claim::refunded),
        Err(error) => tracing::error!("a refused call still counts against its budget: {error}"),
    }
}

impl Counters for StoredTab {
    fn reserve(
        &self,
        plugin: &str,
        key: &str,
        limit: u64,
        window: Window,
    ) -> BoxFuture<'_, Result<bool, String>> {
        let counter = counter(&self.call, plugin, key, window);
        Box::pin(async move {
            if self.prepaid {
                return Ok(limit > 0);
            }
            // It would be waiting for itself.
            let has_drawn = self.reserved.lock().iter().any(|claim| claim.counter == counter);
            let deadline = if has_drawn {
                Instant::now()
            } else {
                *self.deadline.get_or_init(|| Instant::now() + REFUND_WAIT)
            };
            let claim =
                self.unsettled.reserve(&self.store, counter, (limit, window.seconds()), deadline).await;
            Ok(claim
                .map_err(|error| error.to_string())?
                .map(|claim| self.reserved.lock().push(claim))
                .is_some())
        })
    }
}

impl Drop for StoredTab {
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
