//! Statements on exceptions.

use jiff::Timestamp;
use uuid::Uuid;
use wardpost_model::CallHashes;

use crate::engine::{Database, Parameters, Transaction, params};
use crate::error::{Error, Result};
use crate::types::Exception;

impl Database {
    /// Those that have either of `hashes` and apply in the run with the id `run`, spent or not.
    pub(crate) fn exceptions_for(
        &self,
        hashes: &CallHashes,
        run: &str,
        now: Timestamp,
    ) -> Result<Vec<Exception>> {
        let condition = "(call = $2 OR file = $3)
            AND (run_owner IS NULL OR run_owner = (SELECT runs.agent FROM runs WHERE runs.id = $4))";
        self.exceptions_where(condition, params![now, hashes.call, hashes.file, run])
    }

    pub(crate) fn exceptions(&self, now: Timestamp) -> Result<Vec<Exception>> {
        self.exceptions_where("NOT is_spent", params![now])
    }

    pub(crate) fn exception(&self, id: Uuid, now: Timestamp) -> Result<Option<Exception>> {
        Ok(self.exceptions_where("NOT is_spent AND id = $2", params![now, id.to_string()])?.pop())
    }

    /// `$1` is the time. Lasting ones come first, so that a call which has both keeps its single-use one.
    fn exceptions_where(&self, condition: &str, parameters: Parameters<'_>) -> Result<Vec<Exception>> {
        let select = format!(
            "SELECT body, is_spent FROM exceptions WHERE (ends IS NULL OR ends > $1) AND {condition}
             ORDER BY ends IS NOT NULL, id"
        );
        self.all(&select, parameters, |row| {
            let exception: Exception =
                serde_json::from_str(&row.get::<String>(0)?).map_err(Error::unavailable)?;
            Ok(Exception { is_spent: row.get(1)?, ..exception })
        })
    }

    /// It replaces a single-use exception for the same decision, and gives way to a lasting one.
    pub(crate) fn add_exception(&mut self, exception: &Exception, run: &str) -> Result<()> {
        let Exception { id, agent, hashes, expires, .. } = exception;
        let body = serde_json::to_string(exception).map_err(Error::unavailable)?;
        let transaction = self.begin()?;
        transaction.execute(
            "INSERT INTO exceptions (id, agent, call, file, run_owner, ends, body)
             VALUES ($1, $2, $3, $4, (SELECT runs.agent FROM runs WHERE runs.id = $5), $6, $7)
             ON CONFLICT (id) DO UPDATE SET run_owner = excluded.run_owner, ends = $6, is_spent = FALSE, body = $7
                 WHERE exceptions.ends IS NOT NULL",
            params![id.to_string(), agent, hashes.call, hashes.file, expires.and(Some(run)), expires, body],
        )?;
        transaction.commit()
    }

    /// False if it was in that state already, or is gone.
    pub(crate) fn set_exception_spent(&mut self, id: Uuid, is_spent: bool) -> Result<bool> {
        let transaction = self.begin()?;
        let update =
            "UPDATE exceptions SET is_spent = $1 WHERE id = $2 AND is_spent <> $1 AND ends IS NOT NULL";
        let changed = transaction.execute(update, params![is_spent, id.to_string()])?;
        transaction.commit().map(|()| changed > 0)
    }

    pub(crate) fn remove_exception(&mut self, Exception { id, approval_id, .. }: &Exception) -> Result<()> {
        let transaction = self.begin()?;
        transaction.execute("DELETE FROM exceptions WHERE id = $1", params![id.to_string()])?;
        transaction.execute(
            "UPDATE approvals SET binding = NULL, ends = $1 WHERE id = $2 AND state = 'approved' AND ends > $1",
            params![Timestamp::now(), approval_id],
        )?;
        transaction.commit()
    }
}

impl Transaction<'_> {
    pub(super) fn sweep_exceptions(&self, now: i64) -> Result<()> {
        self.execute("DELETE FROM exceptions WHERE ends <= $1", params![now]).map(drop)
    }
}
