//! `/api/tool-changes`: pinned tools whose definitions wait to be accepted.

use axum::Json;
use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;
use wardpost_operations::tool_change_id;

use crate::access::Admin;
use crate::error::{ApiResult, not_found};
use crate::extract::Path;
use crate::openapi::List;
use crate::state::State;

/// A pinned tool whose definition has changed.
#[derive(Serialize, ToSchema)]
pub(crate) struct ToolChange {
    /// Names exactly this change.
    sha256: String,
    tool: String,
    #[schema(value_type = String, format = DateTime)]
    since: Timestamp,
    /// The definition in force, as JSON text.
    pinned: String,
    /// The one offered, as JSON text.
    changed: String,
}

pub(crate) async fn list(state: State) -> ApiResult<List<ToolChange>> {
    let describe = |change: wardpost_store::ToolChange| ToolChange {
        sha256: tool_change_id(&change),
        tool: change.full_name(),
        since: change.since,
        pinned: change.pinned,
        changed: change.changed,
    };
    Ok(Json(state.store().tool_changes().await?.into_iter().map(describe).collect()))
}

/// The tool whose change was accepted.
#[derive(Serialize, ToSchema)]
pub(crate) struct ToolAccepted {
    tool: String,
}

pub(crate) async fn accept(
    state: State,
    admin: Admin,
    Path(sha256): Path<String>,
) -> ApiResult<ToolAccepted> {
    let change =
        state.store().tool_changes().await?.into_iter().find(|change| tool_change_id(change) == sha256);
    let change = change.ok_or_else(|| not_found("such change waiting; the tool may have changed again"))?;
    let tool = change.full_name();
    admin.operator.accept_tool_change(change).await?;
    Ok(Json(ToolAccepted { tool }))
}
