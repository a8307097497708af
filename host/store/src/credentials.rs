//! Credentials, encrypted, and who may use them.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use wardpost_model::credentials::{Credential, Grant};

use crate::{Result, Store};

/// All that is known of a credential but its value.
#[derive(Clone, Debug, Serialize)]
pub struct CredentialFacts {
    /// What placeholders call it.
    pub id: String,
    /// 1 when first set, and one more with each rotation.
    pub version: i64,
    /// When it got its present value.
    pub set_at: Timestamp,
    /// When it stops being filled in.
    pub expires: Option<Timestamp>,
    /// When a call last needed it.
    pub last_used: Option<Timestamp>,
    /// Where agents may use it.
    pub grants: Vec<Grant>,
}

/// When a credential's new value stops being filled in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Expiry {
    /// When its old value would have; never, if it had none.
    #[default]
    Unchanged,
    /// At no time.
    Never,
    /// At this time.
    At(Timestamp),
}

impl Expiry {
    /// The time that it stands for, in a credential that expired at `old`.
    pub fn after(self, old: Option<Timestamp>) -> Option<Timestamp> {
        match self {
            Self::Unchanged => old,
            Self::Never => None,
            Self::At(time) => Some(time),
        }
    }
}

/// Makes a new value depend on whether the credential exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SetMode {
    /// Only if it does not, so that no value is overwritten.
    Add,
    /// Only if it does, so that a revoked one does not come back.
    Rotate,
}

impl SetMode {
    pub(crate) fn allows(self, exists: bool) -> bool {
        exists == (self == Self::Rotate)
    }
}

/// What an operator does to a credential. It has no `Debug`, so that a value cannot reach a log.
pub enum CredentialChange {
    /// Gives it a value, keeping its grants and perhaps adding one.
    Set {
        /// The secret.
        value: String,
        /// When that stops being filled in.
        expires: Expiry,
        /// With none, it adds or rotates as needed.
        mode: Option<SetMode>,
        /// A grant to add.
        grant: Option<Grant>,
    },
    /// Adds a grant.
    Grant(Grant),
    /// Withdraws the grants of this agent.
    Withdraw(String),
    /// Forgets its value and its grants.
    Revoke,
}

fn sealed_name(id: &str) -> String {
    format!("credential {id}")
}

impl Store {
    /// Whether `change` has anything to act on. It fails for a value that gateways could not decrypt.
    pub async fn can_change_credential(&self, id: &str, change: &CredentialChange) -> Result<bool> {
        let known = self.credential(id).await?;
        Ok(match change {
            CredentialChange::Set { mode, .. } => {
                self.check_master_key(Some(id)).await?;
                mode.is_none_or(|mode| mode.allows(known.is_some()))
            }
            CredentialChange::Grant(_) | CredentialChange::Revoke => known.is_some(),
            CredentialChange::Withdraw(agent) => {
                known.is_some_and(|known| known.grants.iter().any(|grant| grant.agent == *agent))
            }
        })
    }

    /// Makes `change`, and says whether there was anything to change.
    pub async fn change_credential(&self, id: &str, change: CredentialChange) -> Result<bool> {
        let sealed = match &change {
            CredentialChange::Set { value, .. } => self.seal().close(&sealed_name(id), value.as_bytes())?,
            _ => Vec::new(),
        };
        let id = id.to_owned();
        self.aside(move |database| database.change_credential(&id, &change, &sealed)).await
    }

    /// The credential of this id, if there is one.
    pub async fn credential(&self, id: &str) -> Result<Option<CredentialFacts>> {
        Ok(self.credentials().await?.into_iter().find(|known| known.id == id))
    }

    /// Every credential, by id.
    pub async fn credentials(&self) -> Result<Vec<CredentialFacts>> {
        Ok(self.read(|database| database.credentials()).await?.into_iter().map(|(facts, _)| facts).collect())
    }

    /// A number that grows with every change.
    pub async fn credential_revision(&self) -> Result<i64> {
        self.read(|database| database.credential_revision()).await
    }

    /// Every credential with its value, and a revision that they are at least as new as.
    pub async fn open_credentials(&self) -> Result<(i64, BTreeMap<String, Credential>)> {
        let revision = self.credential_revision().await?;
        let open = |(CredentialFacts { id, expires, grants, .. }, sealed): (_, Vec<u8>)| {
            let value = self.seal().open(&sealed_name(&id), &sealed).and_then(|value| value.try_into().ok());
            (id, Credential { value, expires, grants })
        };
        Ok((revision, self.read(|database| database.credentials()).await?.into_iter().map(open).collect()))
    }

    /// Notes that calls have just needed these credentials.
    pub async fn touch_credentials(&self, ids: Vec<String>) -> Result<()> {
        self.aside(move |database| database.touch_credentials(&ids)).await
    }
}
