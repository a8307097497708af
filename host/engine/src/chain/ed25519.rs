//! Makes the keys that sign chain tokens.

use ring::rand::SystemRandom;
use ring::signature::{Ed25519KeyPair, KeyPair};
use wardpost_model::{cut, sha256_hex};
use wardpost_store::SigningKey;

/// None if the system has no randomness to give.
pub(crate) fn generate() -> Option<SigningKey> {
    let private = Ed25519KeyPair::generate_pkcs8(&SystemRandom::new()).ok()?.as_ref().to_vec();
    let public = Ed25519KeyPair::from_pkcs8(&private).ok()?.public_key().as_ref().to_vec();
    Some(SigningKey { id: cut(&sha256_hex(&public), 16).to_owned(), public, private })
}
