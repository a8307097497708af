//! One of the demo's agents as a program of its own, for `deploy/compose.yaml`.

use std::io::{self, Write};
use std::net::SocketAddr;

use tokio::net::TcpListener;
use wardpost_model::printable;

use super::agent::Agent;
use super::names::{DATA, NOTIFICATION, ORCHESTRATOR};
use super::scenarios;
use crate::client::Client;
use crate::error::DemoError;
use crate::fixture::AGENT_KEY;

/// A scripted agent of the delegation demo, connected to a gateway that runs elsewhere.
pub struct StandaloneAgent(Agent);

impl StandaloneAgent {
    /// Creates the agent `id` for the gateway at `url`. Its key is read from `DEMO_AGENT_KEY`.
    pub fn new(id: &str, url: &str) -> Result<Self, DemoError> {
        let known = [ORCHESTRATOR, DATA, NOTIFICATION].into_iter().find(|known| *known == id);
        let id = known.ok_or_else(|| DemoError::Input(format!("the demo has no agent `{id}`")))?;
        let key =
            std::env::var(AGENT_KEY).map_err(|error| DemoError::Input(format!("{AGENT_KEY}: {error}")))?;
        Ok(Self(Agent { id, gateway: Client::new(url, &key)?, model: None }))
    }

    /// Whether this is the agent that runs the scenarios. The others are workers.
    pub fn is_orchestrator(&self) -> bool {
        self.0.id == ORCHESTRATOR
    }

    /// Runs every scenario as the orchestrator, and prints each reply.
    pub async fn run_scenarios(self) -> Result<(), DemoError> {
        self.0.gateway.tools().await.map_err(DemoError::Failed)?;
        for scenario in scenarios::ALL.iter() {
            let reply =
                self.0.work(("wardpost-run", scenario.id), scenario.task).await.map_err(DemoError::Failed)?;
            let lines: String = reply.lines().map(|line| format!("\n    {}", printable(line))).collect();
            writeln!(io::stdout(), "{}  {}{lines}", scenario.id, scenario.claim)
                .map_err(DemoError::failed)?;
        }
        Ok(())
    }

    /// Starts taking tasks at `address` as a worker, in the background.
    pub async fn listen(self, address: SocketAddr) -> Result<(), DemoError> {
        let listener = TcpListener::bind(address).await.map_err(DemoError::failed)?;
        tracing::info!("taking tasks at http://{}/task", listener.local_addr().map_err(DemoError::failed)?);
        self.0.take_tasks(listener);
        Ok(())
    }
}
