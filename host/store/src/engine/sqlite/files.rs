//! Notices when the files of an open SQLite store are deleted, replaced or overwritten.
//!
//! SQLite goes on committing to the files that it opened, where nobody else would find the records.

use std::cell::{Cell, RefCell};
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::sync::Arc;

use rusqlite::ErrorCode;

use super::handle::{Handle, OpenFiles, lost};
use crate::error::Result;

/// SQLite's smallest page. Whoever opens a shorter file takes it for a new store, and deletes the write-ahead log.
const SHORTEST_BYTES: u64 = 512;

/// Every page of a store up to this size is checked in a few milliseconds.
const QUICKLY_CHECKED_BYTES: u64 = 4 << 20;

/// How many records are sampled: enough to reach past the last page, which the write-ahead log may have a copy of.
const SAMPLE_RECORDS: usize = 32;

/// The size and modification time of the database file. In normal use only a checkpoint changes them.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Version {
    bytes: u64,
    modified: (i64, i64),
}

impl From<Metadata> for Version {
    fn from(file: Metadata) -> Self {
        Self { bytes: file.len(), modified: (file.mtime(), file.mtime_nsec()) }
    }
}

/// What the files looked like at one moment.
#[derive(Clone, Copy)]
pub(super) struct FileState {
    database: Version,
    wal_bytes: u64,
}

/// The three files that one connection has open.
pub(super) struct StoreFiles {
    pub(super) open: Arc<OpenFiles>,
    /// How they looked when they were last found to be sound.
    sound: Cell<FileState>,
    /// The ids and hashes of the newest records at that time. An older copy, or another store, does not have them.
    sample: RefCell<Vec<(i64, Vec<u8>)>>,
    /// A database file that was found damaged, and so need not be read again for every call.
    damaged: Cell<Option<Version>>,
}

impl StoreFiles {
    pub(super) fn new(connection: &Handle) -> Result<Self> {
        let (open, sample) = (connection.files()?, newest_records(connection, i64::MAX)?.into());
        let sound =
            FileState { database: open.database.metadata()?.into(), wal_bytes: open.wal.metadata()?.len() };
        Ok(Self { open, sound: sound.into(), sample, damaged: Cell::default() })
    }

    /// An error unless all three are still in their places. It takes three `stat` calls.
    pub(super) fn observe(&self) -> Result<FileState> {
        let (database, wal_bytes) = (self.open.database.metadata()?.into(), self.open.wal.metadata()?.len());
        self.open.wal_index.metadata()?;
        Ok(FileState { database, wal_bytes })
    }

    /// Whether nothing has happened to the files but appends to the write-ahead log. If not, [check](Self::check) them.
    pub(super) fn are_unchanged(&self, now: FileState) -> bool {
        let sound = self.sound.get();
        let are_unchanged = now.database == sound.database && now.wal_bytes >= sound.wal_bytes;
        if are_unchanged {
            self.sound.set(now);
        }
        are_unchanged
    }

    /// Whether [checking](Self::check) the files may read every page, and not only the newest records.
    pub(super) fn needs_full_check(&self, now: FileState) -> bool {
        now.database.bytes <= QUICKLY_CHECKED_BYTES || now.database.bytes < self.sound.get().database.bytes
    }

    /// Tells a checkpoint from a file that was emptied or copied over, by reading the store afresh as another process
    /// would. `connection` is in no transaction.
    pub(super) fn check(&self, connection: &Handle, now: FileState) -> Result<()> {
        let is_sound = now.database.bytes >= SHORTEST_BYTES
            && self.damaged.get() != Some(now.database)
            && match self.is_intact(connection, now.database.bytes) {
                Err(error) if is_damage(&error) => false,
                answer => answer?,
            };
        if !is_sound {
            self.damaged.set(Some(now.database));
            return Err(lost(&self.open.database.path, "overwritten"));
        }
        self.sample.replace(newest_records(connection, i64::MAX)?);
        self.sound.set(now);
        Ok(())
    }

    fn is_intact(&self, connection: &Handle, bytes: u64) -> rusqlite::Result<bool> {
        connection.release_memory()?;
        let size = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
        // `VACUUM` shrinks the file too, but to the size that the database then has.
        let has_lost_pages =
            bytes < self.sound.get().database.bytes && bytes < connection.select::<i64>(size)?.unsigned_abs();
        if (has_lost_pages || bytes <= QUICKLY_CHECKED_BYTES)
            && connection.select::<String>("PRAGMA quick_check(1)")? != "ok"
        {
            return Ok(false);
        }
        let sample = self.sample.borrow();
        let Some((newest, _)) = sample.first() else { return Ok(true) };
        let found = newest_records(connection, *newest)?;
        let oldest: Option<i64> = connection.select("SELECT MIN(id) FROM records")?;
        let is_pruned = |id| oldest.is_some_and(|oldest| id < oldest);
        Ok(sample.iter().all(|record| found.contains(record) || is_pruned(record.0)))
    }

    /// How much of the database is in its own file, as of the last observation.
    pub(super) fn database_bytes(&self) -> u64 {
        self.sound.get().database.bytes
    }

    /// Whether the write-ahead log is gone from beside the database.
    pub(super) fn has_lost_wal(&self) -> bool {
        self.open.wal.metadata().is_err() && self.open.database.metadata().is_ok()
    }

    /// Whether nobody has written to the store since it lost its write-ahead log. A checkpoint then saves the records
    /// in that log, which this process can still read.
    pub(super) fn can_rescue_wal(&self) -> bool {
        let OpenFiles { database, wal, .. } = &*self.open;
        !fs::metadata(&wal.path).is_ok_and(|successor| successor.len() > 0)
            && database.metadata().is_ok_and(|file| Version::from(file) == self.sound.get().database)
    }
}

/// Those up to the id `last`, newest first. A store that is still to be migrated has none.
fn newest_records(connection: &Handle, last: i64) -> rusqlite::Result<Vec<(i64, Vec<u8>)>> {
    let has_table = "SELECT COUNT(*) > 0 FROM sqlite_schema WHERE name = 'records'";
    if !connection.select::<bool>(has_table)? {
        return Ok(Vec::new());
    }
    let mut select =
        connection.statement("SELECT id, CAST(hash AS BLOB) FROM records WHERE id <= $1 ORDER BY id DESC")?;
    select.query_map([last], |row| Ok((row.get(0)?, row.get(1)?)))?.take(SAMPLE_RECORDS).collect()
}

fn is_damage(error: &rusqlite::Error) -> bool {
    matches!(error.sqlite_error_code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
}
