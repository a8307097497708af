//! The last thing that a watcher saw happen to each file. Unlike a lease, this works for a file of another owner.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use notify::event::{AccessKind, AccessMode, ModifyKind, RenameMode};
use notify::{Event, EventKind};
use parking_lot::Mutex;

use crate::limits::{LONG_QUIET_PERIOD, MAX_FILES};
use crate::stamp::{Stamp, stamp};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum LastEvent {
    /// Its writer has not closed it yet.
    Written,
    Closed,
    /// It was renamed into place, and had this stamp then.
    Renamed(Stamp),
}

/// The latest file system event of each file in the watched folders.
#[derive(Default)]
pub struct Events {
    last: Mutex<HashMap<PathBuf, LastEvent>>,
    /// When each was last written in place, whatever has been renamed over it since.
    writes: Mutex<HashMap<PathBuf, Instant>>,
}

impl Events {
    pub(crate) fn last(&self, path: &Path) -> Option<LastEvent> {
        self.last.lock().get(path).copied()
    }

    /// When the file was last written in place, if its quiet period may not be over.
    pub(crate) fn recent_write(&self, path: &Path) -> Option<Instant> {
        self.writes.lock().get(path).copied().filter(|time| time.elapsed() < LONG_QUIET_PERIOD)
    }

    fn record_write(&self, path: &Path) {
        let mut writes = self.writes.lock();
        if writes.len() >= MAX_FILES {
            writes.retain(|_, time| time.elapsed() < LONG_QUIET_PERIOD);
        }
        if writes.len() < MAX_FILES {
            writes.insert(path.to_owned(), Instant::now());
        }
    }

    /// Forgets which files seem to be open. A write that no close follows, such as `truncate(2)` makes, would otherwise be
    /// waited for without end.
    pub fn forget_writers(&self) {
        self.last.lock().retain(|_, last| *last != LastEvent::Written);
    }

    /// Records one event from the watcher.
    pub(crate) fn record(&self, event: &Event) {
        // Only inotify reports a close, and after an overflow it may have dropped one.
        if !cfg!(target_os = "linux") || event.need_rescan() {
            return self.last.lock().clear();
        }
        let [path] = event.paths.as_slice() else { return };
        let last = match event.kind {
            EventKind::Modify(ModifyKind::Data(_)) => Some(LastEvent::Written),
            EventKind::Access(AccessKind::Close(AccessMode::Write)) => Some(LastEvent::Closed),
            EventKind::Modify(ModifyKind::Name(RenameMode::To)) => Some(LastEvent::Renamed(stamp(path))),
            // A link is created too, and no close follows that.
            EventKind::Create(_) => fs::symlink_metadata(path)
                .is_ok_and(|file| file.is_file() && file.len() == 0)
                .then_some(LastEvent::Written),
            EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_)) => None,
            _ => return,
        };
        if last == Some(LastEvent::Written) {
            self.record_write(path);
        }
        let mut events = self.last.lock();
        if events.len() >= MAX_FILES {
            events.retain(|_, last| *last == LastEvent::Written);
        }
        events.remove(path);
        if events.len() < MAX_FILES {
            events.extend(last.map(|last| (path.clone(), last)));
        }
    }
}
