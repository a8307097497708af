//! The configuration file, parsed and checked. Nothing here reads a file or the environment.

mod admin;
mod agent;
mod approvals;
mod auth;
mod cases;
mod crisis;
mod delegation;
mod error;
mod feed;
mod gateway;
mod globs;
mod group;
mod literal;
mod membership;
mod names;
mod oauth;
mod plugin;
mod source;
mod upstream;
mod variables;
mod wording;

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

pub use admin::{NamedKey, Role};
pub use agent::Agent;
pub use approvals::Approvals;
pub use auth::Auth;
pub use cases::{Case, Cases, Expectation};
pub use crisis::Crisis;
pub use delegation::Delegation;
pub use error::ConfigError;
pub use feed::Feed;
pub use gateway::Gateway;
pub use globs::{Grant, Grants, ToolGlob, ToolGlobs};
pub use group::{Group, check_group};
pub(crate) use names::is_plain_name;
pub use names::{check_upstream_name, is_secure_url};
pub use oauth::{OAuth, OAuthGrant};
pub use plugin::{ConfiguredPath, Isolation, Mode, OnError, Plugin, PluginSource};
pub use source::{Source, pointer};
pub use upstream::{HttpTransport, OperationTie, Upstream};
pub use variables::{Expansion, VARIABLE_OPENING, is_variable_name};
pub use wording::{nearest, suggestion};

use crate::json::Limits;

/// Where `init` leaves the first agent's key, from the configuration's folder.
pub const FIRST_KEY_FILE: &str = "keys/assistant.key";

/// The only version of the file's format.
const VERSION: i64 = 1;

/// A configuration whose values have been checked and whose paths are absolute.
#[derive(Clone, Debug)]
pub struct Config {
    /// The `[gateway]` table.
    pub gateway: Gateway,
    /// The `[limits]` on one message.
    pub limits: Limits,
    /// The `[limits]` on what one agent has in flight over HTTP.
    pub requests_per_agent: usize,
    /// The `[delegation]` table.
    pub delegation: Delegation,
    /// The `[approvals]` table.
    pub approvals: Approvals,
    /// The `[crisis]` table.
    pub crisis: Crisis,
    /// The `[auth]` table, if people sign in.
    pub auth: Option<Auth>,
    /// Those who have a key of their own for the dashboard, by name.
    pub admins: BTreeMap<String, NamedKey>,
    /// The rights that agents and people share, by name.
    pub groups: BTreeMap<String, Group>,
    /// Who may call, by id.
    pub agents: BTreeMap<String, Agent>,
    /// The MCP servers, by name.
    pub upstreams: BTreeMap<String, Upstream>,
    /// The judges, in the order in which they judge.
    pub plugins: Vec<Plugin>,
    /// The text that this came from, for pointing at it.
    pub source: Source,
}

/// A configuration of Wardpost, the gateway between AI agents and their tools.
#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
struct Written {
    /// The version of the file's format.
    #[serde(rename = "version")]
    #[cfg_attr(feature = "schema", schemars(range(min = VERSION, max = VERSION)))]
    _version: Option<i64>,
    #[serde(default)]
    gateway: Gateway,
    #[serde(default)]
    limits: gateway::WrittenLimits,
    #[serde(default)]
    delegation: Delegation,
    #[serde(default)]
    approvals: Approvals,
    #[serde(default)]
    crisis: Crisis,
    auth: Option<Auth>,
    #[serde(default)]
    admins: BTreeMap<String, NamedKey>,
    #[serde(default)]
    groups: BTreeMap<String, Group>,
    #[serde(default)]
    agents: BTreeMap<String, Agent>,
    #[serde(default)]
    upstreams: BTreeMap<String, Upstream>,
    /// The judges, in the order in which they judge.
    #[cfg_attr(feature = "schema", schemars(required))]
    plugins: Option<Vec<Plugin>>,
}

impl Config {
    /// The settings of the upstream that `tool` belongs to, and that upstream's own name for the tool.
    pub fn upstream_of<'a>(&self, tool: &'a crate::ToolName) -> Option<(&Upstream, &'a str)> {
        let (upstream, bare) = tool.parts()?;
        Some((self.upstreams.get(upstream)?, bare))
    }

    /// Whether `id` is one of its agents, or a person's while people can sign in.
    pub fn has_caller(&self, id: &str) -> bool {
        self.agents.contains_key(id) || (self.auth.is_some() && crate::Person::sub_in(id).is_some())
    }

    /// The variables that hold Wardpost's own keys and secrets, which no server may inherit.
    pub fn secret_variables(&self) -> impl Iterator<Item = &String> {
        let own = [&self.gateway.admin_key_env, &self.gateway.store_url_env, &self.approvals.webhook_url_env];
        let keys =
            self.agents.values().map(|it| &it.key_env).chain(self.admins.values().map(|it| &it.key_env));
        let clients = self.upstreams.values().flat_map(|it| &it.oauth).map(|it| &it.client_secret_env);
        own.into_iter()
            .chain(keys)
            .chain(clients)
            .chain(self.auth.iter().map(|it| &it.client_secret_env))
            .flatten()
    }

    /// The JSON Schema of the file, in which each plugin's settings may be any table.
    #[cfg(feature = "schema")]
    pub fn schema(generator: schemars::SchemaGenerator) -> schemars::Schema {
        generator.into_root_schema_for::<Written>()
    }

    /// Reads `text` as the file at the absolute `path`, whose folder other paths are relative to.
    pub fn parse(path: &Path, text: &str) -> Result<Self, ConfigError> {
        let (source, table) = Source::parse(path, text)?;
        // These two come first, because either would otherwise show up as an unknown key.
        check_version(&source, table.get_ref())?;
        check_plugins_placement(&source)?;
        let Written {
            mut gateway,
            limits,
            delegation,
            approvals,
            mut crisis,
            mut auth,
            mut admins,
            groups,
            mut agents,
            mut upstreams,
            plugins,
            ..
        } = Written::deserialize(toml::de::Deserializer::from(table))
            .map_err(|error| source.toml_error(&error))?;

        gateway.settle(&source)?;
        let (limits, requests_per_agent) = limits.settle(&source)?;
        delegation.check(&source)?;
        approvals.check(&source)?;
        agent::settle(&mut agents, gateway.admin_key_env.as_deref(), &source)?;
        auth.iter_mut().try_for_each(|auth| auth.settle(&source))?;
        admin::settle(&mut admins, &agents, &source)?;
        group::check(&groups, &agents, &source)?;
        for (name, upstream) in &mut upstreams {
            upstream.settle(name, &source)?;
        }
        crisis.settle(|name| upstreams.contains_key(name), &source)?;
        let mut plugins = plugins.ok_or_else(|| {
            source.error("", "the key `plugins` is missing").with_help(
                "add a [[plugins]] table, or to run with none write `plugins = []` above the first [table]",
            )
        })?;
        plugin::settle(&mut plugins, &source)?;
        let config = Self {
            gateway,
            limits,
            requests_per_agent,
            delegation,
            approvals,
            crisis,
            auth,
            admins,
            groups,
            agents,
            upstreams,
            plugins,
            source,
        };
        let is_secret = |name: &str| config.secret_variables().any(|secret| secret == name);
        for (name, upstream) in &config.upstreams {
            upstream.check_variables(name, &config.source, is_secret)?;
        }
        Ok(config)
    }
}

fn check_version(source: &Source, table: &toml::de::DeTable<'_>) -> Result<(), ConfigError> {
    match table.get("version").and_then(|version| version.get_ref().as_integer()) {
        Some(version) if version.as_str().parse() != Ok(VERSION) => Err(source
            .error("/version", format!("version {version} is not one that this Wardpost reads"))
            .with_help(format!("write `version = {VERSION}`, or use a newer Wardpost"))),
        _ => Ok(()),
    }
}

/// In TOML a key belongs to the last table header above it, so `plugins = []` at the end of a file goes astray.
fn check_plugins_placement(source: &Source) -> Result<(), ConfigError> {
    if source.pointers().any(|pointer| pointer == "/plugins") {
        return Ok(());
    }
    let Some(table) = source.pointers().find_map(|pointer| pointer.strip_suffix("/plugins")) else {
        return Ok(());
    };
    let name = table.trim_start_matches('/').replace('/', ".");
    Err(source
        .error(&format!("{table}/plugins"), format!("`plugins` has landed in the table [{name}]"))
        .with_help("move `plugins = []` to the top of the file, above the first [table]"))
}

impl Config {
    /// Adds what the planner needs and the file leaves out: its agent, and the `command` of Wardpost's own tools.
    pub fn admit_planner(&mut self, command: &[String]) -> Result<(), ConfigError> {
        let unnamable = |cause| self.source.error("/crisis", cause);
        let upstream = self.upstreams.entry(Crisis::UPSTREAM.into()).or_default();
        if upstream.command.is_none() && upstream.url.is_none() {
            upstream.command = Some(command.to_vec());
            upstream.pass_env.push("BRAVE_API_KEY".into());
            upstream
                .operations
                .push((ToolGlob::try_from("*".to_owned()).map_err(unnamable)?, crate::Operation::Read));
        }
        if !self.agents.contains_key(Crisis::AGENT) {
            let grants = serde_json::json!({"may_call": [self.crisis.search(), self.crisis.registry()]});
            let agent = Agent::deserialize(grants).map_err(|error| unnamable(error.to_string()))?;
            self.agents.insert(Crisis::AGENT.into(), agent);
        }
        Ok(())
    }
}
