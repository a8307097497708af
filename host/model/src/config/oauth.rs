//! The `[upstreams.NAME.oauth]` tables.

use std::path::PathBuf;

use serde::Deserialize;

use super::{ConfigError, Source, names};

/// How Wardpost gets tokens for an upstream. A server that registers clients by itself needs none of this.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, expecting = "an [upstreams.NAME.oauth] table")]
pub struct OAuth {
    /// Whether each person or agent connects their own account, in place of one for all.
    pub per_person: bool,
    /// How tokens are got.
    pub grant: OAuthGrant,
    /// The scopes to ask for, in place of those that the server names.
    pub scopes: Option<Vec<String>>,
    /// The authorization server that the client is registered at. No other is then sent its secret.
    pub issuer: Option<String>,
    /// A client that has been registered beforehand.
    pub client_id: Option<String>,
    /// The variable that holds its secret.
    pub client_secret_env: Option<String>,
    /// Its private key in PEM, in place of a secret.
    pub private_key_file: Option<PathBuf>,
    /// The https URL of a client metadata document, in place of registering.
    pub client_metadata_url: Option<String>,
    /// The loopback port on which `wardpost login` waits for the browser, if the client is registered with one.
    pub callback_port: Option<u16>,
}

/// An OAuth grant type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum OAuthGrant {
    /// A person signs in once.
    #[default]
    AuthorizationCode,
    /// The client's own secret or key is enough.
    ClientCredentials,
}

impl OAuth {
    /// `table` is the pointer to this table.
    pub(super) fn settle(&mut self, table: &str, source: &Source) -> Result<(), ConfigError> {
        let at = |key: &str| format!("{table}/{key}");
        names::check_variable(source, &at("client_secret_env"), self.client_secret_env.as_deref())?;
        if let Some(file) = &mut self.private_key_file {
            *file = source.resolve(&at("private_key_file"), file)?;
        }
        let (has_secret, has_key) = (self.client_secret_env.is_some(), self.private_key_file.is_some());
        let is_machine = self.grant == OAuthGrant::ClientCredentials;
        let is_insecure = |url: &Option<String>| url.as_deref().is_some_and(|url| !names::is_secure_url(url));
        let faults = [
            (is_insecure(&self.issuer), "issuer", "`issuer` is not an https URL"),
            (
                is_insecure(&self.client_metadata_url),
                "client_metadata_url",
                "`client_metadata_url` is not an https URL",
            ),
            (
                has_secret && has_key,
                "private_key_file",
                "a client has either `client_secret_env` or `private_key_file`",
            ),
            (
                (has_secret || has_key) && self.client_id.is_none(),
                "client_id",
                "a secret or a key needs a `client_id`",
            ),
            (
                is_machine && !has_secret && !has_key,
                "grant",
                "client credentials need `client_secret_env` or `private_key_file`",
            ),
            (
                has_key && !is_machine,
                "private_key_file",
                "a private key is only for `grant = \"client_credentials\"`",
            ),
            (is_machine && self.per_person, "per_person", "client credentials are the same for every person"),
        ];
        match faults.into_iter().find(|(is_so, ..)| *is_so) {
            Some((_, key, cause)) => Err(source.error(&at(key), cause)),
            None => Ok(()),
        }
    }
}
