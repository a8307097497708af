//! The settings with which tokens for one MCP server are got.

use std::collections::BTreeMap;

use url::Url;
use wardpost_model::config::{Config, OAuth, OAuthGrant, is_secure_url};
use wardpost_model::credentials::OPENING;
use wardpost_model::{PERSON_PREFIX, sha256_hex};

use crate::error::Error;
use crate::holder::Holder;

/// An MCP server that may be sent OAuth tokens. It has no `Debug`, because its URL and headers may hold keys.
#[derive(Clone)]
pub struct ProtectedServer {
    /// The upstream's name. None for a URL that `wrap` was given.
    pub(crate) name: Option<String>,
    pub(crate) url: Url,
    /// Its own headers, but for those with credentials.
    pub(crate) headers: BTreeMap<String, String>,
    pub(crate) ca_pem: Option<Vec<u8>>,
    pub(crate) settings: OAuth,
    /// Whether it has an `oauth` table, and so is known to need tokens.
    pub(crate) is_declared: bool,
    /// Whether it has any headers, which may be how it authenticates.
    pub(crate) has_headers: bool,
    /// Where the gateway's people sign in, if each has an account of their own here.
    people_issuer: String,
}

impl ProtectedServer {
    /// The server at `url`, which no configuration has.
    pub fn at(url: &str, headers: &BTreeMap<String, String>) -> Result<Self, Error> {
        if headers.keys().any(|name| name.eq_ignore_ascii_case("authorization")) {
            return Err(Error::Setting(
                "it has its own `Authorization` header, so it is sent no OAuth token".into(),
            ));
        }
        let insecure = || Error::Setting("OAuth tokens go only to an https URL or a loopback address".into());
        let plain = headers.iter().filter(|(_, value)| !value.contains(OPENING));
        Ok(Self {
            name: None,
            url: Url::parse(url).ok().filter(|_| is_secure_url(url)).ok_or_else(insecure)?,
            headers: plain.map(|(name, value)| (name.clone(), value.clone())).collect(),
            ca_pem: None,
            settings: OAuth::default(),
            is_declared: false,
            has_headers: !headers.is_empty(),
            people_issuer: String::new(),
        })
    }

    /// The upstream `name` of `config`. `headers` are those that it is sent, and `ca_pem` is its `ca_file`.
    pub fn configured(
        config: &Config,
        name: &str,
        headers: &BTreeMap<String, String>,
        ca_pem: Option<Vec<u8>>,
    ) -> Result<Self, Error> {
        let upstream = config.upstreams.get(name);
        let url = upstream.and_then(|upstream| upstream.url.as_deref());
        let server = Self::at(url.ok_or_else(|| Error::Setting("it has no `url`".into()))?, headers)?;
        let table = upstream.and_then(|upstream| upstream.oauth.clone());
        let (is_declared, settings) = (table.is_some(), table.unwrap_or_default());
        let auth = config.auth.as_ref().filter(|_| settings.per_person);
        let people_issuer = auth.map(|auth| auth.issuer.clone()).unwrap_or_default();
        Ok(Self { name: Some(name.into()), ca_pem, settings, is_declared, people_issuer, ..server })
    }

    /// The upstream's name, or else its origin. The rest of a URL may hold a key.
    pub fn label(&self) -> String {
        self.name.clone().unwrap_or_else(|| self.url.origin().ascii_serialization())
    }

    /// Its `oauth` table, or the defaults.
    pub fn settings(&self) -> &OAuth {
        &self.settings
    }

    /// Whether its client's own secret or key is enough, so that nobody logs in.
    pub fn is_machine(&self) -> bool {
        self.settings.grant == OAuthGrant::ClientCredentials
    }

    /// Whose connection the caller with this id uses.
    pub fn holder(&self, caller: &str) -> Holder {
        match caller.strip_prefix(PERSON_PREFIX) {
            _ if !self.settings.per_person => Holder::Everyone,
            Some(sub) => Holder::Person { issuer: self.people_issuer.clone(), sub: sub.into() },
            None => Holder::Agent(caller.into()),
        }
    }

    /// The end of the store's names for `holder` at this server. It has the URL, so no other URL finds them.
    pub(crate) fn key(&self, holder: &Holder) -> String {
        let name = self.name.as_deref().unwrap_or_default();
        format!("{}/{name}/{}", holder.key(), sha256_hex(self.url.as_str()))
    }

    /// Differs for any two servers that differ in more than their transport.
    pub(crate) fn fingerprint(&self) -> String {
        format!("{:?}", (&self.name, &self.settings, self.is_declared, &self.people_issuer))
    }

    /// The command that connects `holder`, unless that is a person.
    pub(crate) fn login_command(&self, holder: &Holder) -> Option<String> {
        let command = format!("wardpost login {}", self.name.as_deref().unwrap_or("URL"));
        match holder {
            Holder::Everyone => Some(command),
            Holder::Agent(id) => Some(format!("{command} --agent {}", if id.is_empty() { "ID" } else { id })),
            Holder::Person { .. } => None,
        }
    }

    /// The path and query at which a gateway connects `holder`.
    pub(crate) fn connect_path(&self, holder: &Holder) -> String {
        let query = match holder {
            Holder::Everyone => String::new(),
            Holder::Agent(id) => format!("?agent={id}"),
            Holder::Person { .. } => format!("?person={}", holder.key()),
        };
        format!("/connect/{}{query}", self.name.as_deref().unwrap_or_default())
    }
}
