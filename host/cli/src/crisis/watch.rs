//! The inputs of the planner, which decide whether `crisis plan --watch` must verify again.

use std::path::PathBuf;

use wardpost_model::config::{Config, PluginSource};
use wardpost_watch::Snapshot;

use crate::config_file::ConfigFile;

/// The state of all that the planner's findings depend on, apart from live sources.
#[derive(PartialEq)]
pub(super) struct PlannerInputs {
    files: Snapshot,
    /// The configuration without its allocator, which only the executor uses.
    settings: toml::Table,
}

impl PlannerInputs {
    pub(super) fn now(files: Vec<PathBuf>, config: &ConfigFile) -> Self {
        let settings = config.load_if_any().ok().flatten().as_ref().and_then(settings).unwrap_or_default();
        Self { files: Snapshot::of(files), settings }
    }
}

/// The components that the configuration loads from files.
pub(super) fn plugin_files(config: &ConfigFile) -> Vec<PathBuf> {
    let plugins = config.load_if_any().ok().flatten().into_iter().flat_map(|config| config.plugins);
    let files = plugins.filter_map(|plugin| match plugin.source {
        PluginSource::File(path) => Some(path),
        PluginSource::Builtin(_) => None,
    });
    files.collect()
}

fn settings(config: &Config) -> Option<toml::Table> {
    let mut settings: toml::Table = config.source.text().parse().ok()?;
    settings.entry("crisis").or_insert(toml::Table::new().into()).as_table_mut()?.remove("allocator");
    Some(settings)
}
