//! Tells a finished save from one that is under way. Half of a policy can be valid and lack its last guard.
//!
//! A file is unfinished while a process has it open for writing, and for a while after it was written in place, since
//! a script may close it and append to it again.

use std::collections::HashMap;
use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::events::{Events, LastEvent};
use crate::limits::{LONG_QUIET_PERIOD, MAX_FILES, QUIET_PERIOD};
use crate::size::ContentSize;
use crate::stamp::{Stamp, stamp_of};
use crate::times::{age, was_overwritten, was_renamed};
#[cfg(target_os = "linux")]
use crate::writers::has_writer;

/// Whether the file at `path` changed so lately that its quiet period may not be over.
pub fn is_recent(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| age(&file) < LONG_QUIET_PERIOD)
}

/// Whether some process is known to have the file at `path` open for writing.
pub(crate) fn is_open_for_writing(path: &Path) -> bool {
    path.is_file() && File::open(path).is_ok_and(|file| has_writer(path, &file) == Some(true))
}

#[cfg(not(target_os = "linux"))]
fn has_writer(_: &Path, _: &File) -> Option<bool> {
    None
}

/// Why a file must not be used yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unfinished {
    /// A writer may go on at any time.
    #[error("it is open for writing")]
    Open,
    /// Its quiet period is not over.
    #[error("it is still being changed")]
    Recent,
}

impl From<Unfinished> for io::Error {
    fn from(unfinished: Unfinished) -> Self {
        Self::other(unfinished)
    }
}

impl Unfinished {
    /// The cause that `error` was made from, if it was.
    pub fn behind(error: &io::Error) -> Option<Self> {
        error.get_ref()?.downcast_ref().copied()
    }
}

/// Tracks the versions of files that one process has seen, to decide whether a save is finished.
#[derive(Default)]
pub struct Saves {
    files: Mutex<HashMap<PathBuf, FileHistory>>,
    /// The events of a [`FileWatcher`](crate::FileWatcher), if one is running.
    pub events: Events,
}

#[derive(Default)]
struct FileHistory {
    /// The last version that was found finished, unless the file has been deleted since.
    finished: Option<Version>,
    /// The size of the last finished version, deleted or not.
    size: Option<ContentSize>,
    /// The first version since then that was found unfinished.
    first_unfinished: Option<Stamp>,
    /// When the file was first seen as it is now.
    since: Option<(Stamp, Instant)>,
}

struct Version {
    stamp: Stamp,
    /// Where its links led.
    target: PathBuf,
    found: Instant,
}

impl FileHistory {
    fn unchanged_for(&mut self, stamp: Stamp) -> Duration {
        self.since.take_if(|(seen, _)| *seen != stamp);
        self.since.get_or_insert_with(|| (stamp, Instant::now())).1.elapsed()
    }

    /// Whether the version `stamp` came in the middle of a save. `written` is the last write in place that was heard of.
    fn follows_unfinished(&self, stamp: Stamp, written: Option<Instant>) -> bool {
        self.first_unfinished.is_some_and(|first| first != stamp)
            || written.is_some_and(|written| self.finished.as_ref().is_none_or(|last| last.found < written))
    }
}

impl Saves {
    /// Checks the file at `path`, which is open for reading as `file`.
    pub fn check(&self, path: &Path, file: &File, metadata: &Metadata) -> Result<(), Unfinished> {
        let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let (stamp, event) = (stamp_of(metadata), self.events.last(&target));
        let is_open = has_writer(&target, file).or(match event {
            Some(LastEvent::Written) => Some(true),
            Some(LastEvent::Closed) => Some(false),
            Some(LastEvent::Renamed(_)) | None => None,
        });
        let size = ContentSize::of_file(path, file, metadata.len());

        let mut files = self.files.lock();
        if files.len() >= MAX_FILES && !files.contains_key(path) {
            files.clear();
        }
        let history = files.entry(path.to_owned()).or_default();
        if is_open == Some(true) {
            history.first_unfinished.get_or_insert(stamp);
            return Err(Unfinished::Open);
        }
        let last = history.finished.as_ref();
        let is_known_or_relinked = last.is_some_and(|last| last.stamp == stamp || last.target != target);
        let may_have_lost_contents = history.size.is_some_and(|last| size.is_less_than(last))
            || (last.is_none() && was_overwritten(metadata));
        let quiet_period =
            if may_have_lost_contents || is_open.is_none() { LONG_QUIET_PERIOD } else { QUIET_PERIOD };
        // `sed -i` renames too, and what it makes of half a file is half a file.
        let trusts_rename = !history.follows_unfinished(stamp, self.events.recent_write(&target));
        let is_finished = is_known_or_relinked
            || age(metadata).max(history.unchanged_for(stamp)) >= quiet_period
            || (trusts_rename
                && (event == Some(LastEvent::Renamed(stamp)) || was_renamed(&target, metadata)));
        if !is_finished {
            history.first_unfinished.get_or_insert(stamp);
            return Err(Unfinished::Recent);
        }
        history.finished = Some(Version { stamp, target, found: Instant::now() });
        (history.size, history.first_unfinished) = (Some(size), None);
        Ok(())
    }

    /// Learns what the file held before this process started. If it holds less now, it gets the long quiet period.
    pub fn recall(&self, path: &Path, contents: &[u8]) {
        let earlier = ContentSize::of_contents(path, contents);
        let mut files = self.files.lock();
        let history = files.entry(path.to_owned()).or_default();
        if history.size.is_none_or(|now| now.is_less_than(earlier)) {
            (history.finished, history.size) = (None, Some(earlier));
        }
    }

    /// Checks a file that is missing. Some editors move the old one away before they write the new one.
    pub fn check_missing(&self, path: &Path) -> Result<(), Unfinished> {
        let mut files = self.files.lock();
        let history = files.get_mut(path).filter(|history| history.finished.is_some());
        if history.is_some_and(|history| {
            let is_recent = history.unchanged_for(None) < QUIET_PERIOD;
            history.finished.take_if(|_| !is_recent);
            is_recent
        }) {
            return Err(Unfinished::Recent);
        }
        Ok(())
    }
}
