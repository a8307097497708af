//! Disk space that is set aside, so that a SQLite store can be pruned when the disk is full.
//!
//! Deleting rows takes room in the write-ahead log, and emptying that log takes room in the database file. So every
//! commit first makes sure that a file of padding is large enough for both, and pruning may truncate that file.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, fchown};
use std::path::{Path, PathBuf};

use super::connect::{FILE, wait_for_lock};
use super::handle::Handle;
use crate::error::{Error, Result};

const RESERVE_FILE: &str = "wardpost.reserve";

/// The least size of the reserve. Half of it is enough to open the store and to remove a few records at a time.
const WORKING_BYTES: u64 = 384 << 10;

/// The file grows by this much at once, which takes a fraction of a millisecond.
const STEP_BYTES: usize = 64 << 10;

/// The file of padding in a store's folder.
pub(crate) struct Reserve(PathBuf);

/// A guard that keeps the reserve's space free until this is dropped. Meanwhile nobody else can commit, and so use it up.
pub(crate) struct Released {
    _lock: File,
}

impl Reserve {
    pub(crate) fn new(folder: &Path) -> Self {
        Self(folder.join(RESERVE_FILE))
    }

    /// Grows it to cover the database as `connection` sees it, of which `stored_bytes` are in the database file already.
    pub(super) fn top_up(&self, connection: &Handle, stored_bytes: u64, page_bytes: u64) -> Result<()> {
        let bytes = |pragma| -> Result<u64> {
            let pages: i64 = connection.select(pragma)?;
            Ok(pages.unsigned_abs() * page_bytes)
        };
        let wanted = bytes("PRAGMA page_count")?.saturating_sub(stored_bytes) + WORKING_BYTES;
        let held = fs::metadata(&self.0).map_or(0, |file| file.len());
        if held >= wanted {
            return Ok(());
        }
        // Pruning may have freed only pages inside the database. Writing to those takes some room for the log.
        let needed = wanted - bytes("PRAGMA freelist_count")?.min(WORKING_BYTES / 2);
        if held >= needed {
            return Ok(());
        }
        self.grow(needed).map_err(|error| match error.kind() {
            io::ErrorKind::WouldBlock => Error::unavailable("the disk is full, and the log is being pruned"),
            _ if is_full(&error) && held < WORKING_BYTES / 2 => {
                Error::unavailable("the disk is full, with no room set aside for pruning; make room")
            }
            _ if is_full(&error) => {
                Error::unavailable("the disk is full; make room, or run `wardpost audit prune`")
            }
            _ => Error::unavailable(format!("cannot write {}: {error}", self.0.display())),
        })
    }

    fn grow(&self, bytes: u64) -> io::Result<()> {
        let mut file = OpenOptions::new().append(true).create(true).mode(0o600).open(&self.0)?;
        file.try_lock()?;
        // A command that root runs must not leave a file that the gateway cannot write.
        if let Ok(database) = fs::metadata(self.0.with_file_name(FILE)) {
            let _ = fchown(&file, Some(database.uid()), Some(database.gid()));
        }
        let mut padding = vec![0; STEP_BYTES];
        while file.metadata()?.len() < bytes {
            // Zeros would take no room on a file system that compresses.
            getrandom::fill(&mut padding).map_err(io::Error::other)?;
            file.write_all(&padding)?;
        }
        Ok(())
    }

    /// Whether there is too little of it to prune with, as in a store of a release that kept none.
    pub(crate) fn is_missing(&self) -> bool {
        fs::metadata(&self.0).map_or(0, |file| file.len()) < WORKING_BYTES / 2
    }

    /// What to do about a disk that is too full to prune on. None if it has room.
    pub(crate) fn shortage(&self) -> Option<Error> {
        let folder = self.0.parent()?;
        let mut padding = vec![0; usize::try_from(WORKING_BYTES).ok()?];
        getrandom::fill(&mut padding).ok()?;
        tempfile::tempfile_in(folder).and_then(|mut file| file.write_all(&padding)).err().filter(is_full)?;
        // A checkpoint grows the database by no more than the size of the log.
        let wal_bytes = fs::metadata(folder.join(format!("{FILE}-wal"))).map_or(0, |file| file.len());
        Some(Error::unavailable(format!(
            "the disk is full, and too little was set aside for pruning; free {} KiB on it and prune again, or stop \
             every process that uses the store, move {} to a disk with room, and prune it there. Do not delete \
             {FILE}-wal, which holds records",
            (wal_bytes + WORKING_BYTES).div_ceil(1024),
            folder.display()
        )))
    }

    /// Gives its space back to the file system. None if there is no reserve.
    pub(crate) fn release(&self) -> Result<Option<Released>> {
        let release = || -> io::Result<Released> {
            let (file, mut attempts) = (OpenOptions::new().write(true).open(&self.0)?, 0);
            loop {
                match file.try_lock() {
                    Err(TryLockError::WouldBlock) if wait_for_lock(attempts) => attempts += 1,
                    locked => break locked?,
                }
            }
            file.set_len(0).map(|()| Released { _lock: file })
        };
        match release() {
            Ok(released) => Ok(Some(released)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                Err(Error::unavailable("another process is pruning it"))
            }
            Err(error) => Err(Error::unavailable(format!("cannot empty {}: {error}", self.0.display()))),
        }
    }
}

fn is_full(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded)
}
