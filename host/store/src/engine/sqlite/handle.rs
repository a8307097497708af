//! A connection to SQLite that knows which files it has open, and leaves the store alone once they are lost.
//!
//! The last connection to close checkpoints the write-ahead log and deletes it by name. From files that are no longer
//! the store's, that would write old pages over new ones, and delete the log of whoever has written since.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::io::ErrorKind;
use std::ops::{Deref, DerefMut};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE;
use rusqlite::types::FromSql;
use rusqlite::{CachedStatement, Connection};

use crate::engine::counters::StoreCounters;
use crate::error::{Error, Result};

/// The files that this process has open, by the database's path. SQLite shares the `-shm` file among a process's
/// connections, so one that is opened after that was deleted is as stale as the others.
static OPEN: Mutex<BTreeMap<PathBuf, Weak<OpenFiles>>> = Mutex::new(BTreeMap::new());

/// A path, and the file that it led to when the store was opened. An open file's inode number is not given to another.
pub(super) struct OpenFile {
    pub(super) path: PathBuf,
    device_and_inode: (u64, u64),
}

impl OpenFile {
    fn new(path: PathBuf) -> Result<Self> {
        let file = fs::metadata(&path)
            .map_err(|error| Error::unavailable(format!("{}: {error}", path.display())))?;
        Ok(Self { path, device_and_inode: (file.dev(), file.ino()) })
    }

    /// An error unless the path still leads to that file.
    pub(super) fn metadata(&self) -> Result<Metadata> {
        match fs::metadata(&self.path) {
            Ok(file) if (file.dev(), file.ino()) == self.device_and_inode => Ok(file),
            Ok(_) => Err(lost(&self.path, "replaced")),
            Err(error) if error.kind() == ErrorKind::NotFound => Err(lost(&self.path, "deleted or moved")),
            Err(error) => Err(Error::unavailable(format!("{}: {error}", self.path.display()))),
        }
    }
}

pub(super) fn lost(path: &Path, how: &str) -> Error {
    Error::unavailable(format!(
        "{} was {how} while it was in use; stop every process that uses the store, and then start them again",
        path.display()
    ))
}

/// The file of the database at `path` whose name ends in `suffix`. It is beside the target of a symbolic link.
pub(super) fn companion(path: &Path, suffix: &str) -> Result<PathBuf> {
    let mut name = fs::canonicalize(path).map_err(Error::unavailable)?.into_os_string();
    name.push(suffix);
    Ok(name.into())
}

/// The three files of a database in WAL mode.
pub(super) struct OpenFiles {
    pub(super) database: OpenFile,
    pub(super) wal: OpenFile,
    pub(super) wal_index: OpenFile,
    /// Whether a connection has seen to the loss of `wal`. It is locked while one does.
    pub(super) is_wal_abandoned: Mutex<bool>,
}

impl OpenFiles {
    /// The caller has a connection that has read from the database, which keeps SQLite from deleting them.
    fn shared(path: &Path) -> Result<Arc<Self>> {
        let mut open = OPEN.lock();
        open.retain(|_, files| files.strong_count() > 0);
        if let Some(files) = open.get(path).and_then(Weak::upgrade) {
            return Ok(files);
        }
        let files = Arc::new(Self {
            database: OpenFile::new(path.to_owned())?,
            wal: OpenFile::new(companion(path, "-wal")?)?,
            wal_index: OpenFile::new(companion(path, "-shm")?)?,
            is_wal_abandoned: Mutex::new(false),
        });
        open.insert(path.to_owned(), Arc::downgrade(&files));
        Ok(files)
    }

    fn check_places(&self) -> Result<()> {
        [&self.database, &self.wal, &self.wal_index].iter().try_for_each(|file| file.metadata().map(drop))
    }
}

/// A SQLite connection, with the identity of the files that it opened.
pub(super) struct Handle {
    /// None unless the database is in WAL mode. It is dropped first, since closing may delete the files.
    files: Option<Arc<OpenFiles>>,
    connection: Connection,
    pub(super) counters: Arc<StoreCounters>,
}

impl Handle {
    /// `connection` was opened at `path`, with no checkpoint on close. Fails if this process has lost that store's files.
    pub(super) fn new(connection: Connection, path: &Path, counters: &Arc<StoreCounters>) -> Result<Self> {
        // The first read opens the other two files.
        connection.query_row("PRAGMA schema_version", [], |_| Ok(()))?;
        let mode: String = connection.query_row("PRAGMA journal_mode", [], |row| row.get(0))?;
        let files = (mode == "wal").then(|| OpenFiles::shared(path)).transpose()?;
        let handle = Self { files, connection, counters: Arc::clone(counters) };
        handle.check_places().map(|()| handle)
    }

    /// The prepared form of `sql`, which is counted as run.
    pub(super) fn statement(&self, sql: &str) -> rusqlite::Result<CachedStatement<'_>> {
        self.counters.count_statement();
        self.connection.prepare_cached(sql)
    }

    /// The one value that `sql` selects.
    pub(super) fn select<T: FromSql>(&self, sql: &str) -> rusqlite::Result<T> {
        self.statement(sql)?.query_row([], |row| row.get(0))
    }

    pub(super) fn files(&self) -> Result<Arc<OpenFiles>> {
        self.files.clone().ok_or_else(|| Error::unavailable("its file system allows no write-ahead log"))
    }

    /// An error unless its files are still in their places.
    pub(super) fn check_places(&self) -> Result<()> {
        self.files.as_deref().map_or(Ok(()), OpenFiles::check_places)
    }
}

impl Deref for Handle {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        &self.connection
    }
}

impl DerefMut for Handle {
    fn deref_mut(&mut self) -> &mut Connection {
        &mut self.connection
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        if self.check_places().is_ok() {
            let _ = self.connection.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false);
        }
    }
}
