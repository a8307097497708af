//! The files that a generation is made from, as they were when they were read.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use tokio::io::AsyncReadExt;

/// Far more than a feed of a million indicators, and small enough that a wrong path cannot exhaust memory.
const FILE_BYTES: u64 = 512 << 20;

/// Every file that a load asked for, whether or not it could be read: a missing one may yet appear.
#[derive(Default)]
pub(crate) struct Inputs {
    files: BTreeMap<PathBuf, Seen>,
    /// Read already, and part of the inputs only if the load asks for them.
    at_hand: BTreeMap<PathBuf, Seen>,
}

struct Seen {
    stamp: Stamp,
    contents: Option<Arc<[u8]>>,
}

/// Inode, size and time of last change, or nothing for a missing file. A cheap sign that contents may differ.
type Stamp = Option<(u64, u64, i64, i64)>;

fn stamp(path: &Path) -> Stamp {
    fs::metadata(path).ok().map(|file| (file.ino(), file.size(), file.ctime(), file.ctime_nsec()))
}

async fn read(path: &Path) -> io::Result<Arc<[u8]>> {
    let metadata = tokio::fs::metadata(path).await?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.len() > FILE_BYTES {
        return Err(io::Error::other(format!("it is larger than {} MiB", FILE_BYTES >> 20)));
    }
    let mut contents = Vec::with_capacity(metadata.len() as usize);
    tokio::fs::File::open(path).await?.take(FILE_BYTES).read_to_end(&mut contents).await?;
    Ok(contents.into())
}

impl Inputs {
    pub(crate) async fn read(&mut self, path: &Path) -> io::Result<Arc<[u8]>> {
        if let Some(seen) = self.at_hand.remove(path) {
            self.files.insert(path.to_owned(), seen);
        }
        if let Some(contents) = self.files.get(path).and_then(|seen| seen.contents.clone()) {
            return Ok(contents);
        }
        let (stamp, contents) = (stamp(path), read(path).await);
        self.files.insert(path.to_owned(), Seen { stamp, contents: contents.as_ref().ok().cloned() });
        contents
    }

    /// The same files as they are now.
    pub(crate) async fn read_again(&self) -> Self {
        let mut again = Self::default();
        for path in self.files.keys() {
            let _ = again.read(path).await;
        }
        again
    }

    /// Starts a load, which may no longer need every file that the last one did.
    pub(super) fn begin(&mut self) {
        self.at_hand = std::mem::take(&mut self.files);
    }

    pub(crate) fn same_contents(&self, other: &Self) -> bool {
        self.files.values().map(|seen| &seen.contents).eq(other.files.values().map(|seen| &seen.contents))
    }

    /// Makes the next look at the files count as a change.
    pub(crate) fn forget_contents(&mut self) {
        self.files.values_mut().for_each(|seen| seen.contents = None);
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.keys().map(PathBuf::as_path)
    }

    pub(crate) fn stamps(&self) -> Vec<Stamp> {
        self.paths().map(stamp).collect()
    }

    /// Whether any file may have changed since it was read.
    pub(crate) fn touched(&self) -> bool {
        self.files.iter().any(|(path, seen)| stamp(path) != seen.stamp)
    }

    /// The folder of each file, and of what it links to.
    pub(crate) fn folders(&self) -> BTreeSet<PathBuf> {
        let places =
            self.paths().flat_map(|path| [Some(path.to_owned()), path.canonicalize().ok()]).flatten();
        places.filter_map(|place| place.parent()?.canonicalize().ok()).collect()
    }
}
