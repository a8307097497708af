//! Finds the server that a name or a URL on the command line means, and the store that keeps its tokens.

use std::collections::BTreeSet;

use wardpost_generation::store_location;
use wardpost_model::config::{self, Config, suggestion};
use wardpost_oauth::{Connection, ProtectedServer};
use wardpost_operations::Operator;
use wardpost_store::Store;

use crate::config_file::ConfigFile;
use crate::failure::Failure;
use crate::user;

/// What `login` or `logout` was given.
pub(super) struct Target {
    /// What messages call it.
    pub(super) label: String,
    /// Its settings, or why it cannot be logged in to.
    pub(super) server: Result<ProtectedServer, String>,
    pub(super) agents: BTreeSet<String>,
    /// None for a URL that the configuration does not have.
    name: Option<String>,
    gateway: config::Gateway,
}

impl Target {
    pub(super) fn find(given: &str, file: &ConfigFile) -> Result<Self, Failure> {
        let is_url = given.contains("://");
        // As for `wrap`, only a configuration that is named counts.
        let config = if is_url && !file.is_named() { None } else { file.load_if_any()? };
        let mut upstreams = config.iter().flat_map(|config| &config.upstreams);
        let name = match is_url {
            true => upstreams.find(|(_, it)| it.url.as_deref() == Some(given)).map(|(name, _)| name.clone()),
            false => Some(given.to_owned()),
        };
        let server = match (&name, &config) {
            (Some(name), Some(config)) => configured(config, name),
            (Some(_), None) => {
                Err(format!("there is no {}; give --config, or a server's URL", file.path().display()))
            }
            (None, _) => ProtectedServer::at(given, &Default::default())
                .map_err(|cause| format!("this URL has no login: {cause}")),
        };
        let origin = || server.as_ref().map_or("this URL".into(), ProtectedServer::label);
        Ok(Self {
            label: name.as_ref().map_or_else(origin, |name| format!("upstream `{name}`")),
            server,
            agents: config.iter().flat_map(|config| config.agents.keys().cloned()).collect(),
            name,
            gateway: config.map(|config| config.gateway).unwrap_or_default(),
        })
    }

    pub(super) async fn operator(&self) -> Result<Operator, Failure> {
        let store = Store::open(&store_location(&self.gateway)?, true).await?;
        // No gateway could read tokens that were sealed under another key.
        store.check_master_key(None).await?;
        Ok(Operator::new(store, &user::actor()))
    }

    /// Whether `connection` was made for it, under this URL or an earlier one.
    pub(super) fn owns(&self, connection: &Connection) -> bool {
        match &self.name {
            Some(_) => connection.upstream == self.name,
            None => self.server.as_ref().is_ok_and(|server| connection.is_at(server)),
        }
    }
}

/// The OAuth settings of the upstream `name`, or why it has none.
pub(super) fn configured(config: &Config, name: &str) -> Result<ProtectedServer, String> {
    let Some(upstream) = config.upstreams.get(name) else {
        let hint = suggestion(name, config.upstreams.keys().map(String::as_str));
        return Err(format!("the configuration has no upstream `{name}`{hint}"));
    };
    let read =
        |file| std::fs::read(file).map_err(|cause| format!("cannot read the `ca_file` of `{name}`: {cause}"));
    let ca_pem = upstream.ca_file.as_ref().map(read).transpose()?;
    ProtectedServer::configured(config, name, &upstream.headers, ca_pem)
        .map_err(|cause| format!("upstream `{name}` has no login: {cause}"))
}
