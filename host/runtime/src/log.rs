//! Writes a plugin's lines to the gateway's log, at a limited rate.

use std::cmp::Ordering;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use wardpost_model::cut;

use crate::bindings::log::Level;

/// Enough to debug with, and too little to fill a disk.
const LINES_PER_SECOND: u32 = 50;
const LINE_BYTES: usize = 1024;

/// The rate-limited logger that all of one plugin's instances share.
pub(crate) struct PluginLog {
    /// The plugin's configured name.
    pub(crate) plugin: String,
    /// When the current second began, and the lines written in it.
    window: Mutex<(Instant, u32)>,
}

impl PluginLog {
    pub(crate) fn new(plugin: String) -> Self {
        Self { plugin, window: Mutex::new((Instant::now(), 0)) }
    }

    pub(crate) fn write(&self, level: Level, message: &str) {
        let (name, line) = (&self.plugin, cut(message, LINE_BYTES).escape_debug());
        match (self.count_line().cmp(&LINES_PER_SECOND), level) {
            (Ordering::Greater, _) => {}
            (Ordering::Equal, _) => {
                tracing::warn!("plugin {name} logs {LINES_PER_SECOND} lines a second; dropping the rest");
            }
            (_, Level::Debug) => tracing::debug!("plugin {name}: {line}"),
            (_, Level::Info) => tracing::info!("plugin {name}: {line}"),
            (_, Level::Warn) => tracing::warn!("plugin {name}: {line}"),
            (_, Level::Error) => tracing::error!("plugin {name}: {line}"),
        }
    }

    fn count_line(&self) -> u32 {
        let (since, lines) = &mut *self.window.lock();
        if since.elapsed() > Duration::from_secs(1) {
            (*since, *lines) = (Instant::now(), 0);
        }
        *lines = lines.saturating_add(1);
        *lines
    }
}
