//! Tells a finished save from one that is under way. Half of a policy can be valid and lack its last guard.
//!
//! A file is unfinished while a process has it open for writing, and for a while after it was written in place, since
//! a script may close it and append to it again.

mod events;
#[cfg(target_os = "linux")]
mod writers;

use std::collections::HashMap;
use std::fs::{self, File, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;

use events::{Events, LastEvent};
#[cfg(target_os = "linux")]
use writers::has_writer;

/// How long a file that was written in place must rest. Enough for a shell to start the command that appends to it.
const REST: Duration = Duration::from_millis(500);

/// The same if there is reason to doubt: it has lost contents, or nothing can tell whether it is still open.
const LONG_REST: Duration = Duration::from_secs(2);

/// Two file times of one operation differ by no more than the slowest tick of the kernel's clock.
const CLOCK_TICK: Duration = Duration::from_millis(10);

/// Far more files than a configuration names. Forgetting them only makes a change rest for longer.
const MOST_FILES: usize = 1024;

/// Inode, size and time of last change, or nothing for a missing file. A cheap sign that contents may differ.
pub type Stamp = Option<(u64, u64, i64, i64)>;

/// That of the file at `path` now.
pub fn stamp(path: &Path) -> Stamp {
    fs::metadata(path).ok().as_ref().and_then(stamp_of)
}

pub(crate) fn stamp_of(file: &Metadata) -> Stamp {
    Some((file.ino(), file.size(), file.ctime(), file.ctime_nsec()))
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
    pub(crate) fn behind(error: &io::Error) -> Option<Self> {
        error.get_ref()?.downcast_ref().copied()
    }
}

/// What one process has seen of the saves of its files.
#[derive(Default)]
pub(crate) struct Saves {
    files: Mutex<HashMap<PathBuf, Observed>>,
    /// Empty unless a watcher feeds it.
    pub(crate) events: Events,
}

#[derive(Default)]
struct Observed {
    /// The last version that was found finished, unless the file has been deleted since.
    finished: Option<Version>,
    /// When the file was first seen as it is now.
    since: Option<(Stamp, Instant)>,
}

struct Version {
    stamp: Stamp,
    size: u64,
    /// Where its links led.
    target: PathBuf,
}

impl Observed {
    fn unchanged_for(&mut self, stamp: Stamp) -> Duration {
        self.since.take_if(|(seen, _)| *seen != stamp);
        self.since.get_or_insert_with(|| (stamp, Instant::now())).1.elapsed()
    }
}

impl Saves {
    /// Checks the file at `path`, which is open for reading as `file`.
    pub(crate) fn check(&self, path: &Path, file: &File, metadata: &Metadata) -> Result<(), Unfinished> {
        let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let (stamp, event) = (stamp_of(metadata), self.events.last(&target));
        let is_open = has_writer(&target, file).or(match event {
            Some(LastEvent::Written) => Some(true),
            Some(LastEvent::Closed) => Some(false),
            Some(LastEvent::Renamed(_)) | None => None,
        });
        if is_open == Some(true) {
            return Err(Unfinished::Open);
        }

        let mut files = self.files.lock();
        if files.len() >= MOST_FILES && !files.contains_key(path) {
            files.clear();
        }
        let observed = files.entry(path.to_owned()).or_default();
        let (is_known_or_relinked, has_lost_contents) = match &observed.finished {
            Some(last) => (last.stamp == stamp || last.target != target, metadata.len() < last.size),
            None => (false, was_overwritten(metadata)),
        };
        let rest = if has_lost_contents || is_open.is_none() { LONG_REST } else { REST };
        // The file's own time may be in the future, as when another machine's clock has set it.
        let age = metadata.modified().ok().and_then(|time| time.elapsed().ok()).unwrap_or_default();
        let is_finished = is_known_or_relinked
            || event == Some(LastEvent::Renamed(stamp))
            || age.max(observed.unchanged_for(stamp)) >= rest
            || was_renamed(&target, metadata);
        if !is_finished {
            return Err(Unfinished::Recent);
        }
        observed.finished = Some(Version { stamp, size: metadata.len(), target });
        Ok(())
    }

    /// Checks a file that is missing. Some editors move the old one away before they write the new one.
    pub(crate) fn check_missing(&self, path: &Path) -> Result<(), Unfinished> {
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

/// Whether the file was there before its last write, and so may have held more.
fn was_overwritten(file: &Metadata) -> bool {
    let lifetime = || file.modified().ok()?.duration_since(file.created().ok()?).ok();
    lifetime().is_none_or(|lifetime| lifetime > CLOCK_TICK)
}

/// Whether the file and its folder changed together after the last write, which is what a rename does.
fn was_renamed(path: &Path, file: &Metadata) -> bool {
    let shows_it = || {
        let since_1970 = Duration::new(file.ctime().try_into().ok()?, file.ctime_nsec().try_into().ok()?);
        let (written, changed) = (file.modified().ok()?, SystemTime::UNIX_EPOCH.checked_add(since_1970)?);
        let folder = fs::metadata(path.parent()?).ok()?.modified().ok()?;
        let apart = folder.duration_since(changed).unwrap_or_else(|earlier| earlier.duration());
        Some(changed > written && folder > written && apart <= CLOCK_TICK)
    };
    shows_it().unwrap_or(false)
}
