//! Encrypts the secrets in the store under a master key that is kept outside it.

use std::env::{self, VarError};

use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};

use crate::engine::Location;
use crate::error::{Error, Result};
use crate::key_file::load_or_create_key;

const VARIABLE: &str = "WARDPOST_MASTER_KEY";
const FILE: &str = "master.key";

/// The first byte of what is stored. The nonce and the ciphertext follow.
const FORMAT: u8 = 1;

/// The key that secrets are encrypted with, by ChaCha20-Poly1305.
pub(crate) struct MasterKey(LessSafeKey);

impl MasterKey {
    /// With the key in the environment, or else with that beside a SQLite file, which is made if it is missing.
    pub(crate) fn load(location: &Location) -> Result<Self> {
        match (env::var(VARIABLE), location) {
            (Err(VarError::NotPresent), Location::Folder(folder)) => {
                let file = folder.join(FILE);
                let unusable = |cause| Error::MasterKey(format!("{}: {cause}", file.display()));
                Self::new(&file.display().to_string(), &load_or_create_key(&file).map_err(unusable)?)
            }
            (key, _) => Self::new(VARIABLE, &key.unwrap_or_default()),
        }
    }

    pub(crate) fn new(origin: &str, key: &str) -> Result<Self> {
        let key = hex::decode(key.trim()).ok().and_then(|key| UnboundKey::new(&CHACHA20_POLY1305, &key).ok());
        let key = key.ok_or_else(|| {
            Error::Setting(format!("{origin} must hold 64 hexadecimal digits, the master key"))
        })?;
        Ok(Self(LessSafeKey::new(key)))
    }

    /// `name` says what the secret is, so that it opens in no other row.
    pub(crate) fn seal(&self, name: &str, secret: &[u8]) -> Result<Vec<u8>> {
        let (mut nonce, mut text) = ([0; NONCE_LEN], secret.to_vec());
        getrandom::fill(&mut nonce).map_err(Error::unavailable)?;
        let sealing =
            self.0.seal_in_place_append_tag(Nonce::assume_unique_for_key(nonce), Aad::from(name), &mut text);
        sealing.map_err(Error::unavailable)?;
        Ok([&[FORMAT], &nonce[..], &text].concat())
    }

    /// None if it was altered, moved, or sealed under another key.
    pub(crate) fn open(&self, name: &str, sealed: &[u8]) -> Option<Vec<u8>> {
        let (nonce, text) = sealed.strip_prefix(&[FORMAT])?.split_first_chunk()?;
        let mut text = text.to_vec();
        Some(
            self.0
                .open_in_place(Nonce::assume_unique_for_key(*nonce), Aad::from(name), &mut text)
                .ok()?
                .to_vec(),
        )
    }
}
