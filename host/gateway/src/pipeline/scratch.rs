//! Budgets in this process's memory, for judgements that must not touch the real ones.

use std::collections::HashMap;
use std::future::ready;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use wardpost_model::Call;
use wardpost_runtime::{Counters, Window};
use wardpost_store::Counter;

use super::budgets::counter;

/// Some tens of megabytes at most, however many keys a plugin invents.
const COUNTERS: usize = 100_000;

/// A run's counters are forgotten once it has not drawn on them for a day.
const RUN_MEMORY_MILLISECONDS: i64 = 24 * 60 * 60 * 1000;

#[derive(Default)]
pub(crate) struct Scratch(Mutex<HashMap<Counter, Count>>);

struct Count {
    taken: u64,
    /// In milliseconds since 1970.
    ends: i64,
}

/// What one judgement has reserved from a [`Scratch`]. Dropping it refunds all of that.
pub(super) struct ScratchTab {
    scratch: Arc<Scratch>,
    call: Arc<Call>,
    reserved: Mutex<Vec<Counter>>,
}

impl ScratchTab {
    pub(super) fn open(scratch: &Arc<Scratch>, call: &Arc<Call>) -> Arc<Self> {
        Arc::new(Self { scratch: Arc::clone(scratch), call: Arc::clone(call), reserved: Mutex::default() })
    }

    /// The call goes ahead, so nothing is refunded.
    pub(super) fn spend(&self) {
        self.reserved.lock().clear();
    }

    fn take(&self, counter: Counter, limit: u64, window: Window) -> Result<bool, String> {
        // The clock is the call's, which in a replay is long past.
        let (now, mut counts) = (self.call.time.as_millisecond(), self.scratch.0.lock());
        if counts.len() >= COUNTERS && !counts.contains_key(&counter) {
            counts.retain(|_, count| count.ends > now);
            if counts.len() >= COUNTERS {
                return Err(format!("there are already {COUNTERS} counters"));
            }
        }
        let count = counts.entry(counter.clone()).or_insert(Count { taken: 0, ends: now });
        match window {
            Window::Run => count.ends = now + RUN_MEMORY_MILLISECONDS,
            Window::Seconds(seconds) if count.ends <= now => {
                *count = Count { taken: 0, ends: now + i64::from(seconds) * 1000 };
            }
            Window::Seconds(_) => {}
        }
        if count.taken >= limit {
            return Ok(false);
        }
        count.taken += 1;
        self.reserved.lock().push(counter);
        Ok(true)
    }
}

impl Counters for ScratchTab {
    fn reserve(
        &self,
        plugin: &str,
        key: &str,
        limit: u64,
        window: Window,
    ) -> BoxFuture<'_, Result<bool, String>> {
        Box::pin(ready(self.take(counter(&self.call, plugin, key, window), limit, window)))
    }
}

impl Drop for ScratchTab {
    fn drop(&mut self) {
        for counter in self.reserved.get_mut().drain(..) {
            if let Some(count) = self.scratch.0.lock().get_mut(&counter) {
                count.taken = count.taken.saturating_sub(1);
            }
        }
    }
}
