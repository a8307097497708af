//! Notices when what a plan is made from changes.

use std::path::PathBuf;
use std::time::Duration;

use tokio::time::sleep;
use wardpost_model::config::{Config, PluginSource};
use wardpost_watch::{Stamp, stamp};

use crate::config_file::ConfigFile;

/// At once, to a person. Looking, unlike waiting for events, also works on the shared drive of a field office.
const POLL: Duration = Duration::from_millis(150);

/// All that the planner's findings depend on, short of what live sources say.
#[derive(PartialEq)]
pub(super) struct PlannerInputs {
    files: Vec<Stamp>,
    /// The configuration less its allocator, which is the executor's alone.
    settings: toml::Table,
}

impl PlannerInputs {
    pub(super) fn now(mut files: Vec<PathBuf>, config: &ConfigFile) -> Self {
        let config = config.load_if_any().ok().flatten();
        let plugins = config.iter().flat_map(|config| &config.plugins);
        files.extend(plugins.filter_map(|plugin| match &plugin.source {
            PluginSource::File(path) => Some(path.clone()),
            PluginSource::Builtin(_) => None,
        }));
        Self { files: stamps(files), settings: config.as_ref().and_then(settings).unwrap_or_default() }
    }
}

fn settings(config: &Config) -> Option<toml::Table> {
    let mut settings: toml::Table = config.source.text().parse().ok()?;
    settings.entry("crisis").or_insert(toml::Table::new().into()).as_table_mut()?.remove("allocator");
    Some(settings)
}

pub(super) fn stamps(files: impl IntoIterator<Item = PathBuf>) -> Vec<Stamp> {
    files.into_iter().map(|path| stamp(&path)).collect()
}

/// Waits until `look` gives something other than `seen`, and gives it twice, since a save takes several steps.
pub(super) async fn change<T: PartialEq>(seen: &T, look: impl Fn() -> T) -> T {
    let mut last = look();
    loop {
        sleep(POLL).await;
        let next = look();
        if next != *seen && next == last {
            return next;
        }
        last = next;
    }
}
