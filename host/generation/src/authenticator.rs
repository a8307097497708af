//! Who a bearer key belongs to. Only hashes are kept, and they are compared in constant time.

use std::path::Path;

use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use wardpost_model::Principal;
use wardpost_model::config::{Config, pointer};
use wardpost_store::load_or_create_key;

use crate::error::LoadError;
use crate::options::Purpose;

type Hash = [u8; 32];

/// The bearer keys of one configuration.
#[derive(Default)]
pub struct Authenticator {
    agents: Vec<(Hash, Principal)>,
    admins: Vec<AdminKey>,
}

/// A key for the dashboard and the admin API: the shared one, or that of an `[admins.NAME]`.
pub struct AdminKey {
    hash: Hash,
    name: Option<String>,
}

impl AdminKey {
    /// Its name, unless it is the shared one.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// Text that differs for another key or name, so that sessions end when either changes.
    pub fn fingerprint(&self) -> String {
        hex::encode(
            Sha256::new_with_prefix(self.hash).chain_update(self.name().unwrap_or_default()).finalize(),
        )
    }
}

fn hash(key: &str) -> Hash {
    Sha256::digest(key.trim()).into()
}

fn written_hash(hex: &str) -> Option<Hash> {
    hex::decode(hex).ok()?.try_into().ok()
}

impl Authenticator {
    pub(crate) fn load(
        config: &Config,
        purpose: &Purpose,
        state_folder: &Path,
        warnings: &mut Vec<String>,
    ) -> Result<Self, LoadError> {
        if matches!(purpose, Purpose::Wrap { .. } | Purpose::Hook | Purpose::Crisis(_)) {
            return Ok(Self::default());
        }
        let serving = matches!(purpose, Purpose::Serve);
        if serving && config.gateway.store_url_env.is_some() && config.gateway.admin_key_env.is_none() {
            let place = config.source.location("/gateway/store_url_env");
            warnings.push(format!(
                "{place}: each machine makes its own admin key; set admin_key_env to share one"
            ));
        }
        let mut from_environment = |at: &str, variable: &str| {
            let key = std::env::var(variable).ok().filter(|key| !key.trim().is_empty());
            let missing = config.source.error(at, format!("the variable {variable} holds no key"));
            match key {
                None if serving => Err(missing.with_help("set it before starting the gateway")),
                None => {
                    warnings.push(missing.with_help("`serve` will need it").to_string());
                    Ok(None)
                }
                Some(key) => Ok(Some(hash(&key))),
            }
        };

        if let Some(variable) = config.auth.as_ref().and_then(|auth| auth.client_secret_env.as_ref()) {
            from_environment("/auth/client_secret_env", variable)?;
        }

        let mut keys = Self::default();
        let shared = match &config.gateway.admin_key_env {
            Some(variable) => from_environment("/gateway/admin_key_env", variable)?,
            None if serving => {
                let path = state_folder.join("admin.key");
                Some(hash(&load_or_create_key(&path).map_err(|cause| LoadError::AdminKey { path, cause })?))
            }
            None => None,
        };
        keys.admins.extend(shared.map(|hash| AdminKey { hash, name: None }));

        for (name, admin) in &config.admins {
            let at = pointer(&["admins", name]);
            let key = match &admin.key_env {
                Some(variable) => from_environment(&format!("{at}/key_env"), variable)?,
                None => admin.key_sha256.as_deref().and_then(written_hash),
            };
            let Some(key) = key else { continue };
            // This is what `sha256sum` prints for a variable that was not set.
            if key == hash("") {
                return Err(config
                    .source
                    .error(&at, format!("admin `{name}` has the hash of an empty key"))
                    .into());
            }
            if keys.is_taken(&key) {
                let error = config.source.error(&at, format!("admin `{name}` has the key of another admin"));
                return Err(error
                    .with_help("give each its own, because the key is what tells them apart")
                    .into());
            }
            keys.admins.push(AdminKey { hash: key, name: Some(name.clone()) });
        }

        let mut keyless = Vec::new();
        for (id, agent) in &config.agents {
            let at = pointer(&["agents", id]);
            let key = match (&agent.key_env, &agent.key_sha256) {
                (Some(variable), _) => from_environment(&format!("{at}/key_env"), variable)?,
                (None, Some(written)) => written_hash(written),
                (None, None) => {
                    keyless.push(format!(
                        "{}: agent `{id}` has no key, so only `wrap` can act as it",
                        config.source.location(&at)
                    ));
                    None
                }
            };
            let Some(key) = key else { continue };
            if keys.is_taken(&key) {
                let error = config.source.error(
                    &at,
                    format!("agent `{id}` has the key of the admin, a named key or another agent"),
                );
                return Err(error
                    .with_help("give each its own, because the key is what tells them apart")
                    .into());
            }
            keys.agents.push((key, Principal::agent(id)));
        }
        warnings.extend(keyless.into_iter().filter(|_| serving));
        Ok(keys)
    }

    /// The agent whose key this is. It looks at every agent, so that the time taken says nothing about which matched.
    pub fn agent(&self, key: &str) -> Option<&Principal> {
        let given = hash(key);
        self.agents
            .iter()
            .fold(None, |found, (known, id)| if known.ct_eq(&given).into() { Some(id) } else { found })
    }

    /// The admin key or named key that this is. Like [`Self::agent`], it looks at every one.
    pub fn admin(&self, key: &str) -> Option<&AdminKey> {
        let given = hash(key);
        self.admins
            .iter()
            .fold(None, |found, known| if known.hash.ct_eq(&given).into() { Some(known) } else { found })
    }

    /// Whether this is the admin key or a named key.
    pub fn is_admin(&self, key: &str) -> bool {
        self.admin(key).is_some()
    }

    /// The admin key or named key that has this fingerprint.
    pub fn admin_with(&self, fingerprint: &str) -> Option<&AdminKey> {
        self.admins.iter().find(|key| key.fingerprint() == fingerprint)
    }

    /// The admin key, which has no name.
    pub fn shared_admin(&self) -> Option<&AdminKey> {
        self.admins.iter().find(|key| key.name.is_none())
    }

    fn is_taken(&self, key: &Hash) -> bool {
        self.admins.iter().any(|known| known.hash == *key)
            || self.agents.iter().any(|(known, _)| known == key)
    }
}
