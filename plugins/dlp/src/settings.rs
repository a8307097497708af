//! The settings as the operator writes them.

use std::collections::BTreeMap;

use serde::Deserialize;
use wardpost_sdk::Remedy;

/// The plugin's `settings` table.
#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub(crate) arguments: Remedy,
    pub(crate) results: Remedy,
    pub(crate) enable: Vec<String>,
    pub(crate) disable: Vec<String>,
    pub(crate) patterns: BTreeMap<String, String>,
    pub(crate) exception: Vec<ExceptionSettings>,
    pub(crate) destinations: Vec<DestinationSettings>,
}

impl Default for Settings {
    fn default() -> Self {
        let (enable, disable, patterns, exception, destinations) = Default::default();
        // Rewriting arguments would make a tool do something that nobody asked for.
        Self {
            arguments: Remedy::Deny,
            results: Remedy::Redact,
            enable,
            disable,
            patterns,
            exception,
            destinations,
        }
    }
}

/// One `exception` table.
#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "an exception: a table with `tools`")]
pub(crate) struct ExceptionSettings {
    pub(crate) tools: Vec<String>,
    pub(crate) agents: Option<Vec<String>>,
    pub(crate) rules: Option<Vec<String>>,
}

/// One `destinations` table.
#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a table with `allow`")]
pub(crate) struct DestinationSettings {
    pub(crate) allow: Vec<String>,
    pub(crate) tools: Option<Vec<String>>,
    pub(crate) agents: Option<Vec<String>>,
    pub(crate) args: Option<Vec<String>>,
}
