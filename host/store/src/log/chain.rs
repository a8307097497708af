//! The hash chain of one process. This is a stored format.

use sha2::{Digest, Sha256};
use wardpost_model::sha256_hex;

/// The last record of one process's hash chain.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChainHead {
    /// The chain's number. Chains are numbered as they start.
    pub number: i64,
    /// The process that writes it.
    pub gateway: String,
    /// The number of its last record.
    pub seq: i64,
    /// That record's hash.
    pub hash: String,
}

impl ChainHead {
    /// An empty chain. Its hash covers its number, so chains cannot be renumbered to close a gap.
    pub(crate) fn start(number: i64, gateway: &str) -> Self {
        Self { number, gateway: gateway.to_owned(), seq: 0, hash: sha256_hex(format!("{number} {gateway}")) }
    }

    pub(crate) fn append(&mut self, body: &str) {
        self.seq += 1;
        self.hash = hex::encode(Sha256::new().chain_update(&self.hash).chain_update(body).finalize());
    }
}
