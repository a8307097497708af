//! Budgets in this process's memory, for judgements that must not touch the real ones.

use std::collections::HashMap;
use std::future::ready;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use wardpost_model::Call;
use wardpost_runtime::{Charge, Counters, Window};

use crate::budgets::key::BudgetKey;

/// Some tens of megabytes at most, however many keys a plugin invents.
const COUNTERS: usize = 100_000;

/// A run's counters are forgotten once it has not drawn on them for a day.
const RUN_MEMORY_MILLISECONDS: i64 = 24 * 60 * 60 * 1000;

/// Budgets that are kept in memory, for dry runs and for plugins in shadow mode.
#[derive(Default)]
pub struct MemoryCounters(Mutex<HashMap<BudgetKey, Count>>);

struct Count {
    taken: u64,
    /// In milliseconds since 1970.
    ends: i64,
}

/// What one evaluation has reserved from a [`MemoryCounters`]. Dropping it refunds all of that.
pub struct MemoryReservations {
    counters: Arc<MemoryCounters>,
    call: Arc<Call>,
    /// Each budget, with the amount taken from it.
    reserved: Mutex<Vec<(BudgetKey, u64)>>,
}

impl MemoryReservations {
    /// Starts with nothing reserved for `call`.
    pub fn open(counters: &Arc<MemoryCounters>, call: &Arc<Call>) -> Arc<Self> {
        Arc::new(Self { counters: Arc::clone(counters), call: Arc::clone(call), reserved: Mutex::default() })
    }

    /// The call goes ahead, so nothing is refunded.
    pub fn keep(&self) {
        self.reserved.lock().clear();
    }

    fn take(&self, counter: BudgetKey, charge: Charge) -> Result<bool, String> {
        // The clock is the call's, which in a replay is long past.
        let (now, mut counts) = (self.call.time.as_millisecond(), self.counters.0.lock());
        if counts.len() >= COUNTERS && !counts.contains_key(&counter) {
            counts.retain(|_, count| count.ends > now);
            if counts.len() >= COUNTERS {
                return Err(format!("there are already {COUNTERS} counters"));
            }
        }
        let count = counts.entry(counter.clone()).or_insert(Count { taken: 0, ends: now });
        match charge.window {
            Window::Run => count.ends = now + RUN_MEMORY_MILLISECONDS,
            Window::Seconds(seconds) if count.ends <= now => {
                *count = Count { taken: 0, ends: now + i64::from(seconds) * 1000 };
            }
            Window::Seconds(_) => {}
        }
        let Some(total) = charge.added_to(count.taken) else { return Ok(false) };
        count.taken = total;
        self.reserved.lock().push((counter, charge.amount));
        Ok(true)
    }
}

impl Counters for MemoryReservations {
    fn reserve(&self, plugin: &str, key: &str, charge: Charge) -> BoxFuture<'_, Result<bool, String>> {
        Box::pin(ready(self.take(BudgetKey::new(&self.call, plugin, key, charge.window), charge)))
    }
}

impl Drop for MemoryReservations {
    fn drop(&mut self) {
        for (counter, amount) in self.reserved.get_mut().drain(..) {
            if let Some(count) = self.counters.0.lock().get_mut(&counter) {
                count.taken = count.taken.saturating_sub(amount);
            }
        }
    }
}
