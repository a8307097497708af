//! Budgets that answer as the store's would, and take nothing from them.

use std::collections::HashMap;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use wardpost_model::Call;
use wardpost_policy::BudgetKey;
use wardpost_runtime::{Charge, Counters};
use wardpost_store::{Counter, Store};

/// A budget that has too little left for a call.
#[derive(Clone)]
pub struct Shortfall {
    /// The budget.
    pub key: BudgetKey,
    /// Its limit.
    pub limit: u64,
    /// What the call asks of it.
    pub amount: u64,
    /// The limit that the call would fit in.
    pub needed: u64,
}

pub(super) struct ReadOnlyCounters {
    store: Option<Store>,
    call: Arc<Call>,
    /// What this evaluation would have taken so far.
    reserved: Mutex<HashMap<BudgetKey, u64>>,
    pub(super) shortfalls: Mutex<Vec<Shortfall>>,
}

impl ReadOnlyCounters {
    pub(super) fn new(store: Option<Store>, call: &Arc<Call>) -> Arc<Self> {
        Arc::new(Self {
            store,
            call: Arc::clone(call),
            reserved: Mutex::default(),
            shortfalls: Mutex::default(),
        })
    }
}

impl Counters for ReadOnlyCounters {
    fn reserve(&self, plugin: &str, key: &str, charge: Charge) -> BoxFuture<'_, Result<bool, String>> {
        let key = BudgetKey::new(&self.call, plugin, key, charge.window);
        Box::pin(async move {
            let BudgetKey { plugin, run, name } = key.clone();
            let stored = match &self.store {
                Some(store) => {
                    store.taken(Counter { plugin, run, name }).await.map_err(|error| error.to_string())?
                }
                None => 0,
            };
            let mut reserved = self.reserved.lock();
            let own = reserved.entry(key.clone()).or_default();
            let taken = stored.saturating_add(*own);
            if charge.added_to(taken).is_none() {
                let needed = taken.saturating_add(charge.amount);
                self.shortfalls.lock().push(Shortfall {
                    key,
                    limit: charge.limit,
                    amount: charge.amount,
                    needed,
                });
                return Ok(false);
            }
            *own += charge.amount;
            Ok(true)
        })
    }
}
