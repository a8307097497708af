//! The configuration under examination, and parts of it that load even when the whole does not.

use std::cell::Cell;
use std::path::Path;

use toml::{Table, Value};
use wardpost_generation::{Configuration, Generation, Inputs, LoadError, Loader, Options, Purpose};
use wardpost_model::config::{Cases, Config};

use crate::config_file::ConfigFile;
use crate::failure::Failure;
use crate::sidecar::default_text;

/// The agent that lists tools for a configuration that has only people.
const STAND_IN_AGENT: &str = "doctor";

/// A configuration that has been parsed.
pub(super) struct Subject {
    pub(super) config: Config,
    /// Whether there is no file, so that this is the default policy of `wrap` and `hook`.
    pub(super) is_default: bool,
    pub(super) configuration: Configuration,
    /// Loads the parts.
    pub(super) loader: Loader,
    /// Whether opening the store, as an upstream does for its OAuth tokens, would change nothing in it.
    pub(super) is_store_ready: Cell<bool>,
}

/// What is reached over a pipe or the network.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Part<'a> {
    Upstream(&'a str),
    Issuer,
}

impl Subject {
    pub(super) fn read(file: &ConfigFile) -> Result<Self, Failure> {
        let (config, configuration) = match file.load_if_any()? {
            Some(config) => (config, file.configuration()),
            None => (Config::parse(Path::new("/"), &default_text())?, Configuration::Default(default_text())),
        };
        let loader =
            Loader::new(Options { configuration: configuration.clone(), purpose: Purpose::Inspect })?;
        Ok(Self {
            config,
            is_default: file.is_absent(),
            configuration,
            loader,
            is_store_ready: Cell::new(false),
        })
    }

    /// The agent in whose name upstreams are asked.
    pub(super) fn agent(&self) -> &str {
        self.config.agents.keys().next().map_or(STAND_IN_AGENT, String::as_str)
    }

    /// Loads `part` without the plugins, the cases and the other parts, so that no fault of theirs hides its own.
    /// Keys stay, because a server must not inherit their variables.
    pub(super) async fn load_only(&self, part: Part<'_>) -> Result<Generation, String> {
        let mut file: Table =
            toml::from_str(self.config.source.text()).map_err(|it| it.message().to_owned())?;
        file.insert("plugins".into(), Value::Array(Vec::new()));
        file.remove("crisis");
        if let Some(Value::Table(upstreams)) = file.get_mut("upstreams") {
            upstreams.retain(|name, _| part == Part::Upstream(name));
        }
        if let Some(Value::Table(auth)) = file.get_mut("auth").filter(|_| part != Part::Issuer) {
            auth.remove("ca_file");
        }
        if self.config.agents.is_empty() {
            file.insert(
                "agents".into(),
                Table::from_iter([(STAND_IN_AGENT.into(), Table::new().into())]).into(),
            );
        }
        if !self.is_store_ready.get() {
            detach_store(&mut file);
        }
        for holders in ["agents", "groups"] {
            let holders = file.get_mut(holders).and_then(Value::as_table_mut).into_iter().flatten();
            // A grant to delegate needs a plugin.
            for holder in holders.filter_map(|(_, holder)| holder.as_table_mut()) {
                holder.remove("may_call");
            }
        }

        let (mut inputs, path) = (Inputs::default(), self.loader.path().unwrap_or_default());
        inputs.substitute(&path, Some(file.to_string().as_bytes()));
        inputs.substitute(&Cases::beside(&path), None);
        self.loader.load(&mut inputs, None).await.map_err(|error| match error {
            // Its line is not that of the user's file.
            LoadError::Config(error) => error.cause().to_owned(),
            other => other.to_string(),
        })
    }
}

/// Points `file` at a store that does not exist, so that nothing can migrate the real one.
fn detach_store(file: &mut Table) {
    let mut gateway = file.get("gateway").and_then(Value::as_table).cloned().unwrap_or_default();
    gateway.insert("state_dir".into(), "/nonexistent/wardpost".into());
    // The URL's variable stays named as a key, so that no server inherits it.
    if let Some((variable, agents)) =
        gateway.remove("store_url_env").zip(file.get_mut("agents").and_then(Value::as_table_mut))
    {
        agents.insert(
            format!("{STAND_IN_AGENT}.store"),
            Table::from_iter([("key_env".into(), variable)]).into(),
        );
    }
    file.insert("gateway".into(), gateway.into());
}
