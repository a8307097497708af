//! `wardpost demo`, and the hidden command that runs one of its agents.

use std::net::SocketAddr;
use std::sync::Arc;

use tokio::signal::unix::{SignalKind, signal};
use wardpost_chat::Model;
use wardpost_demo::{Demo, Options, StandaloneAgent};

use crate::failure::Failure;
use crate::model;
use crate::shutdown::ShutdownSignal;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The demo to run [default: all]
    name: Option<Demo>,
    /// Print the outcomes as one JSON object
    #[arg(long)]
    json: bool,
    /// Leave the gateways running afterwards, until Ctrl-C
    #[arg(long)]
    keep_running: bool,
    /// Let this model drive the delegation demo's agents, which are otherwise scripted
    #[arg(long, value_name = "NAME", requires = "model_url")]
    model: Option<String>,
    /// Its OpenAI-compatible base URL, up to /chat/completions; the key is read from WARDPOST_MODEL_KEY
    #[arg(long, value_name = "URL", requires = "model")]
    model_url: Option<String>,
}

impl Arguments {
    fn model(&self) -> Result<Option<Model>, Failure> {
        let Some((name, url)) = self.model.as_ref().zip(self.model_url.as_ref()) else { return Ok(None) };
        if matches!(self.name, Some(Demo::Gateway | Demo::Crisis)) {
            return Err(Failure::input("that demo uses no model; try `wardpost demo delegation`"));
        }
        model::named(name, url).map(Some)
    }
}

#[derive(clap::Args)]
pub(crate) struct AgentArguments {
    /// The orchestrator plays the scenarios and ends; a worker takes tasks
    id: String,
    /// Its gateway, whose key is in DEMO_AGENT_KEY
    #[arg(long, default_value = "http://127.0.0.1:8420/mcp")]
    gateway: String,
    /// Where a worker takes tasks
    #[arg(long, default_value = "127.0.0.1:0")]
    listen: SocketAddr,
}

pub(crate) async fn run(arguments: Arguments) -> Result<(), Failure> {
    let (mut stop, mut hangup) =
        (ShutdownSignal::listen()?, signal(SignalKind::hangup()).map_err(Failure::job)?);
    let options = Options {
        demo: arguments.name,
        json: arguments.json,
        keep_running: arguments.keep_running,
        model: arguments.model()?.map(Arc::new),
        model_key_variable: model::MODEL_KEY,
    };
    let stopped = async {
        tokio::select! {
            () = stop.recv() => {}
            _ = hangup.recv() => {}
        }
    };
    Ok(wardpost_demo::run(options, stopped).await?)
}

pub(crate) async fn run_agent(AgentArguments { id, gateway, listen }: AgentArguments) -> Result<(), Failure> {
    let agent = StandaloneAgent::new(&id, &gateway)?;
    if agent.is_orchestrator() {
        return Ok(agent.run_scenarios().await?);
    }
    let mut stop = ShutdownSignal::listen()?;
    agent.listen(listen).await?;
    stop.recv().await;
    Ok(())
}
