//! The one hash that Wardpost shows to people.

use std::sync::Arc;

use sha2::{Digest, Sha256};

/// The SHA-256 of `bytes` in lower-case hex.
pub fn sha256_hex(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// A file's contents with their hash. Clones share the contents.
#[derive(Clone)]
pub struct HashedFile {
    /// The file's bytes.
    pub contents: Arc<[u8]>,
    /// Their SHA-256 in lower-case hex.
    pub sha256: String,
}

impl HashedFile {
    /// Copies and hashes `contents`.
    pub fn new(contents: &[u8]) -> Self {
        Self { sha256: sha256_hex(contents), contents: contents.into() }
    }
}
