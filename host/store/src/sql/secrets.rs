//! Statements on sealed secrets. Each change is one statement, so gateways agree on who made it.

use jiff::Timestamp;

use crate::engine::{Database, Parameters, Row, params};
use crate::error::Result;
use crate::types::Secret;

fn sealed(row: Row<'_>) -> Result<Secret> {
    Ok(Secret { name: row.get(0)?, value: row.get(1)?, version: row.get(2)? })
}

impl Database {
    pub(crate) fn secret(&self, name: &str) -> Result<Option<Secret>> {
        let select = "SELECT name, sealed, version FROM secrets WHERE name = $1 AND ends > $2";
        Ok(self.all(select, params![name, Timestamp::now()], sealed)?.pop())
    }

    pub(crate) fn secrets(&self, prefix: &str) -> Result<Vec<Secret>> {
        let select = "SELECT name, sealed, version FROM secrets
                      WHERE substr(name, 1, length(CAST($1 AS TEXT))) = $1 AND ends > $2 ORDER BY name";
        self.all(select, params![prefix, Timestamp::now()], sealed)
    }

    /// Versions start from the time, so that a name which is removed and used again repeats none.
    pub(crate) fn put_secret(&mut self, name: &str, sealed: &[u8], ends: i64) -> Result<()> {
        let insert = "INSERT INTO secrets (name, sealed, version, ends) VALUES ($1, $2, $3, $4)
                      ON CONFLICT (name) DO UPDATE SET sealed = $2, version = secrets.version + 1, ends = $4, leased_until = 0";
        self.change(insert, params![name, sealed, Timestamp::now(), ends]).map(drop)
    }

    pub(crate) fn replace_secret(&mut self, name: &str, version: i64, sealed: &[u8]) -> Result<bool> {
        let update = "UPDATE secrets SET sealed = $1, version = version + 1, leased_until = 0 WHERE name = $2 AND version = $3";
        self.change(update, params![sealed, name, version])
    }

    pub(crate) fn lease_secret(&mut self, name: &str, version: i64, until: Timestamp) -> Result<bool> {
        let update =
            "UPDATE secrets SET leased_until = $1 WHERE name = $2 AND version = $3 AND leased_until <= $4";
        self.change(update, params![until, name, version, Timestamp::now()])
    }

    pub(crate) fn remove_secret(&mut self, name: &str) -> Result<bool> {
        self.change("DELETE FROM secrets WHERE name = $1 AND ends > $2", params![name, Timestamp::now()])
    }

    /// Commits one statement, and says whether it changed a row.
    fn change(&mut self, sql: &str, parameters: Parameters<'_>) -> Result<bool> {
        let transaction = self.begin()?;
        let changed = transaction.execute(sql, parameters)?;
        transaction.commit().map(|()| changed > 0)
    }
}
