//! Opens the SQLite file, and decides how long a connection waits for its locks.

use std::path::Path;
use std::time::Duration;

use rusqlite::OpenFlags;
use rusqlite::config::DbConfig;

use crate::error::Result;

/// The name of the database file in a store's folder.
pub(in crate::engine) const FILE: &str = "wardpost.db";

/// Another process holds the lock for tens of microseconds, so the first pauses are short.
/// SQLite's own grow to 100 ms, which lets one busy process starve the rest.
const SHORT_PAUSE: Duration = Duration::from_micros(100);
const SHORT_PAUSES: i32 = 100;
/// Five seconds in all: more than a stalled disk usually needs, less than a client's timeout.
pub(super) const LONG_PAUSE: Duration = Duration::from_millis(2);
const LONG_PAUSES: i32 = 2500;

/// More than any one connection runs.
const KEPT_STATEMENTS: usize = 64;

pub(super) fn connect(path: &Path, flags: OpenFlags) -> Result<rusqlite::Connection> {
    let flags = flags | OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let mut connection = rusqlite::Connection::open_with_flags(path, flags)?;
    // Until a `Handle` knows that its files are the store's.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    connection.busy_handler(Some(wait_for_lock))?;
    connection.set_prepared_statement_cache_capacity(KEPT_STATEMENTS);
    Ok(connection)
}

/// For a checkpoint that keeps writers out while it waits for readers, and so must give up soon.
pub(super) fn wait_briefly(attempts: i32) -> bool {
    attempts < SHORT_PAUSES && wait_for_lock(attempts)
}

/// Pauses before the next attempt, or says that it is time to give up.
pub(super) fn wait_for_lock(attempts: i32) -> bool {
    std::thread::sleep(if attempts < SHORT_PAUSES { SHORT_PAUSE } else { LONG_PAUSE });
    attempts < SHORT_PAUSES + LONG_PAUSES
}
