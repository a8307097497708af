//! Statements on exceptions.

use jiff::Timestamp;
use uuid::Uuid;

use crate::engine::{Database, Parameters, Transaction, params};
use crate::error::{Error, Result};
use crate::types::Exception;

impl Database {
    /// Those in force for either of `bindings` in the run with the id `run`.
    pub(crate) fn exceptions_for(
        &self,
        bindings: &[String; 2],
        run: &str,
        now: Timestamp,
    ) -> Result<Vec<Exception>> {
        let condition = "binding IN ($2, $3)
            AND (run_owner IS NULL OR run_owner = (SELECT runs.agent FROM runs WHERE runs.id = $4))";
        self.exceptions_where(condition, params![now, bindings[0], bindings[1], run])
    }

    pub(crate) fn exceptions(&self, now: Timestamp) -> Result<Vec<Exception>> {
        self.exceptions_where("TRUE", params![now])
    }

    pub(crate) fn exception(&self, id: Uuid, now: Timestamp) -> Result<Option<Exception>> {
        Ok(self.exceptions_where("id = $2", params![now, id.to_string()])?.pop())
    }

    /// `$1` is the time. Lasting ones come first, so that a call which has both keeps its single-use one.
    fn exceptions_where(&self, condition: &str, parameters: Parameters<'_>) -> Result<Vec<Exception>> {
        let select = format!(
            "SELECT body FROM exceptions WHERE NOT is_spent AND (ends IS NULL OR ends > $1) AND {condition}
             ORDER BY ends IS NOT NULL, id"
        );
        self.all(&select, parameters, |row| {
            serde_json::from_str(&row.get::<String>(0)?).map_err(Error::unavailable)
        })
    }

    /// It replaces a single-use exception for the same decision, and gives way to a lasting one.
    pub(crate) fn add_exception(&mut self, exception: &Exception, binding: &str, run: &str) -> Result<()> {
        let body = serde_json::to_string(exception).map_err(Error::unavailable)?;
        let run = exception.is_single_use().then_some(run);
        let transaction = self.begin()?;
        transaction.execute(
            "INSERT INTO exceptions (id, agent, binding, run_owner, ends, body)
             VALUES ($1, $2, $3, (SELECT runs.agent FROM runs WHERE runs.id = $4), $5, $6)
             ON CONFLICT (id) DO UPDATE
                 SET binding = $3, run_owner = excluded.run_owner, ends = $5, is_spent = FALSE, body = $6
                 WHERE exceptions.ends IS NOT NULL",
            params![exception.id.to_string(), exception.agent, binding, run, exception.expires, body],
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

    pub(crate) fn remove_exception(&mut self, id: Uuid) -> Result<()> {
        let transaction = self.begin()?;
        transaction.execute("DELETE FROM exceptions WHERE id = $1", params![id.to_string()])?;
        transaction.commit()
    }
}

impl Transaction<'_> {
    pub(super) fn sweep_exceptions(&self, now: i64) -> Result<()> {
        self.execute("DELETE FROM exceptions WHERE ends <= $1", params![now]).map(drop)
    }
}
