//! Keeps other processes from opening a store whose write-ahead log was deleted, until the records in it are saved.
//!
//! They would start a new log from the database file alone, after which the old one could not be applied.

use std::fs::{File, TryLockError};
use std::path::Path;

use super::connect::wait_for_lock;
use super::handle::{companion, lost};
use crate::error::Result;

/// A shared lock on the log's folder, which says that this process has the log open and would save it.
/// It is not on the database file, since closing any descriptor of that would drop SQLite's own locks.
pub(super) struct WalClaim(File);

impl WalClaim {
    /// A claim that is not yet held. None if the folder cannot be opened.
    pub(super) fn new(wal: &Path) -> Option<Self> {
        File::open(wal.parent()?).ok().map(Self)
    }

    pub(super) fn hold(&self) {
        let _ = self.0.try_lock_shared();
    }

    pub(super) fn release(&self) {
        let _ = self.0.unlock();
    }

    /// Waits while the database at `path` has no log and some process claims one.
    pub(super) fn await_rescue(path: &Path) -> Result<()> {
        let wal = companion(path, "-wal")?;
        let is_claimed = || {
            Self::new(&wal).is_some_and(|claim| matches!(claim.0.try_lock(), Err(TryLockError::WouldBlock)))
        };
        let mut attempts = 0;
        while !wal.exists() && is_claimed() {
            if !wait_for_lock(attempts) {
                return Err(lost(&wal, "deleted or moved"));
            }
            attempts += 1;
        }
        Ok(())
    }
}
