//! The arguments of the commands that a client starts: `wrap` and `hook`.

use std::path::PathBuf;

use wardpost_generation::Configuration;
use wardpost_model::config::Config;

use crate::failure::Failure;
use crate::guards;

const DEFAULT_AGENT: &str = "local";

/// The flags of `wrap` and `hook`. The client chooses the working folder, so only a configuration that is named is read.
#[derive(clap::Args)]
pub(crate) struct Sidecar {
    /// The configuration; with none, every tool is granted and the bundled guards are on
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The agent to act as; needed only if the configuration has several
    #[arg(long, value_name = "ID")]
    agent: Option<String>,
}

impl Sidecar {
    pub(crate) fn new(config: Option<PathBuf>, agent: Option<String>) -> Self {
        Self { config, agent }
    }

    /// Whether neither flag was given.
    pub(crate) fn is_default(&self) -> bool {
        self.config.is_none() && self.agent.is_none()
    }

    pub(crate) fn configuration(&self) -> Configuration {
        self.config.clone().map_or_else(default_configuration, Configuration::File)
    }

    pub(crate) fn agent(self, config: &Config) -> Result<String, Failure> {
        let agents: Vec<&str> = config.agents.keys().map(String::as_str).collect();
        let fault = match (self.agent, &agents[..]) {
            (Some(named), _) if config.agents.contains_key(&named) => return Ok(named),
            (None, [only]) => return Ok((*only).to_owned()),
            (_, []) => "has no agent; add an [agents.ID] table with `may_call`".to_owned(),
            (Some(named), _) => format!("has no agent `{named}`; give --agent one of: {}", agents.join(", ")),
            (None, _) => format!("has several agents; give --agent one of: {}", agents.join(", ")),
        };
        Err(Failure::input(format!("the configuration {fault}")))
    }
}

fn default_configuration() -> Configuration {
    tracing::info!(
        "no --config, so agent `{DEFAULT_AGENT}` may call every tool, and these guards are on: {}",
        guards::DEFAULT.join(", ")
    );
    Configuration::Default(default_text())
}

/// The configuration of a `wrap` or `hook` that is given none.
pub(crate) fn default_text() -> String {
    format!("[agents.{DEFAULT_AGENT}]\nmay_call = [\"*\"]\n{}", guards::tables(&guards::DEFAULT))
}
