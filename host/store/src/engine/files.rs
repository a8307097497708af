//! Notices when the files of an open SQLite store are deleted, replaced or overwritten.
//!
//! SQLite goes on committing to the files that it opened, where nobody else would find the records.

use std::cell::{Cell, RefCell};
use std::fs::{self, Metadata};
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rusqlite::{Connection, ErrorCode};

use crate::{Error, Result};

/// SQLite's smallest page. Whoever opens a shorter file takes it for a new store, and deletes the write-ahead log.
const SHORTEST_BYTES: u64 = 512;

/// Every page of a store up to this size is checked in a few milliseconds.
const QUICKLY_CHECKED_BYTES: u64 = 4 << 20;

/// Enough records to reach past the last page, which the write-ahead log may have a copy of.
const SAMPLE_RECORDS: usize = 32;

/// A path, and the file that it led to when the store was opened. An open file's inode number is not given to another.
struct OpenFile {
    path: PathBuf,
    device_and_inode: (u64, u64),
}

impl OpenFile {
    fn new(path: PathBuf) -> Result<Self> {
        let file = fs::metadata(&path)
            .map_err(|error| Error::unavailable(format!("{}: {error}", path.display())))?;
        Ok(Self { path, device_and_inode: (file.dev(), file.ino()) })
    }

    /// An error unless the path still leads to that file.
    fn metadata(&self) -> Result<Metadata> {
        match fs::metadata(&self.path) {
            Ok(file) if (file.dev(), file.ino()) == self.device_and_inode => Ok(file),
            Ok(_) => Err(self.lost("replaced")),
            Err(error) if error.kind() == ErrorKind::NotFound => Err(self.lost("deleted or moved")),
            Err(error) => Err(Error::unavailable(format!("{}: {error}", self.path.display()))),
        }
    }

    fn lost(&self, how: &str) -> Error {
        Error::unavailable(format!(
            "{} was {how} while it was in use; stop every process that uses the store, and then start them again",
            self.path.display()
        ))
    }
}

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
pub(super) struct Observed {
    database: Version,
    wal_bytes: u64,
}

/// The three files that one connection has open.
pub(super) struct StoreFiles {
    database: OpenFile,
    wal: OpenFile,
    wal_index: OpenFile,
    /// How they looked when they were last found to be sound.
    sound: Cell<Observed>,
    /// The ids and hashes of the newest records at that time. An older copy, or another store, does not have them.
    sample: RefCell<Vec<(i64, Vec<u8>)>>,
    /// A database file that was found damaged, and so need not be read again for every call.
    damaged: Cell<Option<Version>>,
}

impl StoreFiles {
    /// `connection` is in WAL mode, and was opened at `path`.
    pub(super) fn new(connection: &Connection, path: &Path) -> Result<Self> {
        // The first read opens the other two files, which are beside the target if `path` is a symbolic link.
        let sample = newest_records(connection, i64::MAX)?.into();
        let target = fs::canonicalize(path).map_err(Error::unavailable)?;
        let beside = |suffix| {
            let mut name = target.clone().into_os_string();
            name.push(suffix);
            OpenFile::new(name.into())
        };
        let (database, wal) = (OpenFile::new(path.to_owned())?, beside("-wal")?);
        let sound = Observed { database: database.metadata()?.into(), wal_bytes: wal.metadata()?.len() };
        Ok(Self {
            database,
            wal,
            wal_index: beside("-shm")?,
            sound: sound.into(),
            sample,
            damaged: Cell::default(),
        })
    }

    /// An error unless all three are still in their places. It takes three `stat` calls.
    pub(super) fn observe(&self) -> Result<Observed> {
        let (database, wal_bytes) = (self.database.metadata()?.into(), self.wal.metadata()?.len());
        self.wal_index.metadata()?;
        Ok(Observed { database, wal_bytes })
    }

    /// Whether nothing has happened to the files but appends to the write-ahead log. If not, [check](Self::check) them.
    pub(super) fn are_unchanged(&self, now: Observed) -> bool {
        let sound = self.sound.get();
        let are_unchanged = now.database == sound.database && now.wal_bytes >= sound.wal_bytes;
        if are_unchanged {
            self.sound.set(now);
        }
        are_unchanged
    }

    /// Tells a checkpoint from a file that was emptied or copied over, by reading the store afresh as another process
    /// would. `connection` is in no transaction.
    pub(super) fn check(&self, connection: &Connection, now: Observed) -> Result<()> {
        let is_sound = now.database.bytes >= SHORTEST_BYTES
            && self.damaged.get() != Some(now.database)
            && match self.is_intact(connection, now.database.bytes) {
                Err(error) if is_damage(&error) => false,
                answer => answer?,
            };
        if !is_sound {
            self.damaged.set(Some(now.database));
            return Err(self.database.lost("overwritten"));
        }
        self.sample.replace(newest_records(connection, i64::MAX)?);
        self.sound.set(now);
        Ok(())
    }

    fn is_intact(&self, connection: &Connection, bytes: u64) -> rusqlite::Result<bool> {
        connection.release_memory()?;
        let size = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
        let expected = connection.query_row(size, [], |row| row.get::<_, i64>(0))?.unsigned_abs();
        // `VACUUM` shrinks the file too, but to the size that the database then has.
        let has_lost_pages = bytes < self.sound.get().database.bytes && bytes < expected;
        let verdict = || connection.query_row("PRAGMA quick_check(1)", [], |row| row.get::<_, String>(0));
        if (has_lost_pages || bytes <= QUICKLY_CHECKED_BYTES) && verdict()? != "ok" {
            return Ok(false);
        }
        let sample = self.sample.borrow();
        let Some((newest, _)) = sample.first() else { return Ok(true) };
        let found = newest_records(connection, *newest)?;
        let oldest: Option<i64> =
            connection.query_row("SELECT MIN(id) FROM records", [], |row| row.get(0))?;
        let is_pruned = |id| oldest.is_some_and(|oldest| id < oldest);
        Ok(sample.iter().all(|record| found.contains(record) || is_pruned(record.0)))
    }

    /// How much of the database is in its own file, as of the last observation.
    pub(super) fn database_bytes(&self) -> u64 {
        self.sound.get().database.bytes
    }

    /// Whether the write-ahead log was deleted and nobody has written to the store since. A checkpoint then saves the
    /// records in it, which this process can still read.
    pub(super) fn can_rescue_wal(&self) -> bool {
        self.wal.metadata().is_err()
            && !fs::metadata(&self.wal.path).is_ok_and(|successor| successor.len() > 0)
            && self.database.metadata().is_ok_and(|file| Version::from(file) == self.sound.get().database)
    }
}

/// Those up to the id `last`, newest first. A store that is still to be migrated has none.
fn newest_records(connection: &Connection, last: i64) -> rusqlite::Result<Vec<(i64, Vec<u8>)>> {
    let has_table = "SELECT COUNT(*) > 0 FROM sqlite_schema WHERE name = 'records'";
    if !connection.query_row(has_table, [], |row| row.get::<_, bool>(0))? {
        return Ok(Vec::new());
    }
    let mut select =
        connection.prepare("SELECT id, CAST(hash AS BLOB) FROM records WHERE id <= $1 ORDER BY id DESC")?;
    select.query_map([last], |row| Ok((row.get(0)?, row.get(1)?)))?.take(SAMPLE_RECORDS).collect()
}

fn is_damage(error: &rusqlite::Error) -> bool {
    matches!(error.sqlite_error_code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
}
