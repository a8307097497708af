//! Stores credentials encrypted under the master key, with their grants.

use std::collections::BTreeMap;

use wardpost_model::credentials::Credential;

use super::handle::Store;
use crate::error::Result;
use crate::types::{CredentialChange, CredentialMetadata};

pub(super) fn sealed_name(id: &str) -> String {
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
            CredentialChange::Set { value, .. } => {
                self.master_key().seal(&sealed_name(id), value.as_bytes())?
            }
            _ => Vec::new(),
        };
        let id = id.to_owned();
        self.in_background(move |database| database.change_credential(&id, &change, &sealed)).await
    }

    /// The credential of this id, if there is one.
    pub async fn credential(&self, id: &str) -> Result<Option<CredentialMetadata>> {
        Ok(self.credentials().await?.into_iter().find(|known| known.id == id))
    }

    /// Every credential, by id.
    pub async fn credentials(&self) -> Result<Vec<CredentialMetadata>> {
        Ok(self.read(|database| database.credentials()).await?.into_iter().map(|(facts, _)| facts).collect())
    }

    /// A number that grows with every change.
    pub async fn credential_revision(&self) -> Result<i64> {
        self.read(|database| database.credential_revision()).await
    }

    /// Every credential with its value, and a revision that they are at least as new as.
    pub async fn open_credentials(&self) -> Result<(i64, BTreeMap<String, Credential>)> {
        let revision = self.credential_revision().await?;
        let open = |(CredentialMetadata { id, expires, grants, .. }, sealed): (_, Vec<u8>)| {
            let value =
                self.master_key().open(&sealed_name(&id), &sealed).and_then(|value| value.try_into().ok());
            (id, Credential { value, expires, grants })
        };
        Ok((revision, self.read(|database| database.credentials()).await?.into_iter().map(open).collect()))
    }

    /// Notes that calls have just needed these credentials.
    pub async fn touch_credentials(&self, ids: Vec<String>) -> Result<()> {
        self.in_background(move |database| database.touch_credentials(&ids)).await
    }
}
