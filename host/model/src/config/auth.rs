//! The `[auth]` table.

use std::path::PathBuf;

use serde::Deserialize;

use super::{ConfigError, Source, names};

/// The OpenID Connect issuer at which people sign in.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "an [auth] table")]
pub struct Auth {
    /// Its URL, as its tokens have it in `iss`.
    pub issuer: String,
    /// What a token for this gateway has in `aud`.
    pub audience: String,
    /// The claim that lists a person's groups.
    #[serde(default = "default_groups_claim")]
    pub groups_claim: String,
    /// The claim that has a person's readable name, if it is not one of the usual ones.
    pub name_claim: Option<String>,
    /// The scopes that clients and the dashboard should ask for.
    #[serde(default)]
    pub scopes: Vec<String>,
    /// The client that the dashboard signs people in with.
    pub client_id: Option<String>,
    /// The variable that holds that client's secret, if it has one.
    pub client_secret_env: Option<String>,
    /// More roots to trust for the issuer.
    pub ca_file: Option<PathBuf>,
}

fn default_groups_claim() -> String {
    "groups".into()
}

impl Auth {
    pub(super) fn settle(&mut self, source: &Source) -> Result<(), ConfigError> {
        if !names::is_secure_url(&self.issuer) || self.issuer.contains(['?', '#']) {
            return Err(source.error("/auth/issuer", "the issuer is not a plain https URL").with_help(
                "write one such as \"https://login.example.com\"; http is only for a loopback address",
            ));
        }
        for (key, value) in [("audience", &self.audience), ("groups_claim", &self.groups_claim)] {
            if value.trim().is_empty() {
                return Err(source.error(&format!("/auth/{key}"), format!("`{key}` is empty")));
            }
        }
        let is_scope = |scope: &String| {
            !scope.is_empty() && scope.bytes().all(|byte| byte.is_ascii_graphic() && !b"\"\\".contains(&byte))
        };
        if let Some(index) = self.scopes.iter().position(|scope| !is_scope(scope)) {
            return Err(source
                .error(&format!("/auth/scopes/{index}"), "this is not a scope")
                .with_help("write each by itself, as in [\"openid\", \"groups\"]"));
        }
        if self.client_secret_env.is_some() && self.client_id.is_none() {
            return Err(source.error("/auth/client_secret_env", "`client_secret_env` needs a `client_id`"));
        }
        self.ca_file =
            self.ca_file.as_deref().map(|file| source.resolve("/auth/ca_file", file)).transpose()?;
        names::check_variable(source, "/auth/client_secret_env", self.client_secret_env.as_deref())
    }
}
