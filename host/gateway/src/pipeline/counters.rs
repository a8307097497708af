//! Budgets that plugins reserve from, and their refund when a call does not go ahead.

use std::collections::HashMap;
use std::future::ready;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use jiff::Timestamp;
use parking_lot::Mutex;
use wardpost_model::Call;
use wardpost_model::config::Mode;
use wardpost_runtime::{Counters, Window};

/// Some tens of megabytes at most, however many keys a plugin invents.
const COUNTERS: usize = 100_000;

/// A run's counters are forgotten once it has not drawn on them for this long.
const RUN_MEMORY_MILLISECONDS: i64 = 24 * 60 * 60 * 1000;

/// Counters in this process's memory.
#[derive(Default)]
pub(crate) struct Scratch(Mutex<HashMap<Key, Counter>>);

/// Plugin, run (empty for a window of time) and the plugin's own key.
type Key = (String, String, String);

struct Counter {
    taken: u64,
    /// In milliseconds since 1970.
    ends: i64,
}

/// What one judgement has reserved. Dropping it refunds all of that.
struct Tab {
    counters: Arc<Scratch>,
    run: String,
    /// The time of the call, which in a replay is long past.
    time: Timestamp,
    reserved: Mutex<Vec<Key>>,
}

impl Tab {
    fn take(&self, key: Key, limit: u64, window: Window) -> Result<bool, String> {
        let (now, mut counters) = (self.time.as_millisecond(), self.counters.0.lock());
        if counters.len() >= COUNTERS && !counters.contains_key(&key) {
            counters.retain(|_, counter| counter.ends > now);
            if counters.len() >= COUNTERS {
                return Err(format!("there are already {COUNTERS} counters"));
            }
        }
        let counter = counters.entry(key.clone()).or_insert(Counter { taken: 0, ends: now });
        match window {
            Window::Run => counter.ends = now + RUN_MEMORY_MILLISECONDS,
            Window::Seconds(seconds) if counter.ends <= now => {
                *counter = Counter { taken: 0, ends: now + i64::from(seconds) * 1000 };
            }
            Window::Seconds(_) => {}
        }
        if counter.taken >= limit {
            return Ok(false);
        }
        counter.taken += 1;
        self.reserved.lock().push(key);
        Ok(true)
    }
}

impl Counters for Tab {
    fn reserve(
        &self,
        plugin: &str,
        key: &str,
        limit: u64,
        window: Window,
    ) -> BoxFuture<'_, Result<bool, String>> {
        let run = if window == Window::Run { self.run.clone() } else { String::new() };
        Box::pin(ready(self.take((plugin.into(), run, key.into()), limit, window)))
    }
}

impl Drop for Tab {
    fn drop(&mut self) {
        for key in self.reserved.get_mut().drain(..) {
            if let Some(counter) = self.counters.0.lock().get_mut(&key) {
                counter.taken = counter.taken.saturating_sub(1);
            }
        }
    }
}

/// One judgement's reservations: those of enforcing plugins, and apart from them those of shadow plugins.
pub(super) struct Tabs {
    enforcing: Arc<Tab>,
    shadow: Arc<Tab>,
}

impl Tabs {
    pub(super) fn open(enforcing: &Arc<Scratch>, shadow: &Arc<Scratch>, call: &Call) -> Self {
        let tab = |counters: &Arc<Scratch>| {
            Arc::new(Tab {
                counters: Arc::clone(counters),
                run: call.run.id.clone(),
                time: call.time,
                reserved: Mutex::default(),
            })
        };
        Self { enforcing: tab(enforcing), shadow: tab(shadow) }
    }

    pub(super) fn of(&self, mode: Mode) -> Arc<dyn Counters> {
        match mode {
            Mode::Enforce => self.enforcing.clone(),
            Mode::Shadow => self.shadow.clone(),
        }
    }

    /// The call goes ahead, so nothing is refunded.
    pub(super) fn spend(self) {
        self.enforcing.reserved.lock().clear();
        self.shadow.reserved.lock().clear();
    }
}
