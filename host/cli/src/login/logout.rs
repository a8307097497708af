//! `wardpost logout`: forgets an upstream's tokens, and has them revoked.

use wardpost_oauth::{Connection, Holder};

use super::target::Target;
use crate::config_file::ConfigFile;
use crate::failure::Failure;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// An upstream's name, or the URL that `wrap` is given
    upstream: String,
    /// Only this agent's own account
    #[arg(long, value_name = "ID", group = "whose")]
    agent: Option<String>,
    /// Only the own account of the person with this `sub`
    #[arg(long, value_name = "SUB", group = "whose")]
    person: Option<String>,
    /// The accounts of all agents and people
    #[arg(long, group = "whose")]
    all: bool,
    #[command(flatten)]
    config: ConfigFile,
}

pub(crate) async fn run(
    Arguments { upstream, agent, person, all, config }: Arguments,
) -> Result<(), Failure> {
    let target = Target::find(&upstream, &config)?;
    let (server, label) = (target.server.as_ref().ok(), &target.label);
    let is_unnamed = agent.is_none() && person.is_none();
    if is_unnamed && !all && server.is_some_and(|server| server.settings().per_person) {
        return Err(Failure::input(format!(
            "{label} is `per_person`: give --agent ID, --person SUB or --all"
        )));
    }
    let is_meant = |connection: &Connection| match &connection.holder {
        Holder::Everyone => is_unnamed,
        Holder::Agent(id) => is_unnamed || agent.as_ref() == Some(id),
        Holder::Person { sub, .. } => is_unnamed || person.as_ref() == Some(sub),
    };
    let operator = target.operator().await?;
    let failed = |error| Failure::oauth(&format!("cannot log out of {label}"), error);
    let mut connections = Connection::all(operator.store()).await.map_err(failed)?;
    connections.retain(|connection| target.owns(connection) && is_meant(connection));
    if connections.is_empty() {
        target.server.as_ref().map_err(Failure::input)?;
        tracing::info!("there is no such login to {label}");
    }
    for connection in connections {
        operator.disconnect_upstream(&connection).await.map_err(failed)?;
        let done = format!("logged out of {label} for {}", connection.holder);
        let advice = "so remove Wardpost's access in that account's settings";
        match connection.revoke(server).await {
            Ok(true) => tracing::info!("{done}, and revoked its tokens"),
            Ok(false) => tracing::warn!("{done}, but its authorization server revokes no tokens, {advice}"),
            Err(error) => tracing::warn!("{done}, but its tokens were not revoked ({error}), {advice}"),
        }
    }
    Ok(())
}
