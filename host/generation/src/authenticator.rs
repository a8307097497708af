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
    admin: Option<Hash>,
}

fn hash(key: &str) -> Hash {
    Sha256::digest(key.trim()).into()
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

        let mut keys = Self::default();
        if let Some(variable) = &config.gateway.admin_key_env {
            keys.admin = from_environment("/gateway/admin_key_env", variable)?;
        } else if serving {
            let path = state_folder.join("admin.key");
            let key = load_or_create_key(&path).map_err(|cause| LoadError::AdminKey { path, cause })?;
            keys.admin = Some(hash(&key));
        }

        let mut keyless = Vec::new();
        for (id, agent) in &config.agents {
            let at = pointer(&["agents", id]);
            let key = match (&agent.key_env, &agent.key_sha256) {
                (Some(variable), _) => from_environment(&format!("{at}/key_env"), variable)?,
                (None, Some(written)) => hex::decode(written).ok().and_then(|bytes| bytes.try_into().ok()),
                (None, None) => {
                    keyless.push(format!(
                        "{}: agent `{id}` has no key, so only `wrap` can act as it",
                        config.source.location(&at)
                    ));
                    None
                }
            };
            let Some(key) = key else { continue };
            if keys.admin == Some(key) || keys.agents.iter().any(|(known, _)| *known == key) {
                let error = config
                    .source
                    .error(&at, format!("agent `{id}` has the key of the admin or another agent"));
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

    /// Text that differs for another admin key, so that sessions end when the key changes.
    pub fn admin_fingerprint(&self) -> String {
        hex::encode(self.admin.unwrap_or_default())
    }

    /// Whether this is the admin's key.
    pub fn is_admin(&self, key: &str) -> bool {
        self.admin.is_some_and(|known| known.ct_eq(&hash(key)).into())
    }
}
