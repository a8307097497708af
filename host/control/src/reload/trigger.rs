//! Wakes the reload task on a file event, SIGHUP or a change in the store.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use tokio::signal::unix::{Signal, SignalKind, signal};
use wardpost_store::ChangeListener;
use wardpost_watch::{FileWatcher, POLL_INTERVAL, Saves};

/// The sources of events that make the reload task check its files and the store's rollbacks.
pub(crate) struct ReloadTrigger {
    files: FileWatcher,
    hang_up: Option<Signal>,
    rollbacks: ChangeListener,
}

impl ReloadTrigger {
    pub(crate) fn new(rollbacks: ChangeListener, saves: Arc<Saves>) -> Self {
        Self { files: FileWatcher::new(saves), hang_up: signal(SignalKind::hangup()).ok(), rollbacks }
    }

    /// Replaces the set of watched folders.
    pub(crate) fn watch(&mut self, folders: BTreeSet<PathBuf>) {
        self.files.watch(folders);
    }

    /// Waits for an event or the next poll. Returns true for SIGHUP, which asks for a reload even if no file has changed.
    pub(crate) async fn wait(&mut self) -> bool {
        tokio::select! {
            Some(()) = async { self.hang_up.as_mut()?.recv().await } => true,
            () = self.files.event() => false,
            () = self.rollbacks.wait(POLL_INTERVAL) => false,
        }
    }
}
