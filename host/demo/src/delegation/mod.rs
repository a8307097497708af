//! The `delegation` demo: four agents, each with its own key and gateway, on one store.

mod agent;
mod evidence;
mod names;
mod scenarios;
mod standalone;

use std::sync::Arc;

use tokio::net::TcpListener;
use wardpost_chat::Model;
use wardpost_model::sha256_hex;

use super::fixture::{Fixture, new_key};
use super::report::Report;
use super::server::Database;
use crate::error::DemoError;
use agent::Agent;
use evidence::Evidence;
use names::{ARCHIVE, CONFIGURATION, DATA, DATABASE, FILE_LOG, NOTIFICATION, ORCHESTRATOR};
pub use standalone::StandaloneAgent;

pub(super) async fn run(
    fixture: &mut Fixture,
    report: &mut Report,
    model: Option<&Arc<Model>>,
) -> Result<(), DemoError> {
    let driver = if model.is_some() { "A model drives the agents." } else { "The agents are scripted." };
    report.introduce(
        "Wardpost delegation demo",
        &format!(
            "{ORCHESTRATOR} ──▶ {DATA} ──▶ {NOTIFICATION} ──▶ {ARCHIVE}\n\
             Each has its own key and gateway, on one store. {driver} The calls below are read from the audit log."
        ),
    )?;
    fixture.write("workspace/report.txt", "Twelve orders shipped this week.\n")?;
    fixture.write(FILE_LOG, "")?;
    Database::open(fixture.path(DATABASE))?;
    let orchestrator = start_agents(fixture, model).await?;

    let mut before = Evidence::gather(fixture).await?;
    for scenario in scenarios::ALL.iter() {
        let reply = orchestrator.work(("wardpost-run", scenario.id), scenario.task).await;
        let reply = reply.map_err(|error| DemoError::failed(format!("{}: {error}", scenario.id)))?;
        let after = Evidence::gather(fixture).await?;
        report.scenario(after.evaluate(&before, scenario, &reply))?;
        before = after;
    }
    Ok(())
}

/// Starts the gateways and the workers, and returns the orchestrator.
async fn start_agents(fixture: &mut Fixture, model: Option<&Arc<Model>>) -> Result<Agent, DemoError> {
    let mut configuration = include_str!("wardpost.toml").to_owned();
    let mut enrol = |id: &str, more: &str| {
        let (table, key) = (format!("[agents.{id}]\n"), new_key());
        let settings = format!("{table}key_sha256 = {:?}\n{more}", sha256_hex(&key));
        configuration = configuration.replace(&table, &settings);
        key
    };
    let orchestrator_key = enrol(ORCHESTRATOR, "");
    let mut workers = Vec::new();
    for id in [DATA, NOTIFICATION, ARCHIVE] {
        let listener = TcpListener::bind("127.0.0.1:0").await.map_err(DemoError::failed)?;
        let address = listener.local_addr().map_err(DemoError::failed)?;
        workers.push((id, enrol(id, &format!("task_url = \"http://{address}/task\"\n")), listener));
    }
    fixture.configure(CONFIGURATION, &configuration)?;

    let mut start = async |id, key| {
        let gateway = fixture.serve(CONFIGURATION, id, key).await?;
        Ok::<_, DemoError>(Agent { id, gateway, model: model.cloned() })
    };
    let orchestrator = start(ORCHESTRATOR, orchestrator_key).await?;
    for (id, key, listener) in workers {
        start(id, key).await?.take_tasks(listener);
    }
    Ok(orchestrator)
}
