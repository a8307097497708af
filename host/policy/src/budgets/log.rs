//! Notes how each reservation was answered, so that a replay can answer it alike whatever the order of the records.

use std::future::ready;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use serde_json::{Value, json};
use wardpost_model::{BudgetTrace, Call, cut, sha256_hex};
use wardpost_runtime::{Charge, Counters};

use crate::budgets::key::BudgetKey;

/// 64 bits tell a log's budgets apart.
const ID_DIGITS: usize = 16;

/// Wraps the counters of one evaluation, and notes each reservation with its answer.
pub(crate) struct BudgetLog {
    counters: Arc<dyn Counters>,
    call: Arc<Call>,
    /// Answers to give in place of the counters' own.
    recorded: Vec<BudgetTrace>,
    asked: Mutex<Vec<BudgetTrace>>,
}

impl BudgetLog {
    pub(crate) fn new(counters: Arc<dyn Counters>, call: &Arc<Call>, recorded: &[BudgetTrace]) -> Arc<Self> {
        Arc::new(Self {
            counters,
            call: Arc::clone(call),
            recorded: recorded.to_vec(),
            asked: Mutex::default(),
        })
    }

    /// What was asked since this was last called.
    pub(crate) fn take(&self) -> Vec<BudgetTrace> {
        std::mem::take(&mut *self.asked.lock())
    }
}

impl Counters for BudgetLog {
    fn reserve(&self, plugin: &str, key: &str, charge: Charge) -> BoxFuture<'_, Result<bool, String>> {
        // A hash, because a plugin may make its keys from arguments.
        let Charge { amount, limit, window } = charge;
        let run = BudgetKey::new(&self.call, plugin, key, window).run;
        let mut parts = vec![json!(plugin), json!(key), json!(run), json!(limit), json!(window.seconds())];
        parts.extend((amount != 1).then(|| json!(amount)));
        let hash = sha256_hex(Value::from(parts).to_string());
        let id = cut(&hash, ID_DIGITS).to_owned();
        let earlier = self.asked.lock().iter().filter(|trace| trace.id == id).count();
        // A recorded grant is still counted, for the calls that the record has no answer to.
        let answer = match self.recorded.iter().filter(|trace| trace.id == id).nth(earlier) {
            Some(BudgetTrace { granted: true, .. }) => {
                self.counters.reserve(plugin, key, Charge { limit: u64::MAX, ..charge })
            }
            Some(_) => Box::pin(ready(Ok(false))),
            None => self.counters.reserve(plugin, key, charge),
        };
        Box::pin(async move {
            let granted = answer.await?;
            self.asked.lock().push(BudgetTrace { id, granted });
            Ok(granted)
        })
    }
}
