//! The `[gateway]` and `[limits]` tables.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;

use http::Uri;
use http::uri::Authority;
use serde::{Deserialize, Deserializer};

use super::{ConfigError, Source, ToolGlobs, names};
use crate::json::Limits;

/// Messages are walked recursively, and this depth fits a 2 MiB thread stack.
const MAX_NESTING: usize = 1000;

/// A century.
const MAX_DAYS: u64 = 36_500;

/// Room for all of an agent's held calls, and as many again that are running.
const REQUESTS_PER_AGENT: usize = 512;
const MAX_REQUESTS_PER_AGENT: usize = 1_000_000;

/// Settings of the gateway as a whole.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, expecting = "a [gateway] table")]
pub struct Gateway {
    /// Where `serve` listens.
    #[serde(deserialize_with = "address")]
    pub listen: SocketAddr,
    /// The origin at which people reach the gateway, if that is through a proxy or a load balancer.
    pub public_url: Option<String>,
    /// Where the store and keys are kept; none stands for the user's data folder.
    pub state_dir: Option<PathBuf>,
    /// The variable that holds a PostgreSQL URL; none stands for a SQLite file in the state folder.
    pub store_url_env: Option<String>,
    /// How long audit records are kept; none stands for ever.
    pub retain_days: Option<u32>,
    /// The PEM certificate chain with which `serve` terminates TLS.
    pub tls_cert: Option<PathBuf>,
    /// Its PEM private key.
    pub tls_key: Option<PathBuf>,
    /// The variable that holds the admin key; none stands for a key in the state folder.
    pub admin_key_env: Option<String>,
    /// `Host` values accepted besides loopback names and the listen address.
    pub allowed_hosts: Vec<String>,
    /// Browser origins accepted besides the gateway's own.
    pub allowed_origins: Vec<String>,
    /// Tools, other than file tools, that may be sent a marker which stands for hidden text.
    pub allow_redacted: ToolGlobs,
    /// Whether each commit waits for the disk.
    pub survive_power_loss: bool,
}

impl Default for Gateway {
    fn default() -> Self {
        Self {
            listen: (Ipv4Addr::LOCALHOST, 8420).into(),
            public_url: None,
            state_dir: None,
            store_url_env: None,
            retain_days: None,
            tls_cert: None,
            tls_key: None,
            admin_key_env: None,
            allowed_hosts: Vec::new(),
            allowed_origins: Vec::new(),
            allow_redacted: ToolGlobs::default(),
            survive_power_loss: false,
        }
    }
}

impl Gateway {
    pub(super) fn settle(&mut self, source: &Source) -> Result<(), ConfigError> {
        for (at, path) in [
            ("/gateway/state_dir", &mut self.state_dir),
            ("/gateway/tls_cert", &mut self.tls_cert),
            ("/gateway/tls_key", &mut self.tls_key),
        ] {
            *path = path.as_deref().map(|path| source.resolve(at, path)).transpose()?;
        }
        if self.tls_cert.is_some() != self.tls_key.is_some() {
            let at = if self.tls_cert.is_some() { "/gateway/tls_cert" } else { "/gateway/tls_key" };
            return Err(source.error(at, "TLS needs both `tls_cert` and `tls_key`"));
        }
        if let Some(url) = &mut self.public_url {
            url.truncate(url.trim_end_matches('/').len());
            if !is_origin(url) || !names::is_secure_url(url) {
                return Err(source.error("/gateway/public_url", "`public_url` is not an https origin").with_help(
                    "write one with no path, such as \"https://wardpost.example.com\"; http is only for a loopback address",
                ));
            }
        }
        if let Some(days) = self.retain_days {
            names::check_count(source, "/gateway", "retain_days", days.into(), MAX_DAYS)?;
        }
        names::check_variable(source, "/gateway/store_url_env", self.store_url_env.as_deref())?;
        names::check_variable(source, "/gateway/admin_key_env", self.admin_key_env.as_deref())?;
        if let Some(index) = self.allowed_hosts.iter().position(|host| !is_host(host)) {
            return Err(source
                .error(&format!("/gateway/allowed_hosts/{index}"), "this is not a host")
                .with_help("write it as in a Host header, such as \"gateway.example.com:8420\""));
        }
        if let Some(index) = self.allowed_origins.iter().position(|origin| !is_origin(origin)) {
            return Err(source
                .error(&format!("/gateway/allowed_origins/{index}"), "this is not an origin")
                .with_help(
                    "write a scheme and a host with no final `/`, such as \"https://app.example.com\"",
                ));
        }
        Ok(())
    }
}

fn is_host(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|host| names::is_plain_authority(&host))
}

fn is_origin(origin: &str) -> bool {
    origin.parse::<Uri>().is_ok() && origin.split_once("://").is_some_and(|(_, host)| is_host(host))
}

fn address<'de, D: Deserializer<'de>>(deserializer: D) -> Result<SocketAddr, D::Error> {
    let written = String::deserialize(deserializer)?;
    written.parse().map_err(|_| {
        serde::de::Error::custom(format!(
            "`{written}` is not an address to listen on; write an IP address and a port, such as \"127.0.0.1:8420\""
        ))
    })
}

#[derive(Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a [limits] table")]
pub(super) struct WrittenLimits {
    /// The largest message in either direction.
    message_bytes: Option<usize>,
    /// The deepest nesting of arrays and objects.
    nesting: Option<usize>,
    /// The size of each agent's quota, in units of 512 KiB.
    requests_per_agent: Option<usize>,
}

impl WrittenLimits {
    /// The limits on one message, and on an agent's requests in flight.
    pub(super) fn settle(self, source: &Source) -> Result<(Limits, usize), ConfigError> {
        let within = |key: &str, value: usize, most: usize| {
            names::check_count(source, "/limits", key, value as u64, most as u64).map(|()| value)
        };
        let default = Limits::default();
        let limits = Limits {
            bytes: within("message_bytes", self.message_bytes.unwrap_or(default.bytes), Limits::NONE.bytes)?,
            depth: within("nesting", self.nesting.unwrap_or(default.depth), MAX_NESTING)?,
        };
        let requests = self.requests_per_agent.unwrap_or(REQUESTS_PER_AGENT);
        Ok((limits, within("requests_per_agent", requests, MAX_REQUESTS_PER_AGENT)?))
    }
}
