//! `/api/tool-changes`: pinned tools whose definitions wait to be accepted.

use axum::Json;
use serde_json::json;
use wardpost_model::sha256_hex;
use wardpost_store::ToolChange;

use crate::console::{Answer, State, missing};
use crate::extract::Path;

/// Names exactly this change, so that accepting it cannot accept a later one.
fn identify(change: &ToolChange) -> String {
    sha256_hex(json!([change.upstream, change.tool, change.pinned, change.changed]).to_string())
}

pub(crate) async fn list(console: State) -> Answer {
    let describe = |change: &ToolChange| {
        json!({
            "sha256": identify(change),
            "tool": change.full_name(),
            "since": change.since,
            "pinned": change.pinned,
            "changed": change.changed,
        })
    };
    Ok(Json(console.store().tool_changes().await?.iter().map(describe).collect()))
}

pub(crate) async fn accept(console: State, Path(sha256): Path<String>) -> Answer {
    let gone = || missing("such change waiting; the tool may have changed again");
    let change = console
        .store()
        .tool_changes()
        .await?
        .into_iter()
        .find(|change| identify(change) == sha256)
        .ok_or_else(gone)?;
    let tool = change.full_name();
    console.record("tools accept", change.for_the_log()).await?;
    if console.store().accept_tool_change(change).await? {
        Ok(Json(json!({"tool": tool})))
    } else {
        Err(gone())
    }
}
