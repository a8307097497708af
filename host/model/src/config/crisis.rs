//! The `[crisis]` table.

use serde::Deserialize;

use super::{Agent, Config, ConfigError, PluginSource, Source, ToolGlob};
use crate::Operation;

/// Where the planner finds its tools, and what the executor allocates with.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a [crisis] table")]
pub struct Crisis {
    /// The allocator, which is then part of every generation.
    pub allocator: Option<PluginSource>,
    search: Option<String>,
    registry: Option<String>,
}

impl Crisis {
    /// The agent that the planner is.
    pub const AGENT: &str = "crisis-planner";

    /// The upstream that Wardpost's own tools are.
    pub const UPSTREAM: &str = "crisis";

    /// The full name of the tool that searches the web.
    pub fn search(&self) -> &str {
        self.search.as_deref().unwrap_or("crisis__web_search_tool")
    }

    /// The full name of the tool that looks up official records.
    pub fn registry(&self) -> &str {
        self.registry.as_deref().unwrap_or("crisis__official_registry_tool")
    }

    pub(super) fn settle(
        &mut self,
        is_upstream: impl Fn(&str) -> bool,
        source: &Source,
    ) -> Result<(), ConfigError> {
        if let Some(PluginSource::File(path)) = &mut self.allocator {
            *path = source.resolve("/crisis/allocator", path)?;
        }
        for (key, tool) in [("search", self.search()), ("registry", self.registry())] {
            if !crate::ToolName::parts_of(tool)
                .is_some_and(|(upstream, _)| upstream == Self::UPSTREAM || is_upstream(upstream))
            {
                return Err(source
                    .error(
                        &format!("/crisis/{key}"),
                        format!("`{tool}` is not a tool of a configured upstream"),
                    )
                    .with_help("write <upstream>__<tool>, and add an [upstreams.NAME] table for it"));
            }
        }
        Ok(())
    }
}

impl Config {
    /// Adds what the planner needs and the file leaves out: its agent, and the `command` of Wardpost's own tools.
    pub fn admit_planner(&mut self, command: &[String]) -> Result<(), ConfigError> {
        let unnamable = |cause| self.source.error("/crisis", cause);
        let upstream = self.upstreams.entry(Crisis::UPSTREAM.into()).or_default();
        if upstream.command.is_none() && upstream.url.is_none() {
            upstream.command = Some(command.to_vec());
            upstream.pass_env.push("BRAVE_API_KEY".into());
            upstream
                .operations
                .push((ToolGlob::try_from("*".to_owned()).map_err(unnamable)?, Operation::Read));
        }
        if !self.agents.contains_key(Crisis::AGENT) {
            let grants = serde_json::json!({"may_call": [self.crisis.search(), self.crisis.registry()]});
            let agent = Agent::deserialize(grants).map_err(|error| unnamable(error.to_string()))?;
            self.agents.insert(Crisis::AGENT.into(), agent);
        }
        Ok(())
    }
}
