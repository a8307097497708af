//! Statements on the keys that sign chain tokens.

use jiff::Timestamp;
use wardpost_model::config::Delegation;

use crate::engine::{Database, Row, Transaction, params};
use crate::error::Result;
use crate::types::SigningKey;

/// A key that was retired before this has signed no token that is still valid.
fn horizon() -> i64 {
    Timestamp::now().as_microsecond() - i64::from(Delegation::MAX_SECONDS) * 1_000_000
}

impl Database {
    pub(crate) fn current_signing_key(&self) -> Result<Option<SigningKey>> {
        let key =
            |row: Row<'_>| Ok(SigningKey { id: row.get(0)?, public: row.get(1)?, private: row.get(2)? });
        Ok(self
            .all("SELECT id, public, private FROM signing_keys WHERE retired IS NULL", params![], key)?
            .pop())
    }

    pub(crate) fn signing_key(
        &mut self,
        make_first: impl FnOnce() -> Result<SigningKey>,
    ) -> Result<SigningKey> {
        if let Some(key) = self.current_signing_key()? {
            return Ok(key);
        }
        let transaction = self.begin()?;
        if let Some(key) = transaction.current_signing_key()? {
            return Ok(key);
        }
        let first = make_first()?;
        transaction.insert_key(&first)?;
        transaction.commit().map(|()| first)
    }

    pub(crate) fn rotate_signing_key(&mut self, next: &SigningKey, revoke: bool) -> Result<()> {
        let transaction = self.begin()?;
        let now = Timestamp::now().as_microsecond();
        transaction.execute(
            "UPDATE signing_keys SET retired = $1, private = NULL WHERE retired IS NULL",
            params![now],
        )?;
        transaction.execute(
            "DELETE FROM signing_keys WHERE retired < $1",
            params![if revoke { i64::MAX } else { horizon() }],
        )?;
        transaction.insert_key(next)?;
        transaction.commit()
    }

    pub(crate) fn verifying_keys(&self) -> Result<Vec<(String, Vec<u8>)>> {
        let select = "SELECT id, public FROM signing_keys WHERE retired IS NULL OR retired >= $1";
        self.all(select, params![horizon()], |row| Ok((row.get(0)?, row.get(1)?)))
    }
}

impl Transaction<'_> {
    fn insert_key(&self, key: &SigningKey) -> Result<()> {
        let insert = "INSERT INTO signing_keys (id, public, private) VALUES ($1, $2, $3)";
        self.execute(insert, params![key.id, key.public, key.private]).map(drop)
    }
}
