//! The budgets that one evaluation may draw on.

use std::sync::Arc;

use wardpost_model::{BudgetTrace, Call};
use wardpost_runtime::Counters;

use crate::budgets::log::BudgetLog;

/// Where the plugins of one evaluation reserve from. Those in shadow mode have counters of their own.
pub struct Budgets {
    pub(crate) enforcing: Arc<BudgetLog>,
    pub(crate) shadow: Arc<dyn Counters>,
}

impl Budgets {
    /// The budgets for `call`. A reservation that is among the `recorded` ones is answered as it was then.
    pub fn new(
        call: &Arc<Call>,
        enforcing: Arc<dyn Counters>,
        shadow: Arc<dyn Counters>,
        recorded: &[BudgetTrace],
    ) -> Self {
        Self { enforcing: BudgetLog::new(enforcing, call, recorded), shadow }
    }
}
