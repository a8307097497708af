//! The stamps of a set of files at one moment.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{self, Path, PathBuf};

use crate::stamp::{Stamp, stamp};

/// The [`Stamp`] of each of some files. Two snapshots differ if a file was changed, added or removed between them.
#[derive(Debug, PartialEq, Eq)]
pub struct Snapshot(BTreeMap<PathBuf, Stamp>);

impl Snapshot {
    /// Stamps `files` now. They need not exist.
    pub fn of(files: impl IntoIterator<Item = PathBuf>) -> Self {
        let stamped = |path: PathBuf| {
            let stamp = stamp(&path);
            (path, stamp)
        };
        Self(files.into_iter().map(stamped).collect())
    }

    /// The folders that hold the files.
    pub(crate) fn folders(&self) -> BTreeSet<PathBuf> {
        self.0.keys().filter_map(|file| Some(path::absolute(file).ok()?.parent()?.to_owned())).collect()
    }

    /// The files that `earlier` lacks or has with another stamp.
    pub(crate) fn changed_since<'a>(&'a self, earlier: &'a Self) -> impl Iterator<Item = &'a Path> {
        self.0.iter().filter(|(path, now)| earlier.0.get(*path) != Some(*now)).map(|(path, _)| path.as_path())
    }
}
