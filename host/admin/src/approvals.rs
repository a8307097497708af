//! `/api/approvals`: lists held calls and decides them.

use axum::Json;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use utoipa::ToSchema;
use uuid::Uuid;
use wardpost_model::Operation;
use wardpost_operations::find_approval;
use wardpost_store::{ApprovalState, HeldCall};

use crate::access::Admin;
use crate::error::ApiResult;
use crate::extract::{Body, Path};
use crate::openapi::List;
use crate::schemas;
use crate::state::State;

/// A request for approval, and the call that it holds.
#[derive(Serialize, ToSchema)]
pub(crate) struct Approval {
    id: String,
    #[schema(schema_with = schemas::approval_state)]
    state: ApprovalState,
    #[schema(value_type = String, format = DateTime)]
    asked: Timestamp,
    #[schema(value_type = String, format = DateTime)]
    expires: Timestamp,
    #[schema(required)]
    decided_by: Option<String>,
    #[schema(required)]
    note: Option<String>,
    call_id: Uuid,
    agent: String,
    /// The person who called, or who handed the work down: their `sub`, `name` and `groups`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>)]
    person: Option<wardpost_model::Person>,
    tool: String,
    #[schema(schema_with = schemas::operation)]
    operation: Operation,
    /// Masked as in the audit log, and whole up to 1 MiB.
    #[schema(required, value_type = Value)]
    arguments: Option<Box<RawValue>>,
    /// `masked`, `cut` or `withheld`.
    #[schema(required)]
    arguments_altered: Option<String>,
    run: String,
    labels: Vec<String>,
    delegated_by: Vec<String>,
    holds: Vec<Hold>,
}

/// A plugin that held the call, and why.
#[derive(Serialize, ToSchema)]
struct Hold {
    plugin: String,
    #[schema(required)]
    rule: Option<String>,
    #[schema(required)]
    message: Option<String>,
}

impl From<wardpost_store::Approval> for Approval {
    fn from(stored: wardpost_store::Approval) -> Self {
        let wardpost_store::Approval { id, state, asked, expires, decided_by, note, call } = stored;
        let HeldCall {
            call_id,
            agent,
            person,
            tool,
            operation,
            arguments,
            arguments_altered,
            run,
            labels,
            delegated_by,
            holds,
        } = call;
        let holds = holds.into_iter().map(|hold| Hold {
            plugin: hold.plugin,
            rule: hold.rule,
            message: hold.message,
        });
        Self {
            id,
            state,
            asked,
            expires,
            decided_by,
            note,
            call_id,
            agent,
            person,
            tool,
            operation,
            arguments,
            arguments_altered,
            run,
            labels,
            delegated_by,
            holds: holds.collect(),
        }
    }
}

pub(crate) async fn list(state: State) -> ApiResult<List<Approval>> {
    Ok(Json(state.store().pending_approvals().await?.into_iter().map(Approval::from).collect()))
}

pub(crate) async fn show(state: State, Path(id): Path<String>) -> ApiResult<Approval> {
    Ok(Json(find_approval(state.store(), &id).await?.into()))
}

/// The reason for a decision, for the audit log.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields, expecting = "an object with a `note`")]
pub(crate) struct DecisionRequest {
    note: Option<String>,
}

pub(crate) async fn decide<const APPROVES: bool>(
    _: State,
    admin: Admin,
    Path(id): Path<String>,
    Body(DecisionRequest { note }): Body<DecisionRequest>,
) -> ApiResult<Approval> {
    Ok(Json(admin.operator.decide_approval(&id, APPROVES, note).await?.into()))
}
