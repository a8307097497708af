//! `wardpost login` with no upstream: the state of each.

use wardpost_oauth::{Connection, Holder, ProtectedServer};

use super::target::configured;
use crate::config_file::ConfigFile;
use crate::failure::Failure;
use crate::output::print_line;
use crate::time::local;

pub(super) async fn run(file: &ConfigFile) -> Result<(), Failure> {
    let (config, store) = (file.load_if_any()?, file.open_store().await?);
    let connections =
        Connection::all(&store).await.map_err(|error| Failure::oauth("cannot list the logins", error))?;
    let mut lines = Vec::new();
    if let Some(config) = &config {
        for name in config.upstreams.iter().filter(|(_, it)| it.url.is_some()).map(|(name, _)| name) {
            match configured(config, name) {
                Ok(server) => {
                    lines.extend(states(&server, &connections).iter().map(|it| format!("{name}: {it}")))
                }
                Err(cause) => lines.push(format!("{name}: {cause}")),
            }
        }
    }
    for connection in connections.iter().filter(|connection| connection.upstream.is_none()) {
        lines.extend(connection.server().map(|server| format!("{}: {}", server.label(), state(connection))));
    }
    if lines.is_empty() {
        tracing::info!("no upstream has a `url`, and there is no login for `wrap`");
    }
    lines.iter().try_for_each(|line| print_line(line))
}

fn states(server: &ProtectedServer, connections: &[Connection]) -> Vec<String> {
    let is_personal = server.settings().per_person;
    let is_used = |it: &&Connection| it.fits(server) && (it.holder != Holder::Everyone) == is_personal;
    let used = Vec::from_iter(connections.iter().filter(is_used).map(state));
    match (server.is_machine(), used.is_empty()) {
        (true, _) => vec!["uses client credentials, and needs no login".into()],
        (false, true) if is_personal => vec!["not logged in: each person connects their own account".into()],
        (false, true) => vec!["not logged in".into()],
        (false, false) => used,
    }
}

fn state(connection: &Connection) -> String {
    let Connection { holder, since, scopes, .. } = connection;
    match (connection.has_ended(), scopes.join(" ")) {
        (true, _) => format!("the login for {holder} has expired or was revoked"),
        (false, scopes) if scopes.is_empty() => format!("logged in for {holder} since {}", local(*since)),
        (false, scopes) => {
            format!("logged in for {holder} since {}, with the scopes {scopes}", local(*since))
        }
    }
}
