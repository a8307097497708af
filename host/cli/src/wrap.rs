//! `wardpost wrap`: the stdio sidecar for one server.

use wardpost_control::Gateway;
use wardpost_generation::{Options, Purpose};
use wardpost_model::Principal;
use wardpost_model::config::{Config, Upstream, check_upstream_name};

use crate::failure::Failure;
use crate::shutdown::ShutdownSignal;
use crate::sidecar::Sidecar;

/// The server's name in policy, if none is given.
pub(crate) const DEFAULT_NAME: &str = "server";

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  wardpost wrap -- npx -y @modelcontextprotocol/server-filesystem /workspace"
)]
pub(crate) struct Arguments {
    #[command(flatten)]
    pub(crate) sidecar: Sidecar,
    /// The server's name in policy, which calls its tools NAME__<tool>
    #[arg(long, default_value = DEFAULT_NAME)]
    pub(crate) name: String,
    /// A variable that the server inherits besides PATH, HOME and the like, such as GITHUB_TOKEN or 'AWS_*'; repeatable
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub(crate) pass_env: Vec<String>,
    /// The server's program and arguments
    #[arg(last = true, required = true)]
    pub(crate) command: Vec<String>,
}

pub(crate) async fn run(Arguments { sidecar, name, pass_env, command }: Arguments) -> Result<(), Failure> {
    check_upstream_name(&name).map_err(Failure::input)?;
    for variable in &pass_env {
        Upstream::check_passed_variable(variable)
            .map_err(|cause| Failure::input(format!("--pass-env: {cause}")))?;
        if !variable.ends_with('*') && std::env::var_os(variable).is_none() {
            tracing::warn!("--pass-env names `{variable}`, which is not set");
        }
    }
    let configuration = sidecar.configuration();
    let purpose = Purpose::Wrap { name: name.clone(), command, pass_env };
    let gateway = Gateway::start(Options { configuration, purpose }).await?;
    let agent = sidecar.agent(gateway.generation().config())?;
    warn_if_unlisted(gateway.generation().config(), &name);

    let mut stop = ShutdownSignal::listen()?;
    tokio::select! {
        wrapped = wardpost_proxy::wrap(gateway.clone(), Principal::agent(&agent), name) => wrapped.map_err(Failure::input),
        () = stop.recv() => {
            gateway.flush().await;
            Ok(())
        }
    }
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
