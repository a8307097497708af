//! Waits for files to change, by file system events with polling as a fallback.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

use crate::saves::{Saves, is_open_for_writing};
use crate::snapshot::Snapshot;

/// How soon a change that raises no event is noticed, as on a network file system.
pub const POLL_INTERVAL: Duration = Duration::from_millis(500);

/// The least time between two wake-ups, so that a busy neighbour such as a log file cannot keep a task spinning.
const THROTTLE: Duration = Duration::from_millis(10);

/// How long files must stay the same before a change is reported. An editor saves in several steps, and a formatter may
/// follow it.
const DEBOUNCE: Duration = Duration::from_millis(150);

/// Watches folders for changes to their files.
///
/// It watches folders and not files, because a save by rename or a swapped link replaces the file. An event only prompts
/// a check: the files' stamps decide whether anything has changed.
pub struct FileWatcher {
    /// None if the system would not provide one, which leaves polling.
    backend: Option<RecommendedWatcher>,
    folders: BTreeSet<PathBuf>,
    event: Arc<Notify>,
}

impl FileWatcher {
    /// Creates a watcher with no folders. It passes every event on to `saves`.
    pub fn new(saves: Arc<Saves>) -> Self {
        let event = Arc::new(Notify::new());
        let waker = Arc::clone(&event);
        let handler = move |event: notify::Result<notify::Event>| {
            event.iter().for_each(|event| saves.events.record(event));
            waker.notify_one();
        };
        let config = Config::default().with_event_kinds(EventKindMask::CORE | EventKindMask::ACCESS_CLOSE);
        let backend = RecommendedWatcher::new(handler, config).inspect_err(|error| {
            tracing::warn!("changed files will be noticed only every {POLL_INTERVAL:?}: {error}");
        });
        Self { backend: backend.ok(), folders: BTreeSet::new(), event }
    }

    /// Replaces the set of watched folders. One that cannot be watched, or is not there yet, is left to polling.
    pub fn watch(&mut self, folders: BTreeSet<PathBuf>) {
        let Some(backend) = &mut self.backend else { return };
        for folder in self.folders.difference(&folders) {
            let _ = backend.unwatch(folder);
        }
        self.folders = folders;
        self.folders.retain(|folder| backend.watch(folder, RecursiveMode::NonRecursive).is_ok());
    }

    /// Waits for the next event in a watched folder. The caller also checks its files every [`POLL_INTERVAL`].
    pub async fn event(&self) {
        self.event.notified().await;
        sleep(THROTTLE).await;
    }

    /// Waits until `scan` gives a snapshot that differs from `seen` and has stopped changing, and returns it.
    pub async fn changed(&mut self, seen: &Snapshot, scan: impl Fn() -> Snapshot) -> Snapshot {
        self.watch(seen.folders());
        let mut last = scan();
        loop {
            if last == *seen {
                let _ = timeout(POLL_INTERVAL, self.event()).await;
                last = scan();
            }
            sleep(DEBOUNCE).await;
            let next = scan();
            if next != *seen && next == last {
                return next;
            }
            last = next;
        }
    }

    /// Like [`Self::changed`], but also waits until no changed file is open for writing.
    pub async fn saved(&mut self, seen: &Snapshot, scan: impl Fn() -> Snapshot) -> Snapshot {
        loop {
            let next = self.changed(seen, &scan).await;
            if !next.changed_since(seen).any(is_open_for_writing) {
                return next;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[tokio::test]
    async fn a_change_before_or_during_the_wait_is_reported() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("later/file");
        let scan = || Snapshot::of([file.clone()]);
        let (mut watcher, absent) = (FileWatcher::new(Arc::default()), scan());

        // The folder is missing when the wait starts, so only polling can find this change.
        let create = async {
            fs::create_dir(folder.path().join("later")).unwrap();
            fs::write(&file, "one").unwrap();
        };
        let (created, ()) = tokio::join!(biased; watcher.changed(&absent, scan), create);
        assert_eq!(created, scan());
        assert_ne!(created, absent);

        fs::write(&file, "one and two").unwrap();
        assert_eq!(watcher.saved(&created, scan).await, scan());
    }
}
