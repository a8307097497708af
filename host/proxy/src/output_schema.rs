//! Keeps a result with redactions valid under its tool's `outputSchema`, which clients check.

use std::sync::Arc;

use wardpost_mcp::Connection;
use wardpost_mcp::protocol::Era;
use wardpost_policy::Target;
use wardpost_redaction::{MarkerKind, fit_output, has_marker};

use crate::error::ProxyError;
use crate::reply::ClientBound;

/// Whether `response` has markers in its structured content.
pub(crate) fn has_masked_structure(response: &ClientBound) -> bool {
    let content = response.message().at(&["result", "structuredContent"]);
    content.is_some_and(|content| has_marker(content.raw(), &MarkerKind::ALL))
}

/// `response`, which has markers in its structured content, as the `outputSchema` of `target` allows it.
pub(crate) async fn fit_output_schema(
    response: ClientBound,
    connection: &Arc<Connection>,
    era: Era,
    target: &Target,
) -> Result<ClientBound, ProxyError> {
    let name = target.tool().parts().map_or("", |(_, bare)| bare);
    let tool = connection.find_tool(era, |catalog| catalog.get(name).cloned()).await;
    // The call has run, so a server that will not list its tools now does not cost the agent its result.
    let definition: Option<serde_json::Value> =
        tool.ok().flatten().and_then(|tool| serde_json::from_str(&tool.definition).ok());
    match definition.as_ref().and_then(|definition| definition.get("outputSchema")) {
        Some(schema) => {
            Ok(response.edited(|answer| Ok(answer.rewritten(fit_output(answer.body(), schema)?)))?)
        }
        None => Ok(response),
    }
}
