//! `/api/decisions` and `/api/exceptions`: lets a false alarm through, and lists and withdraws such exceptions.

use axum::Json;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use utoipa::ToSchema;
use uuid::Uuid;
use wardpost_model::{Judged, Origin};
use wardpost_operations::find_decision;
use wardpost_store::ExceptionScope;

use crate::access::Admin;
use crate::error::ApiResult;
use crate::extract::{Body, Path};
use crate::openapi::List;
use crate::schemas;
use crate::state::State;

/// A person's permission for what one decision denied, held or redacted.
#[derive(Serialize, ToSchema)]
pub(crate) struct Exception {
    /// The id of that decision.
    id: Uuid,
    agent: String,
    tool: String,
    #[schema(schema_with = schemas::origin)]
    origin: Origin,
    #[schema(schema_with = schemas::exception_scope)]
    scope: ExceptionScope,
    hashes: CallHashes,
    /// Masked as in the audit log, and shortened.
    #[schema(required, value_type = Value)]
    arguments: Option<Box<RawValue>>,
    alarms: Vec<Alarm>,
    /// The request for approval that was approved with it, if its call was held.
    #[schema(required)]
    approval_id: Option<String>,
    by: String,
    #[schema(value_type = String, format = DateTime)]
    created: Timestamp,
    /// Null if it lasts until it is withdrawn. Otherwise one call uses it up.
    #[schema(required, value_type = Option<String>, format = DateTime)]
    expires: Option<Timestamp>,
}

/// An objection that an exception lets pass.
#[derive(Serialize, ToSchema)]
struct Alarm {
    plugin: String,
    #[schema(required)]
    rule: Option<String>,
    /// A keyed hash of what it objected to.
    digest: String,
}

/// The keyed hashes that an exception knows its call and its file by.
#[derive(Serialize, ToSchema)]
struct CallHashes {
    call: String,
    #[schema(required)]
    file: Option<String>,
}

impl From<wardpost_store::Exception> for Exception {
    fn from(stored: wardpost_store::Exception) -> Self {
        let wardpost_store::Exception {
            id,
            agent,
            tool,
            origin,
            scope,
            hashes,
            arguments,
            alarms,
            approval_id,
            by,
            created,
            expires,
            ..
        } = stored;
        let alarms = alarms
            .into_iter()
            .map(|alarm| Alarm { plugin: alarm.plugin, rule: alarm.rule, digest: alarm.digest })
            .collect();
        let hashes = CallHashes { call: hashes.call, file: hashes.file };
        Self { id, agent, tool, origin, scope, hashes, arguments, alarms, approval_id, by, created, expires }
    }
}

/// A decision and all that led to it.
#[derive(Serialize, ToSchema)]
pub(crate) struct Decision {
    /// Its audit record, without the fields that every kind of record has.
    #[schema(value_type = Object)]
    record: Box<Judged>,
}

pub(crate) async fn decision(state: State, Path(id): Path<Uuid>) -> ApiResult<Decision> {
    Ok(Json(Decision { record: find_decision(state.store(), id).await? }))
}

/// How long an exception is to last.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields, expecting = "an object with `always`")]
pub(crate) struct AllowRequest {
    /// Until it is withdrawn, and not for one call.
    #[serde(default)]
    always: bool,
}

pub(crate) async fn allow(
    _: State,
    admin: Admin,
    Path(id): Path<Uuid>,
    Body(AllowRequest { always }): Body<AllowRequest>,
) -> ApiResult<Exception> {
    Ok(Json(admin.operator.allow(id, always).await?.exception.into()))
}

pub(crate) async fn list(state: State) -> ApiResult<List<Exception>> {
    Ok(Json(state.store().exceptions().await?.into_iter().map(Exception::from).collect()))
}

pub(crate) async fn withdraw(_: State, admin: Admin, Path(id): Path<Uuid>) -> ApiResult<Exception> {
    Ok(Json(admin.operator.withdraw_exception(id).await?.into()))
}
