//! A connection to SQLite, with the checks that surround each transaction that writes.

use std::cell::OnceCell;
use std::fs::{self, DirBuilder, Permissions};
use std::ops::ControlFlow;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use rusqlite::types::{Assign, Null, ValueRef};
use rusqlite::{ErrorCode, OpenFlags, ToSql, params_from_iter};

use super::checkpoint::KEPT_WAL_BYTES;
use super::connect::{FILE, LONG_PAUSE, connect, wait_briefly, wait_for_lock};
use super::files::{FileState, StoreFiles};
use super::handle::Handle;
use super::reserve::Reserve;
use super::wal_claim::WalClaim;
use crate::engine::counters::StoreCounters;
use crate::engine::role::{Access, Role};
use crate::engine::value::{Cells, Parameters, Row, Value, params};
use crate::error::{Error, Result};

/// With a [brief wait](wait_briefly) each, about half a second: enough for a page of the log to be read.
const TRUNCATE_ATTEMPTS: usize = 40;

/// `VACUUM` makes a copy of what is left, here in memory, and keeps writers out meanwhile.
const LARGEST_VACUUM_BYTES: i64 = 64 << 20;

/// One connection to the database file.
pub(in crate::engine) struct Connection {
    /// None for a connection that only reads. It shares the handle's files, and so is dropped first.
    writing: Option<WriteChecks>,
    sqlite: Handle,
}

/// What is checked around each transaction that writes.
struct WriteChecks {
    files: StoreFiles,
    /// Only a connection that is [watched](Connection::watch_files) has one.
    claim: OnceCell<Option<WalClaim>>,
    reserve: Reserve,
    keeps_reserve: bool,
    page_bytes: u64,
}

impl Connection {
    pub(in crate::engine) fn open(folder: &Path, role: Role, counters: &Arc<StoreCounters>) -> Result<Self> {
        let path = folder.join(FILE);
        let is_new = !path.try_exists().map_err(Error::unavailable)?;
        if is_new && !matches!(role, Role::Writer { .. }) {
            return Err(Error::Missing(path.display().to_string()));
        }
        if !is_new {
            WalClaim::await_rescue(&path)?;
        }
        if matches!(role, Role::NonBlockingReader | Role::Reader) {
            let sqlite = Handle::new(connect(&path, OpenFlags::empty())?, &path, counters)?;
            sqlite.pragma_update(None, "query_only", true)?;
            if role == Role::NonBlockingReader {
                sqlite.busy_timeout(Duration::ZERO)?;
            }
            return Ok(Self { sqlite, writing: None });
        }
        DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(Error::unavailable)?;
        let mut sqlite = connect(&path, OpenFlags::SQLITE_OPEN_CREATE)?;
        if is_new {
            // The folder may be an existing one that others can read.
            fs::set_permissions(&path, Permissions::from_mode(0o600)).map_err(Error::unavailable)?;
        }
        configure_for_writing(&mut sqlite, role)?;
        let sqlite = Handle::new(sqlite, &path, counters)?;
        let writing = WriteChecks {
            files: StoreFiles::new(&sqlite)?,
            claim: OnceCell::new(),
            reserve: Reserve::new(folder),
            keeps_reserve: role != Role::Pruner,
            page_bytes: sqlite.query_row("PRAGMA page_size", [], |row| row.get::<_, i64>(0))?.unsigned_abs(),
        };
        Ok(Self { sqlite, writing: Some(writing) })
    }

    /// A transaction that writes begins only if its commit will be in the files that others read.
    pub(in crate::engine) fn begin(&self, access: Access) -> Result<()> {
        let Some(WriteChecks { files, .. }) = self.writing.as_ref().filter(|_| access != Access::Snapshot)
        else {
            return self.execute("BEGIN", params![]).map(drop);
        };
        let observed = self.lock(files).inspect_err(|_| {
            self.abandon();
            self.rescue_wal();
        })?;
        if !files.are_unchanged(observed) {
            self.check_and_relock(files, observed)?;
        }
        Ok(())
    }

    fn check_and_relock(&self, files: &StoreFiles, observed: FileState) -> Result<()> {
        self.abandon();
        files.check(&self.sqlite, observed)?;
        self.lock(files).map(drop)
    }

    /// Claims the write-ahead log, or saves it if it was deleted. Whoever calls this once must go on calling it.
    pub(in crate::engine) fn watch_files(&self) {
        let Some(WriteChecks { files, claim, .. }) = &self.writing else { return };
        let Ok(observed) = files.observe() else { return self.rescue_wal() };
        let claim = claim.get_or_init(|| WalClaim::new(&files.open.wal.path));
        *files.open.is_wal_abandoned.lock() = false;
        claim.iter().for_each(WalClaim::hold);
        // Others' checkpoints must be known, or a rescue would take them for writes that came after the loss.
        if !files.are_unchanged(observed) {
            let _ = files.check(&self.sqlite, observed);
        }
    }

    /// If the write-ahead log was deleted, saves its records in the database file and lets others open the store.
    pub(in crate::engine) fn rescue_wal(&self) {
        let Some(writing) = self.writing.as_ref().filter(|writing| writing.files.has_lost_wal()) else {
            return;
        };
        // Only once, because others may be writing to a new log from the moment that the claim is released.
        let mut is_abandoned = writing.files.open.is_wal_abandoned.lock();
        if !std::mem::replace(&mut *is_abandoned, true) && writing.files.can_rescue_wal() {
            // It waits for readers, because a part of the log would leave the database inconsistent.
            let _ = self.sqlite.query_row("PRAGMA wal_checkpoint(FULL)", [], |_| Ok(()));
        }
        writing.claim.get().into_iter().flatten().for_each(WalClaim::release);
    }

    /// False if it would have to wait for the lock, or to read the whole database to check it.
    pub(in crate::engine) fn try_begin(&mut self) -> Result<bool> {
        self.sqlite.busy_timeout(Duration::ZERO)?;
        let is_begun = self.writing.as_ref().is_some_and(|WriteChecks { files, .. }| {
            self.lock(files).is_ok_and(|observed| {
                // This is the case for every commit during a checkpoint, which is too often to wake a thread for.
                files.are_unchanged(observed)
                    || (!files.needs_full_check(observed) && self.check_and_relock(files, observed).is_ok())
            })
        });
        if !is_begun {
            self.abandon();
        }
        self.sqlite.busy_handler(Some(wait_for_lock))?;
        Ok(is_begun)
    }

    /// The files are looked at after the wait for the lock. Their loss is the better reason for a failure to get it.
    fn lock(&self, files: &StoreFiles) -> Result<FileState> {
        let locked = self.execute("BEGIN IMMEDIATE", params![]);
        files.observe().and_then(|observed| locked.map(|_| observed))
    }

    pub(in crate::engine) fn commit(&self) -> Result<()> {
        if self.writing.as_ref().is_some_and(|writing| writing.keeps_reserve) {
            self.top_up_reserve()?;
        }
        self.execute("COMMIT", params![]).map(|_| self.sqlite.counters.count_commit())
    }

    pub(in crate::engine) fn last_inserted_id(&self) -> i64 {
        self.sqlite.last_insert_rowid()
    }

    pub(in crate::engine) fn top_up_reserve(&self) -> Result<()> {
        let Some(WriteChecks { files, reserve, page_bytes, .. }) = &self.writing else { return Ok(()) };
        reserve.top_up(&self.sqlite, files.database_bytes(), *page_bytes)
    }

    pub(in crate::engine) fn abandon(&self) {
        if !self.sqlite.is_autocommit()
            && let Err(error) = self.execute("ROLLBACK", params![])
        {
            tracing::error!("cannot roll back: {error}");
        }
    }

    pub(in crate::engine) fn truncate_wal(&mut self) -> Result<bool> {
        // A checkpoint must not write into a file that is no longer this store's.
        if let Some(WriteChecks { files, .. }) = &self.writing {
            let observed = files.observe()?;
            if !files.are_unchanged(observed) {
                files.check(&self.sqlite, observed)?;
            }
        }
        self.sqlite.busy_handler(Some(wait_briefly))?;
        let is_busy =
            || self.sqlite.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get::<_, bool>(0));
        let outcome = (0..TRUNCATE_ATTEMPTS).find_map(|_| match is_busy() {
            Ok(true) => {
                std::thread::sleep(LONG_PAUSE);
                None
            }
            outcome => Some(outcome),
        });
        self.sqlite.busy_handler(Some(wait_for_lock))?;
        Ok(outcome.transpose()?.is_some())
    }

    pub(in crate::engine) fn shrink(&mut self) -> Result<()> {
        let used = "SELECT (page_count - freelist_count) * page_size
                    FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
        if self.sqlite.query_row(used, [], |row| row.get::<_, i64>(0))? <= LARGEST_VACUUM_BYTES
            && let Err(error) = self.script("PRAGMA temp_store = MEMORY; VACUUM")
        {
            tracing::debug!("the store keeps its size, and will use its free pages again: {error}");
        }
        self.truncate_wal().map(drop)
    }

    pub(in crate::engine) fn script(&self, sql: &str) -> Result<()> {
        Ok(self.sqlite.execute_batch(sql)?)
    }

    pub(in crate::engine) fn execute(&self, sql: &str, parameters: Parameters<'_>) -> Result<usize> {
        Ok(self.sqlite.statement(sql)?.execute(params_from_iter(parameters.iter().map(|it| it.value())))?)
    }

    pub(in crate::engine) fn each(
        &self,
        sql: &str,
        parameters: Parameters<'_>,
        visit: &mut dyn FnMut(Row<'_>) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let mut statement = self.sqlite.statement(sql)?;
        let mut rows = statement.query(params_from_iter(parameters.iter().map(|it| it.value())))?;
        while let Some(row) = rows.next()?
            && visit(Row(row))?.is_continue()
        {}
        Ok(())
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.rescue_wal();
    }
}

fn configure_for_writing(sqlite: &mut rusqlite::Connection, role: Role) -> Result<()> {
    // When two processes switch a new file to WAL at once, SQLite fails one without waiting.
    sqlite.busy_timeout(Duration::ZERO)?;
    let mut attempts = 0;
    while let Err(error) = sqlite.pragma_update(None, "journal_mode", "WAL") {
        if error.sqlite_error_code() != Some(ErrorCode::DatabaseBusy) || !wait_for_lock(attempts) {
            return Err(error.into());
        }
        attempts += 1;
    }
    sqlite.busy_handler(Some(wait_for_lock))?;
    let syncs = role == Role::Writer { survive_power_loss: true };
    sqlite.pragma_update(None, "synchronous", if syncs { "FULL" } else { "NORMAL" })?;
    sqlite.pragma_update(None, "fullfsync", syncs)?;
    // The checkpointer follows only the commits of records.
    sqlite.pragma_update(
        None,
        "wal_autocheckpoint",
        if matches!(role, Role::Writer { .. }) { 0 } else { 4096 },
    )?;
    Ok(sqlite.pragma_update(None, "journal_size_limit", KEPT_WAL_BYTES)?)
}

impl ToSql for Value<'_> {
    fn to_sql(&self, slot: Assign<'_>) -> rusqlite::Result<()> {
        match self {
            Self::Null => Null.to_sql(slot),
            Self::Integer(number) => number.to_sql(slot),
            Self::Boolean(truth) => truth.to_sql(slot),
            Self::Text(text) => str::to_sql(text, slot),
            Self::Bytes(bytes) => bytes.to_sql(slot),
        }
    }
}

impl Cells for rusqlite::Row<'_> {
    fn cell(&self, index: usize) -> Option<Value<'_>> {
        match self.get_ref(index).ok()? {
            ValueRef::Null => Some(Value::Null),
            ValueRef::Integer(number) => Some(Value::Integer(number)),
            ValueRef::Blob(bytes) => Some(Value::Bytes(bytes)),
            other => Some(Value::Text(other.as_str().ok()?.into())),
        }
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        Self::unavailable(error)
    }
}
