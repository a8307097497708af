//! The keys that sign chain tokens, which every gateway on the store shares.

use super::handle::Store;
use crate::error::{Error, Result};
use crate::types::SigningKey;

pub(super) fn foreign(secret: &str) -> Error {
    Error::MasterKey(format!(
        "it is not the one that encrypted {secret}; use that key, or change to this one with `wardpost keys rotate \
         --new-master-key`"
    ))
}

impl Store {
    /// The key that signs. If there is none yet, `make_first` is asked for one.
    pub async fn signing_key(&self, make_first: fn() -> Result<SigningKey>) -> Result<SigningKey> {
        let store = self.clone();
        let key =
            self.in_background(move |database| database.signing_key(|| store.sealed(make_first()?))).await?;
        self.opened(key)
    }

    /// Fails unless this process's master key is the store's: that of the signing key, or while there is none, that
    /// of every credential but the one that is being `replaced`.
    pub async fn check_master_key(&self, replaced: Option<&str>) -> Result<()> {
        if let Some(key) = self.read(|database| database.current_signing_key()).await? {
            return self.opened(key).map(drop);
        }
        let (_, known) = self.open_credentials().await?;
        match known.iter().find(|(id, known)| Some(id.as_str()) != replaced && known.value.is_none()) {
            Some((id, _)) => Err(foreign(&format!("the credential `{id}`"))),
            None => Ok(()),
        }
    }

    fn opened(&self, key: SigningKey) -> Result<SigningKey> {
        let private = self.master_key().open(&key.sealed_name(), &key.private);
        Ok(SigningKey { private: private.ok_or_else(|| foreign("the signing key"))?, ..key })
    }

    /// Makes `next` the key that signs. Earlier ones go on verifying for a day, unless they are revoked.
    pub async fn rotate_signing_key(&self, next: SigningKey, revoke: bool) -> Result<()> {
        let next = self.sealed(next)?;
        self.in_background(move |database| database.rotate_signing_key(&next, revoke)).await
    }

    fn sealed(&self, key: SigningKey) -> Result<SigningKey> {
        Ok(SigningKey { private: self.master_key().seal(&key.sealed_name(), &key.private)?, ..key })
    }

    /// The id and public half of each key that verifies.
    pub async fn verifying_keys(&self) -> Result<Vec<(String, Vec<u8>)>> {
        self.read(|database| database.verifying_keys()).await
    }
}
