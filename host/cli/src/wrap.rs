//! `wardpost wrap`: the stdio sidecar for one server.

use wardpost_control::Gateway;
use wardpost_generation::{Options, Purpose};
use wardpost_model::Principal;
use wardpost_model::config::{Config, Upstream, check_upstream_name};

use crate::failure::Failure;
use crate::login::wrapped::WrapLogin;
use crate::shutdown::ShutdownSignal;
use crate::sidecar::Sidecar;
use crate::wrap_url::{self, is_url};

/// The server's name in policy, if none is given.
pub(crate) const DEFAULT_NAME: &str = "server";

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  wardpost wrap -- npx -y @modelcontextprotocol/server-filesystem /workspace\n  \
                  wardpost wrap https://mcp.example.com/mcp"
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
    /// A header to send to the URL, as 'NAME: VALUE', in which ${VARIABLE} is filled in; repeatable
    #[arg(long = "header", value_name = "HEADER")]
    pub(crate) headers: Vec<String>,
    /// The server's URL, if it is reached over HTTP
    #[arg(conflicts_with = "command")]
    url: Option<String>,
    /// The server's program and arguments
    #[arg(last = true, required_unless_present = "url")]
    pub(crate) command: Vec<String>,
}

impl Arguments {
    /// The server's URL, before or after `--`. None if it is a program.
    pub(crate) fn url(&self) -> Result<Option<String>, &'static str> {
        let url = self.url.as_ref().or(self.command.first().filter(|first| is_url(first)));
        match url {
            None if !self.headers.is_empty() => Err("--header is for a server that has a URL"),
            Some(url) if !is_url(url) => Err("give an http or https URL, or put `--` before a command"),
            Some(_) if self.command.len() > 1 => Err("a URL takes no arguments; put the options before `--`"),
            Some(_) if !self.pass_env.is_empty() => Err("--pass-env has no effect on a URL; use --header"),
            url => Ok(url.cloned()),
        }
    }
}

pub(crate) async fn run(arguments: Arguments) -> Result<(), Failure> {
    let url = arguments.url().map_err(Failure::input)?;
    let Arguments { sidecar, name, pass_env, headers, command, .. } = arguments;
    let headers = url.is_some().then(|| wrap_url::headers(&headers)).transpose().map_err(Failure::input)?;
    let command = url.map_or(command, |url| vec![url]);
    check_upstream_name(&name).map_err(Failure::input)?;
    for variable in &pass_env {
        Upstream::check_passed_variable(variable)
            .map_err(|cause| Failure::input(format!("--pass-env: {cause}")))?;
        if !variable.ends_with('*') && std::env::var_os(variable).is_none() {
            tracing::warn!("--pass-env names `{variable}`, which is not set");
        }
    }
    let configuration = sidecar.configuration();
    let purpose = Purpose::Wrap { name: name.clone(), command, pass_env, headers };
    let gateway = Gateway::start(Options { configuration, purpose }).await?;
    let agent = sidecar.agent(gateway.generation().config())?;
    warn_if_unlisted(gateway.generation().config(), &name);

    let login = Box::new(WrapLogin::new(gateway.clone(), name.clone(), agent.clone()));
    let mut stop = ShutdownSignal::listen()?;
    tokio::select! {
        wrapped = wardpost_proxy::wrap(gateway.clone(), Principal::agent(&agent), name, login) => wrapped.map_err(Failure::input),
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
