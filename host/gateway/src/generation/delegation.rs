//! Whether a generation lets agents delegate, and the way to its workers.

use std::collections::BTreeMap;

use wardpost_model::DELEGATE_TO;
use wardpost_model::config::{Config, ConfigError, Mode, pointer};
use wardpost_runtime::Interface;

use super::Generation;
use crate::chain::Worker;

pub(super) fn workers(config: &Config) -> Result<BTreeMap<String, Worker>, ConfigError> {
    let urls = config.agents.iter().filter_map(|(id, agent)| Some((id, agent.task_url.as_ref()?)));
    urls.map(|(id, url)| {
        let worker = Worker::new(url).map_err(|error| {
            config.source.error(&pointer(&["agents", id, "task_url"]), format!("agent `{id}`: {error}"))
        })?;
        Ok((id.clone(), worker))
    })
    .collect()
}

impl Generation {
    /// Whether some plugin enforces delegation rules on every tool. Without one, no hop and no chained call passes.
    pub(crate) fn governs_delegation(&self) -> bool {
        self.plugins().any(|(entry, plugin)| {
            entry.mode == Mode::Enforce
                && entry.tools.is_none()
                && entry.except_tools.iter().len() == 0
                && plugin.component().interfaces().contains(&Interface::DelegationRules)
        })
    }

    /// Whether `agent` is offered `delegate_to`.
    pub(crate) fn offers_delegation(&self, agent: &str) -> bool {
        self.governs_delegation() && self.grants(agent, &self.named_target(DELEGATE_TO.into(), None))
    }

    pub(crate) fn worker(&self, agent: &str) -> Option<&Worker> {
        self.workers.get(agent)
    }

    /// Refuses a configuration that means agents to delegate and has nothing to govern it. A grant of `*` with no
    /// worker in sight shows no such intent.
    pub(super) fn check_delegation(&self) -> Result<(), ConfigError> {
        if self.config.agents.len() < 2 || self.governs_delegation() {
            return Ok(());
        }
        let operation = self.named_target(DELEGATE_TO.into(), None).operation;
        for (id, agent) in &self.config.agents {
            let names_it = agent
                .may_call
                .iter()
                .any(|grant| grant.glob.as_str() != "*" && grant.glob.matches(DELEGATE_TO));
            if agent.may_call.covers(DELEGATE_TO, operation) && (names_it || !self.workers.is_empty()) {
                let cause = format!(
                    "agent `{id}` is granted `{DELEGATE_TO}`, but no plugin enforces delegation rules"
                );
                return Err(self.config.source.error(&pointer(&["agents", id, "may_call"]), cause).with_help(
                    "add a plugin with source = \"builtin:delegation-rules\", not in shadow mode and not limited to some tools",
                ));
            }
        }
        Ok(())
    }
}
