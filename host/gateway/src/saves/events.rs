//! The last thing that a watcher saw happen to each file. Unlike a lease, this works for a file of another owner.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use notify::event::{AccessKind, AccessMode, ModifyKind, RenameMode};
use notify::{Event, EventKind};
use parking_lot::Mutex;

use super::{MOST_FILES, Stamp, stamp};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LastEvent {
    /// Its writer has not closed it yet.
    Written,
    Closed,
    /// It was renamed into place, and looked so.
    Renamed(Stamp),
}

#[derive(Default)]
pub(crate) struct Events(Mutex<HashMap<PathBuf, LastEvent>>);

impl Events {
    pub(super) fn last(&self, path: &Path) -> Option<LastEvent> {
        self.0.lock().get(path).copied()
    }

    /// A write that no close follows, such as `truncate(2)` makes, would otherwise be waited for without end.
    pub(crate) fn forget_writers(&self) {
        self.0.lock().retain(|_, last| *last != LastEvent::Written);
    }

    pub(crate) fn note(&self, event: &Event) {
        // Only inotify reports a close, and after an overflow it may have dropped one.
        if !cfg!(target_os = "linux") || event.need_rescan() {
            return self.0.lock().clear();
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
        let mut events = self.0.lock();
        if events.len() >= MOST_FILES {
            events.retain(|_, last| *last == LastEvent::Written);
        }
        events.remove(path);
        if events.len() < MOST_FILES {
            events.extend(last.map(|last| (path.clone(), last)));
        }
    }
}
