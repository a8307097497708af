//! The key pair that signs chain tokens.

/// An Ed25519 key pair. It has no `Debug`, so that it cannot reach a log.
#[derive(Clone)]
pub struct SigningKey {
    /// Its `kid`.
    pub id: String,
    /// The public key, of 32 bytes.
    pub public: Vec<u8>,
    /// The private key, as a PKCS #8 document.
    pub private: Vec<u8>,
}

impl SigningKey {
    /// The associated data with which its private half is encrypted.
    pub(crate) fn sealed_name(&self) -> String {
        format!("signing key {}", self.id)
    }
}
