//! What a file's times tell of how and when it was saved.

use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

/// Two file times of one operation differ by no more than the slowest tick of the kernel's clock.
const CLOCK_TICK: Duration = Duration::from_millis(10);

/// The most by which a rename stamps the folder before the file. Less than it takes to start another command.
const RENAME_TIME: Duration = Duration::from_micros(500);

/// The file's ctime. Unlike its mtime, no program can set it back, as `cp -p` does.
fn changed(file: &Metadata) -> Option<SystemTime> {
    let since_1970 = Duration::new(file.ctime().try_into().ok()?, file.ctime_nsec().try_into().ok()?);
    SystemTime::UNIX_EPOCH.checked_add(since_1970)
}

/// The time since its last change. Zero if that is in the future, as when another machine's clock has set it.
pub(crate) fn age(file: &Metadata) -> Duration {
    changed(file).and_then(|time| time.elapsed().ok()).unwrap_or_default()
}

/// Whether the file was there before its last write, and so may have held more.
pub(crate) fn was_overwritten(file: &Metadata) -> bool {
    let lifetime = || {
        let created = file.created().ok()?;
        let written = file.modified().ok().filter(|written| *written >= created).or(changed(file))?;
        written.duration_since(created).ok()
    };
    lifetime().is_none_or(|lifetime| lifetime > CLOCK_TICK)
}

/// Whether the file and its folder changed together after the last write, which is what a rename does.
pub(crate) fn was_renamed(path: &Path, file: &Metadata) -> bool {
    let shows_it = || {
        let (mut written, changed) = (file.modified().ok()?, changed(file)?);
        // Creating a file changes its folder too, so a new copy with an old mtime would pass for a rename.
        if let Some(created) = file.created().ok().filter(|created| *created > written) {
            written = created.checked_add(CLOCK_TICK)?;
        }
        let folder = fs::metadata(path.parent()?).ok()?.modified().ok()?;
        let together = changed.checked_sub(RENAME_TIME)?..=changed.checked_add(CLOCK_TICK)?;
        Some(changed > written && folder > written && together.contains(&folder))
    };
    shows_it().unwrap_or(false)
}
