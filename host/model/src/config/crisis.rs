//! The `[crisis]` table.

use serde::Deserialize;

use super::{ConfigError, PluginSource, Source};

/// Where the planner finds its tools, and what the executor allocates with.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, expecting = "a [crisis] table")]
pub struct Crisis {
    /// The allocator, which is then part of every generation.
    pub allocator: Option<PluginSource>,
    /// The full name of the tool that searches the web.
    search: Option<String>,
    /// The full name of the tool that looks up official records.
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
