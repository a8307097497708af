//! A cheap sign that a file may have changed.

use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

/// Inode, size and time of last change, or nothing for a missing file. A cheap sign that contents may differ.
pub type Stamp = Option<(u64, u64, i64, i64)>;

/// The current stamp of the file at `path`.
pub fn stamp(path: &Path) -> Stamp {
    fs::metadata(path).ok().as_ref().and_then(stamp_of)
}

/// The stamp of a file that exists.
pub fn stamp_of(file: &Metadata) -> Stamp {
    Some((file.ino(), file.size(), file.ctime(), file.ctime_nsec()))
}
