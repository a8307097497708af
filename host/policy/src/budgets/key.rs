//! The identity of a budget.

use std::hash::Hash;

use wardpost_model::Call;
use wardpost_runtime::Window;

/// Names one budget, whether it is kept in the store or in memory.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct BudgetKey {
    /// The configured name of the plugin that keeps it.
    pub plugin: String,
    /// The run that it belongs to; empty if it lasts for a window of time.
    pub run: String,
    /// The plugin's own name for it.
    pub name: String,
}

impl BudgetKey {
    /// The budget that `plugin` means by `name` and `window` while it judges `call`.
    pub fn new(call: &Call, plugin: &str, name: &str, window: Window) -> Self {
        let run = if window == Window::Run { call.run.id.clone() } else { String::new() };
        Self { plugin: plugin.into(), run, name: name.into() }
    }
}
