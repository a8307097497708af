//! `wardpost wrap`: the stdio sidecar for one server.

use std::path::PathBuf;

use wardpost_gateway::{Configuration, Gateway, Options, Purpose};
use wardpost_model::config::{Config, check_upstream_name};

use crate::stop::Stop;
use crate::{Failure, guards};

const DEFAULT_AGENT: &str = "local";

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  wardpost wrap -- npx -y @modelcontextprotocol/server-filesystem /workspace"
)]
pub(crate) struct Arguments {
    /// The configuration; with none, every tool is granted and the bundled guards are on
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The agent to act as; needed only if the configuration has several
    #[arg(long, value_name = "ID")]
    agent: Option<String>,
    /// The server's name in policy, which calls its tools NAME__<tool>
    #[arg(long, default_value = "server")]
    name: String,
    /// The server's program and arguments
    #[arg(last = true, required = true)]
    command: Vec<String>,
}

pub(crate) async fn run(Arguments { config, agent, name, command }: Arguments) -> Result<(), Failure> {
    check_upstream_name(&name).map_err(Failure::input)?;
    let configuration = config.map_or_else(default_configuration, Configuration::File);
    let purpose = Purpose::Wrap { name: name.clone(), command };
    let gateway = Gateway::start(Options { configuration, purpose }).await?;
    let agent = choose_agent(gateway.generation().config(), agent)?;
    warn_if_unlisted(gateway.generation().config(), &name);

    let mut stop = Stop::listen()?;
    tokio::select! {
        wrapped = wardpost_gateway::wrap(gateway.clone(), agent, name) => wrapped.map_err(Failure::input),
        () = stop.asked() => {
            gateway.flush().await;
            Ok(())
        }
    }
}

fn default_configuration() -> Configuration {
    let guards = guards::by_default();
    tracing::info!(
        "no --config, so agent `{DEFAULT_AGENT}` may call every tool, and these guards are on: {}",
        guards.join(", ")
    );
    Configuration::Default(format!(
        "[agents.{DEFAULT_AGENT}]\nmay_call = [\"*\"]\n{}",
        guards::tables(&guards)
    ))
}

/// A forgotten `--name` would otherwise pass in silence, with every rule for the server's tools out of force.
fn warn_if_unlisted(config: &Config, name: &str) {
    if !config.upstreams.is_empty() && !config.upstreams.contains_key(name) {
        let listed: Vec<&str> = config.upstreams.keys().map(String::as_str).collect();
        tracing::warn!(
            "the configuration has no [upstreams.{name}], so grants and rules for its upstreams do not apply to \
             this server; if it is one of them, give --name one of: {}",
            listed.join(", ")
        );
    }
}

fn choose_agent(config: &Config, named: Option<String>) -> Result<String, Failure> {
    let agents: Vec<&str> = config.agents.keys().map(String::as_str).collect();
    let fault = match (named, &agents[..]) {
        (Some(named), _) if config.agents.contains_key(&named) => return Ok(named),
        (None, [only]) => return Ok((*only).to_owned()),
        (_, []) => "has no agent; add an [agents.ID] table with `may_call`".to_owned(),
        (Some(named), _) => format!("has no agent `{named}`; give --agent one of: {}", agents.join(", ")),
        (None, _) => format!("has several agents; give --agent one of: {}", agents.join(", ")),
    };
    Err(Failure::input(format!("the configuration {fault}")))
}
