//! What the operator can set.

use std::collections::BTreeMap;

use serde::Deserialize;
use wardpost_sdk::{Action, Severity};

/// The plugin's `settings` table.
#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub(crate) curated: bool,
    pub(crate) actions: Actions,
    pub(crate) overrides: BTreeMap<String, Action>,
    pub(crate) suppress: Vec<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { curated: true, actions: Actions::default(), overrides: BTreeMap::new(), suppress: Vec::new() }
    }
}

/// The action for each severity.
#[derive(Clone, Copy, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Actions {
    low: Action,
    medium: Action,
    high: Action,
    critical: Action,
}

impl Default for Actions {
    fn default() -> Self {
        Self { low: Action::Alert, medium: Action::Alert, high: Action::Deny, critical: Action::Deny }
    }
}

impl Actions {
    pub(crate) fn of(self, severity: Severity) -> Action {
        match severity {
            Severity::Low => self.low,
            Severity::Medium => self.medium,
            Severity::High => self.high,
            _ => self.critical,
        }
    }
}
