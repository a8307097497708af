//! Statements on credentials.

use jiff::Timestamp;
use wardpost_model::credentials::Grant;

use crate::engine::{Database, Transaction, params};
use crate::error::Result;
use crate::types::{CredentialChange, CredentialMetadata};

impl Database {
    pub(crate) fn credential_revision(&self) -> Result<i64> {
        self.one("SELECT number FROM credential_revision", params![])
    }

    /// Each with its sealed value. One statement, so that no value is seen with the grants of another moment.
    pub(crate) fn credentials(&self) -> Result<Vec<(CredentialMetadata, Vec<u8>)>> {
        let select = "SELECT id, sealed, version, set_at, expires, last_used, agent, tool, arg
                      FROM credentials LEFT JOIN credential_grants ON credential = id ORDER BY id, agent, tool, arg";
        let mut all = Vec::<(CredentialMetadata, _)>::new();
        self.all(select, params![], |row| {
            let id: String = row.get(0)?;
            if all.last().is_none_or(|(last, _)| last.id != id) {
                let (version, set_at, expires, last_used) =
                    (row.get(2)?, row.get(3)?, row.get(4)?, row.get(5)?);
                all.push((
                    CredentialMetadata { id, version, set_at, expires, last_used, grants: Vec::new() },
                    row.get(1)?,
                ));
            }
            if let Some(((facts, _), agent)) = all.last_mut().zip(row.get::<Option<String>>(6)?) {
                facts.grants.push(Grant { agent, tool: row.get(7)?, arg: row.get(8)? });
            }
            Ok(())
        })?;
        Ok(all)
    }

    pub(crate) fn change_credential(
        &mut self,
        id: &str,
        change: &CredentialChange,
        sealed: &[u8],
    ) -> Result<bool> {
        let transaction = self.begin()?;
        let changed = match change {
            CredentialChange::Set { expires, mode, grant, .. } => {
                let old: Option<Option<Timestamp>> =
                    transaction.optional("SELECT expires FROM credentials WHERE id = $1", params![id])?;
                if mode.is_some_and(|mode| !mode.allows(old.is_some())) {
                    return Ok(false);
                }
                let expires = expires.after(old.flatten());
                transaction.execute(
                    "INSERT INTO credentials (id, sealed, version, set_at, expires) VALUES ($1, $2, 1, $3, $4)
                     ON CONFLICT (id) DO UPDATE SET
                         sealed = $2, version = credentials.version + 1, set_at = $3, expires = $4",
                    params![id, sealed, Timestamp::now().as_microsecond(), expires.map(Timestamp::as_microsecond)],
                )?;
                grant.as_ref().map_or(Ok(1), |grant| transaction.grant(id, grant))?
            }
            CredentialChange::Grant(grant) => transaction.grant(id, grant)?,
            CredentialChange::Withdraw(agent) => transaction.execute(
                "DELETE FROM credential_grants WHERE credential = $1 AND agent = $2",
                params![id, agent],
            )?,
            CredentialChange::Revoke => {
                transaction.execute("DELETE FROM credential_grants WHERE credential = $1", params![id])?;
                transaction.execute("DELETE FROM credentials WHERE id = $1", params![id])?
            }
        };
        transaction.execute("UPDATE credential_revision SET number = number + 1", params![])?;
        transaction.announce()?;
        transaction.commit().map(|()| changed > 0)
    }

    pub(crate) fn touch_credentials(&mut self, ids: &[String]) -> Result<()> {
        let (transaction, now) = (self.begin()?, Timestamp::now().as_microsecond());
        for id in ids {
            transaction.execute("UPDATE credentials SET last_used = $1 WHERE id = $2", params![now, id])?;
        }
        transaction.commit()
    }
}

impl Transaction<'_> {
    /// Counts a grant that is there already, and none for a credential that is not.
    fn grant(&self, id: &str, Grant { agent, tool, arg }: &Grant) -> Result<usize> {
        self.execute(
            "INSERT INTO credential_grants (credential, agent, tool, arg) SELECT id, $1, $2, $3 FROM credentials WHERE id = $4
             ON CONFLICT (credential, agent, tool, arg) DO UPDATE SET arg = $3",
            params![agent, tool, arg, id],
        )
    }
}
