//! Starts the gateway that guards reports and carries the planner's calls.

use serde_json::Value;
use wardpost_control::Gateway;
use wardpost_crisis::planner::{Guarded, Planner, ToolClient};
use wardpost_generation::{Configuration, Options, Purpose};
use wardpost_model::Decision;
use wardpost_model::config::Crisis;
use wardpost_policy::Target;
use wardpost_proxy::LocalAgent;
use wardpost_runtime::Interface;

use crate::config_file::ConfigFile;
use crate::failure::Failure;
use crate::guards;

/// Connects the planner to a gateway in this process.
pub(super) struct LocalClient(LocalAgent);

impl ToolClient for LocalClient {
    async fn call(&self, tool: &str, arguments: Value) -> Guarded {
        let response = self.0.call(tool, arguments).await;
        Guarded { value: response.value, findings: response.findings }
    }

    async fn guard_reports(&self, texts: &[&str]) -> Result<Guarded, Box<Decision>> {
        let passed = self.0.guard(Target::reading(Crisis::UPSTREAM, "reports"), texts).await?;
        Ok(Guarded { value: passed.value, findings: passed.findings })
    }
}

/// Creates a planner on a gateway from [`start_gateway`].
pub(super) fn planner(gateway: &Gateway) -> Planner<LocalClient> {
    let client = LocalClient(LocalAgent::new(gateway.clone(), Crisis::AGENT));
    Planner::new(client, gateway.generation().config().crisis.clone())
}

/// Starts the gateway that the planner works through. Its own tools are started with the flags in `tools`.
pub(super) async fn start_gateway(config: &ConfigFile, tools: Vec<String>) -> Result<Gateway, Failure> {
    let program = std::env::current_exe().map_err(Failure::job)?.to_string_lossy().into_owned();
    let has_sources = !tools.is_empty();
    let command: Vec<String> = [program, "crisis".into(), "tools".into()].into_iter().chain(tools).collect();
    let configuration = match config.is_absent() {
        true => Configuration::Default(guards::tables(&guards::DEFAULT)),
        false => config.configuration(),
    };
    let gateway =
        Gateway::start(Options { configuration, purpose: Purpose::Crisis(command.clone()) }).await?;

    let generation = gateway.generation();
    let (crisis, upstreams) = (&generation.config().crisis, &generation.config().upstreams);
    let is_own = |tool: &str| {
        wardpost_model::ToolName::parts_of(tool).is_some_and(|(upstream, _)| {
            upstream == Crisis::UPSTREAM
                && upstreams.get(upstream).is_some_and(|it| it.command.as_ref() == Some(&command))
        })
    };
    if has_sources && !is_own(crisis.search()) && !is_own(crisis.registry()) {
        return Err(Failure::input(
            "the configuration supplies both crisis tools, so the sources named here would not be used",
        ));
    }
    if !generation
        .policy()
        .plugins()
        .any(|(_, plugin)| plugin.component().interfaces().contains(&Interface::InjectionGuard))
    {
        tracing::warn!("the configuration has no guard, so reports and search results are read as they are");
    }
    Ok(gateway)
}
