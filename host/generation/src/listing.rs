//! Asks an upstream for its tools on behalf of a command, which calls none of them.

use std::collections::BTreeMap;
use std::time::Duration;

use tokio::time::timeout;
use wardpost_mcp::protocol::Era;
use wardpost_mcp::{Tool, UpstreamError};
use wardpost_model::json::{Json, Limits};

use crate::generation::Generation;

/// As long as `/mcp` waits for a list, which is enough for a launcher such as `npx`.
const LISTING_TIMEOUT: Duration = Duration::from_secs(10);

/// A tool as its server defines it.
#[derive(Clone)]
pub struct ListedTool {
    /// Its `readOnlyHint`.
    pub read_only: bool,
    /// The whole definition, in the canonical JSON of a pin.
    pub definition: String,
}

impl ListedTool {
    /// The tool with this `definition`, unless that is no JSON.
    pub fn parse(definition: &str) -> Option<Self> {
        let json = Json::parse(definition, Limits::NONE).ok()?;
        Some(Self { read_only: Tool::defined_by(json.root()).read_only, definition: json.root().canonical() })
    }
}

impl Generation {
    /// The tools that the upstream `name` offers `agent`, by their bare names. The error completes a sentence that
    /// starts with the upstream's name.
    pub async fn list_tools(&self, name: &str, agent: &str) -> Result<BTreeMap<String, ListedTool>, String> {
        let upstream = self.upstream(name).ok_or("has no `command` or `url` to ask")?;
        let listing = async {
            let lease = upstream.lease(agent)?;
            let shared = lease.shared(Era::Legacy).await?;
            let listed = shared.connection.list_tools(shared.era).await;
            Ok::<_, UpstreamError>((lease, shared, listed?))
        };
        let late = |_| format!("did not list its tools in {} seconds", LISTING_TIMEOUT.as_secs());
        let listed = timeout(LISTING_TIMEOUT, listing).await.map_err(late)?;
        let (_lease, shared, catalog) = listed.map_err(|error| error.to_string())?;
        // A server that does not leave by itself is ended with this process.
        let _ = timeout(LISTING_TIMEOUT, shared.connection.close()).await;
        let tools = catalog.tools();
        Ok(tools
            .filter_map(|(name, tool)| Some((name.into(), ListedTool::parse(&tool.definition)?)))
            .collect())
    }
}
