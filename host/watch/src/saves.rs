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
use crate::extent::Extent;
use crate::limits::{LONG_REST, MOST_FILES, REST};
use crate::stamp::{Stamp, stamp_of};
use crate::times::{age, was_overwritten, was_renamed};
#[cfg(target_os = "linux")]
use crate::writers::has_writer;

/// Whether the file at `path` changed so lately that it may have to rest.
pub fn is_recent(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| age(&file) < LONG_REST)
}

/// Whether some process is known to have the file at `path` open for writing.
pub fn is_open_for_writing(path: &Path) -> bool {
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
    /// It has not rested yet.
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

/// What one process has seen of the saves of its files.
#[derive(Default)]
pub struct Saves {
    files: Mutex<HashMap<PathBuf, Observed>>,
    /// Empty unless a watcher feeds it.
    pub events: Events,
}

#[derive(Default)]
struct Observed {
    /// The last version that was found finished, unless the file has been deleted since.
    finished: Option<Version>,
    /// That of the last finished version, deleted or not.
    extent: Option<Extent>,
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

impl Observed {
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
        let extent = Extent::of_file(path, file, metadata.len());

        let mut files = self.files.lock();
        if files.len() >= MOST_FILES && !files.contains_key(path) {
            files.clear();
        }
        let observed = files.entry(path.to_owned()).or_default();
        if is_open == Some(true) {
            observed.first_unfinished.get_or_insert(stamp);
            return Err(Unfinished::Open);
        }
        let last = observed.finished.as_ref();
        let is_known_or_relinked = last.is_some_and(|last| last.stamp == stamp || last.target != target);
        let may_have_lost_contents = observed.extent.is_some_and(|last| extent.is_less_than(last))
            || (last.is_none() && was_overwritten(metadata));
        let rest = if may_have_lost_contents || is_open.is_none() { LONG_REST } else { REST };
        // `sed -i` renames too, and what it makes of half a file is half a file.
        let trusts_rename = !observed.follows_unfinished(stamp, self.events.recent_write(&target));
        let is_finished = is_known_or_relinked
            || age(metadata).max(observed.unchanged_for(stamp)) >= rest
            || (trusts_rename
                && (event == Some(LastEvent::Renamed(stamp)) || was_renamed(&target, metadata)));
        if !is_finished {
            observed.first_unfinished.get_or_insert(stamp);
            return Err(Unfinished::Recent);
        }
        observed.finished = Some(Version { stamp, target, found: Instant::now() });
        (observed.extent, observed.first_unfinished) = (Some(extent), None);
        Ok(())
    }

    /// Learns what the file held before this process started. If it holds less now, it must rest for longer after all.
    pub fn recall(&self, path: &Path, contents: &[u8]) {
        let earlier = Extent::of_contents(path, contents);
        let mut files = self.files.lock();
        let observed = files.entry(path.to_owned()).or_default();
        if observed.extent.is_none_or(|now| now.is_less_than(earlier)) {
            (observed.finished, observed.extent) = (None, Some(earlier));
        }
    }

    /// Checks a file that is missing. Some editors move the old one away before they write the new one.
    pub fn check_missing(&self, path: &Path) -> Result<(), Unfinished> {
        let mut files = self.files.lock();
        let observed = files.get_mut(path).filter(|observed| observed.finished.is_some());
        if observed.is_some_and(|observed| {
            let is_recent = observed.unchanged_for(None) < REST;
            observed.finished.take_if(|_| !is_recent);
            is_recent
        }) {
            return Err(Unfinished::Recent);
        }
        Ok(())
    }
}
