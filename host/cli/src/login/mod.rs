//! `wardpost login` and `wardpost logout`: accounts at upstreams that use OAuth.

mod browser;
mod list;
pub(crate) mod logout;
mod loopback;
mod target;
pub(crate) mod wrapped;

use std::io::{self, Write};

use tokio::io::{AsyncBufReadExt, BufReader};
use wardpost_oauth::{Holder, connect_machine};

use self::loopback::LoopbackLogin;
use self::target::Target;
use crate::config_file::ConfigFile;
use crate::failure::Failure;
use crate::output::print_line;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  wardpost login notes\n  wardpost login https://mcp.example.com/mcp")]
pub(crate) struct Arguments {
    /// An upstream's name, or the URL that `wrap` is given; with none, the state of each is listed
    upstream: Option<String>,
    /// The agent whose own account this is, if the upstream is `per_person`
    #[arg(long, value_name = "ID", requires = "upstream")]
    agent: Option<String>,
    /// Only print the URL to open
    #[arg(long)]
    no_browser: bool,
    #[command(flatten)]
    config: ConfigFile,
}

pub(crate) async fn run(Arguments { upstream, agent, no_browser, config }: Arguments) -> Result<(), Failure> {
    let Some(upstream) = upstream else { return list::run(&config).await };
    let target = Target::find(&upstream, &config)?;
    let (server, label) = (target.server.as_ref().map_err(Failure::input)?, &target.label);
    let holder = match (agent, server.settings().per_person) {
        (None, false) => Holder::Everyone,
        (Some(id), true) if target.agents.contains(&id) => Holder::Agent(id),
        (Some(id), true) => return Err(Failure::input(format!("the configuration has no agent `{id}`"))),
        (Some(_), false) => {
            return Err(Failure::input(format!(
                "all agents share one login to {label}, since it is not `per_person`"
            )));
        }
        (None, true) => {
            return Err(Failure::input(format!(
                "{label} is `per_person`: give --agent ID to connect an agent's account; people use the link that \
                 their first call gets"
            )));
        }
    };
    let operator = target.operator().await?;
    let failed = |error| Failure::oauth(&format!("cannot log in to {label}"), error);
    if server.is_machine() {
        let connection = connect_machine(operator.store(), server).await.map_err(failed)?;
        operator.connect_upstream(server, &connection).await.map_err(failed)?;
        tracing::info!("{label} needs no login, and its client credentials work");
        return Ok(());
    }

    let login = LoopbackLogin::begin(operator, server.clone(), holder).await.map_err(failed)?;
    tracing::info!("to log in to {label}, open this URL:");
    show(login.url())?;
    tracing::info!("if the browser is on another machine, paste here the address that it ends at");
    if !no_browser {
        browser::open(login.url());
    }
    let paste = login.paster();
    tokio::spawn(async move {
        let mut lines = BufReader::new(tokio::io::stdin()).lines();
        while let Ok(Some(line)) = lines.next_line().await {
            paste(&line);
        }
    });
    login.finish().await.map_err(failed)?;
    tracing::info!("logged in to {label}");
    Ok(())
}

/// Prints `url` on stdout, and on stderr too if a person who reads only that would miss it.
fn show(url: &str) -> Result<(), Failure> {
    let identity = |file: rustix::fs::Stat| (file.st_dev, file.st_ino);
    if rustix::fs::fstat(io::stdout()).map(identity) != rustix::fs::fstat(io::stderr()).map(identity) {
        let _ = writeln!(io::stderr(), "{url}");
    }
    print_line(url)
}
