//! A connection to either database, and its transactions.

use std::ops::{ControlFlow, Deref};
use std::sync::Arc;

use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

use super::counters::StoreCounters;
use super::location::Location;
use super::role::{Access, Role};
use super::value::{Column, Parameters, Row, params};
use super::{postgres, sqlite};
use crate::error::{Error, Result};

/// One connection to the store.
pub(crate) struct Database(pub(super) Engine);

pub(super) enum Engine {
    Sqlite(Box<sqlite::Connection>),
    Postgres(Box<postgres::Connection>),
}

/// An open transaction. It rolls back unless it is committed.
pub(crate) struct Transaction<'a>(&'a Database);

impl Database {
    pub(crate) fn open(location: &Location, role: Role) -> Result<Self> {
        Self::open_counted(location, role, &Arc::default())
    }

    /// Opens a connection whose work is added to `counters`.
    pub(crate) fn open_counted(
        location: &Location,
        role: Role,
        counters: &Arc<StoreCounters>,
    ) -> Result<Self> {
        let open = || {
            let mut database = Self(match location {
                Location::Folder(folder) => {
                    Engine::Sqlite(Box::new(sqlite::Connection::open(folder, role, counters)?))
                }
                Location::Postgres(server) => {
                    Engine::Postgres(Box::new(postgres::Connection::new(server, role, counters)))
                }
            });
            match role {
                Role::Reader | Role::Pruner if database.format()? == 0 => {
                    return Err(Error::Missing(location.to_string()));
                }
                Role::Writer { .. } | Role::Pruner => database.migrate()?,
                Role::Reader | Role::Auxiliary | Role::NonBlockingReader => {}
            }
            Ok(database)
        };
        open().map_err(|error| match error {
            Error::Unavailable(cause) => Error::Open { location: location.to_string(), cause },
            other => other,
        })
    }

    /// A transaction with [`Access::Exclusive`].
    pub(crate) fn begin(&mut self) -> Result<Transaction<'_>> {
        self.begin_with(Access::Exclusive)
    }

    pub(crate) fn begin_with(&mut self, access: Access) -> Result<Transaction<'_>> {
        // Made first, because PostgreSQL may begin and then fail to get its lock.
        let transaction = Transaction(self);
        match &self.0 {
            Engine::Sqlite(connection) => connection.begin(access)?,
            Engine::Postgres(connection) => connection.begin(access)?,
        }
        Ok(transaction)
    }

    /// A transaction with [`Access::Exclusive`], if that takes no waiting for a lock or the network.
    pub(crate) fn try_begin(&mut self) -> Option<Transaction<'_>> {
        let Engine::Sqlite(connection) = &mut self.0 else { return None };
        connection.try_begin().unwrap_or(false).then(|| Transaction(self))
    }

    /// Moves SQLite's write-ahead log into the database and frees its disk space. False if others are using it.
    pub(crate) fn truncate_wal(&mut self) -> Result<bool> {
        let Engine::Sqlite(connection) = &mut self.0 else { return Ok(false) };
        connection.truncate_wal()
    }

    /// Saves SQLite's write-ahead log if it was deleted, and has other processes wait for that. Call it every second or so.
    pub(crate) fn watch_files(&self) {
        if let Engine::Sqlite(connection) = &self.0 {
            connection.watch_files();
        }
    }

    /// Gives SQLite's unused pages back to the file system, if there is room to do so.
    pub(crate) fn shrink(&mut self) -> Result<()> {
        let Engine::Sqlite(connection) = &mut self.0 else { return Ok(()) };
        connection.shrink()
    }

    /// Takes the space of a disk reserve that was released.
    pub(crate) fn restore_reserve(&mut self) -> Result<()> {
        let transaction = self.begin()?;
        let Engine::Sqlite(connection) = &transaction.0.0 else { return Ok(()) };
        connection.top_up_reserve()
    }

    /// The id of the row that this connection last inserted. Only SQLite tells it, and numbers rows consecutively.
    pub(crate) fn last_inserted_id(&self) -> Option<i64> {
        let Engine::Sqlite(connection) = &self.0 else { return None };
        Some(connection.last_inserted_id())
    }

    /// Whether each statement is a trip over the network.
    pub(crate) fn is_remote(&self) -> bool {
        matches!(self.0, Engine::Postgres(_))
    }

    /// Shows `visit` each row, until it breaks off.
    pub(crate) fn each(
        &self,
        sql: &str,
        parameters: Parameters<'_>,
        mut visit: impl FnMut(Row<'_>) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        match &self.0 {
            Engine::Sqlite(connection) => connection.each(sql, parameters, &mut visit),
            Engine::Postgres(connection) => connection.each(sql, parameters, &mut visit),
        }
    }

    pub(crate) fn all<T>(
        &self,
        sql: &str,
        parameters: Parameters<'_>,
        mut read: impl FnMut(Row<'_>) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut all = Vec::new();
        self.each(sql, parameters, |row| read(row).map(|one| all.push(one)).map(ControlFlow::Continue))?;
        Ok(all)
    }

    /// The one value that a statement gives, if it gives a row.
    pub(crate) fn optional<T: Column>(&self, sql: &str, parameters: Parameters<'_>) -> Result<Option<T>> {
        Ok(self.all(sql, parameters, |row| row.get(0))?.pop())
    }

    pub(crate) fn one<T: Column>(&self, sql: &str, parameters: Parameters<'_>) -> Result<T> {
        self.optional(sql, parameters)?
            .ok_or_else(|| Error::unavailable("a row that it always has is missing"))
    }
}

impl Transaction<'_> {
    /// Returns how many rows it changed.
    pub(crate) fn execute(&self, sql: &str, parameters: Parameters<'_>) -> Result<usize> {
        match &self.0.0 {
            Engine::Sqlite(connection) => connection.execute(sql, parameters),
            Engine::Postgres(connection) => connection.execute(sql, parameters),
        }
    }

    /// Wakes the [listeners](listen) of every gateway, if this commits.
    pub(crate) fn announce(&self) -> Result<()> {
        if self.is_remote() { self.execute(postgres::ANNOUNCE, params![]).map(drop) } else { Ok(()) }
    }

    pub(crate) fn commit(self) -> Result<()> {
        match &self.0.0 {
            Engine::Sqlite(connection) => connection.commit(),
            Engine::Postgres(connection) => connection.commit(),
        }
    }
}

impl Deref for Transaction<'_> {
    type Target = Database;

    fn deref(&self) -> &Database {
        self.0
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        match &self.0.0 {
            Engine::Sqlite(connection) => connection.abandon(),
            Engine::Postgres(connection) => connection.abandon(),
        }
    }
}

/// Passes announcements on to `notifications` for as long as the handle is kept. SQLite has none.
pub(crate) fn listen(
    location: &Location,
    notifications: watch::Sender<()>,
) -> Result<Option<AbortOnDropHandle<()>>> {
    match location {
        Location::Folder(_) => Ok(None),
        Location::Postgres(server) => postgres::listen(server, notifications).map(Some),
    }
}

/// Runs work that may wait for the disk, the network or a lock away from the async threads.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(Error::unavailable)?
}
