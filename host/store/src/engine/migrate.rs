//! Brings a store up to this release's format.

use super::database::{Database, Engine};
use super::value::params;
use crate::error::{Error, Result};

/// A store's format is the number of these that it has had. A released one never changes.
const MIGRATIONS: &[&str] = &[
    include_str!("../../migrations/0001_first.sql"),
    include_str!("../../migrations/0002_pruning_and_rollbacks.sql"),
    include_str!("../../migrations/0003_exceptions.sql"),
    include_str!("../../migrations/0004_secrets.sql"),
];
pub(crate) const LATEST: i64 = MIGRATIONS.len() as i64;

/// What a migration says, and how SQLite and PostgreSQL say it.
const DIALECTS: [(&str, &str, &str); 3] = [
    ("{serial}", "INTEGER PRIMARY KEY", "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY"),
    ("{bytes}", "BLOB", "BYTEA"),
    ("{clustered}", "WITHOUT ROWID", ""),
];

impl Database {
    pub(super) fn migrate(&mut self) -> Result<()> {
        if self.format()? == LATEST {
            return Ok(());
        }
        let transaction = self.begin()?;
        // Another process may have migrated while this one waited for the lock.
        let applied = transaction.format()?;
        transaction.script("CREATE TABLE IF NOT EXISTS migrations (number BIGINT PRIMARY KEY)")?;
        for (number, sql) in (1..).zip(MIGRATIONS).filter(|(number, _)| *number > applied) {
            let translate = |sql: String, (word, sqlite, postgres)| {
                sql.replace::<&str>(word, if transaction.is_remote() { postgres } else { sqlite })
            };
            transaction.script(&DIALECTS.into_iter().fold((*sql).to_owned(), translate))?;
            transaction.execute("INSERT INTO migrations (number) VALUES ($1)", params![number])?;
        }
        transaction.commit()
    }

    /// The store's format, or 0 if it is empty. One that this release does not know is an error.
    pub(crate) fn format(&self) -> Result<i64> {
        let has_table = match self.0 {
            Engine::Sqlite(_) => "SELECT COUNT(*) > 0 FROM sqlite_schema WHERE name = 'migrations'",
            // Not `to_regclass`, whose cache may not know of a table made while this waited for its lock.
            Engine::Postgres(_) => {
                "SELECT COUNT(*) > 0 FROM pg_tables WHERE tablename = 'migrations' AND schemaname = ANY (current_schemas(false))"
            }
        };
        if !self.one(has_table, params![])? {
            return Ok(0);
        }
        match self.one("SELECT COALESCE(MAX(number), 0) FROM migrations", params![])? {
            found if found > LATEST => Err(Error::NewerFormat { found, known: LATEST }),
            found => Ok(found),
        }
    }

    /// Runs several statements that have no parameters.
    pub(crate) fn script(&self, sql: &str) -> Result<()> {
        match &self.0 {
            Engine::Sqlite(connection) => connection.script(sql),
            Engine::Postgres(connection) => connection.script(sql),
        }
    }
}
