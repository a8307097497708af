//! The keys that sign chain tokens, which every gateway on the store shares.

use crate::{Result, Store};

/// An Ed25519 key pair. It has no `Debug`, so that it cannot reach a log.
#[derive(Clone)]
pub struct SigningKey {
    /// Its `kid`.
    pub id: String,
    /// 32 bytes.
    pub public: Vec<u8>,
    /// A PKCS #8 document.
    pub private: Vec<u8>,
}

impl Store {
    /// The key that signs. If there is none yet, `make_first` is asked for one.
    pub async fn signing_key(&self, make_first: fn() -> Result<SigningKey>) -> Result<SigningKey> {
        self.aside(move |database| database.signing_key(make_first)).await
    }

    /// Makes `next` the key that signs. Earlier ones go on verifying for a day, unless they are revoked.
    pub async fn rotate_signing_key(&self, next: SigningKey, revoke: bool) -> Result<()> {
        self.aside(move |database| database.rotate_signing_key(&next, revoke)).await
    }

    /// The id and public half of each key that verifies.
    pub async fn verifying_keys(&self) -> Result<Vec<(String, Vec<u8>)>> {
        self.read(|database| database.verifying_keys()).await
    }
}
