//! Encrypts and hashes the secrets in the store under a master key that is kept outside it.

use std::env::{self, VarError};

use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use ring::hmac::{self, HMAC_SHA256};

use crate::engine::Location;
use crate::error::{Error, Result};
use crate::key_file::load_or_create_key;

const VARIABLE: &str = "WARDPOST_MASTER_KEY";
const FILE: &str = "master.key";

/// The first byte of what is stored. The nonce and the ciphertext follow.
const FORMAT: u8 = 1;

/// Half of an HMAC-SHA256 is enough, and keeps records short.
const HASH_BYTES: usize = 16;

/// The key that secrets are encrypted and hashed with.
pub(crate) struct MasterKey {
    cipher: LessSafeKey,
    /// Derived from the master key, so that no key serves two algorithms.
    hasher: hmac::Key,
}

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

    /// The same, but None where a key would have to be made.
    pub(crate) fn load_existing(location: &Location) -> Result<Option<Self>> {
        let lacks_file = matches!(location, Location::Folder(folder) if !folder.join(FILE).exists());
        if lacks_file && env::var_os(VARIABLE).is_none() { Ok(None) } else { Self::load(location).map(Some) }
    }

    pub(crate) fn new(origin: &str, key: &str) -> Result<Self> {
        let key = hex::decode(key.trim()).unwrap_or_default();
        let cipher = UnboundKey::new(&CHACHA20_POLY1305, &key).map_err(|_| {
            Error::Setting(format!("{origin} must hold 64 hexadecimal digits, the master key"))
        })?;
        let derived = hmac::sign(&hmac::Key::new(HMAC_SHA256, &key), b"wardpost keyed hash");
        Ok(Self { cipher: LessSafeKey::new(cipher), hasher: hmac::Key::new(HMAC_SHA256, derived.as_ref()) })
    }

    /// A keyed hash of `parts`, in hex.
    pub(crate) fn hash(&self, parts: &[&str]) -> String {
        let mut context = hmac::Context::with_key(&self.hasher);
        for part in parts {
            context.update(&(part.len() as u64).to_be_bytes());
            context.update(part.as_bytes());
        }
        hex::encode(&context.sign().as_ref()[..HASH_BYTES])
    }

    /// `name` says what the secret is, so that it opens in no other row.
    pub(crate) fn seal(&self, name: &str, secret: &[u8]) -> Result<Vec<u8>> {
        let (mut nonce, mut text) = ([0; NONCE_LEN], secret.to_vec());
        getrandom::fill(&mut nonce).map_err(Error::unavailable)?;
        let sealing = self.cipher.seal_in_place_append_tag(
            Nonce::assume_unique_for_key(nonce),
            Aad::from(name),
            &mut text,
        );
        sealing.map_err(Error::unavailable)?;
        Ok([&[FORMAT], &nonce[..], &text].concat())
    }

    /// None if it was altered, moved, or sealed under another key.
    pub(crate) fn open(&self, name: &str, sealed: &[u8]) -> Option<Vec<u8>> {
        let (nonce, text) = sealed.strip_prefix(&[FORMAT])?.split_first_chunk()?;
        let mut text = text.to_vec();
        Some(
            self.cipher
                .open_in_place(Nonce::assume_unique_for_key(*nonce), Aad::from(name), &mut text)
                .ok()?
                .to_vec(),
        )
    }
}
