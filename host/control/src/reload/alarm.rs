//! Wakes the reload task when a file may have changed.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::Notify;
use tokio::time::sleep;
use wardpost_store::Changes;
use wardpost_watch::Saves;

/// How soon a rollback is noticed, and a change that raises no event, as on network file systems.
const POLL: Duration = Duration::from_millis(500);

/// The least time between two looks.
const BREATH: Duration = Duration::from_millis(10);

/// Everything that prompts a look at the files.
pub(crate) struct Alarm {
    watcher: Option<RecommendedWatcher>,
    watched: BTreeSet<PathBuf>,
    event: Arc<Notify>,
    hang_up: Option<Signal>,
    rollbacks: Changes,
}

impl Alarm {
    pub(crate) fn new(rollbacks: Changes, saves: Arc<Saves>) -> Self {
        let event = Arc::new(Notify::new());
        let ring = Arc::clone(&event);
        let hear = move |event: notify::Result<notify::Event>| {
            event.iter().for_each(|event| saves.events.note(event));
            ring.notify_one();
        };
        let changes_and_closes = EventKindMask::CORE | EventKindMask::ACCESS_CLOSE;
        let watcher = RecommendedWatcher::new(hear, Config::default().with_event_kinds(changes_and_closes))
            .inspect_err(|error| {
                tracing::warn!("changed files will be noticed only every {POLL:?}: {error}")
            });
        Self {
            watcher: watcher.ok(),
            watched: BTreeSet::new(),
            event,
            hang_up: signal(SignalKind::hangup()).ok(),
            rollbacks,
        }
    }

    /// Folders are watched and not files, because a save by rename or a swapped link replaces the file.
    pub(crate) fn watch(&mut self, folders: BTreeSet<PathBuf>) {
        let Some(watcher) = &mut self.watcher else { return };
        for folder in self.watched.difference(&folders) {
            let _ = watcher.unwatch(folder);
        }
        // A folder that cannot be watched, or is not there yet, is left to the poll.
        self.watched = folders;
        self.watched.retain(|folder| watcher.watch(folder, RecursiveMode::NonRecursive).is_ok());
    }

    /// Waits, and says whether it was SIGHUP, which asks for a reload even if no file looks changed.
    pub(crate) async fn rings(&mut self) -> bool {
        tokio::select! {
            Some(()) = async { self.hang_up.as_mut()?.recv().await } => true,
            // A busy neighbour such as a log file must not keep this task spinning.
            () = async { self.event.notified().await; sleep(BREATH).await } => false,
            () = self.rollbacks.wait(POLL) => false,
        }
    }
}
