//! `/api/approvals`: the admin lists held calls and decides them.

use axum::Json;
use http::StatusCode;
use serde::Deserialize;
use wardpost_http_server::HttpError;
use wardpost_store::{Approval, Ruling, RulingError};

use crate::console::{ACTOR, State};
use crate::extract::{Body, Path};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with a `note`")]
pub(crate) struct Remark {
    note: Option<String>,
}

fn ruling_error(error: RulingError) -> HttpError {
    let status = match error {
        RulingError::Unknown(_) => StatusCode::NOT_FOUND,
        RulingError::Ambiguous(_) | RulingError::LongNote => StatusCode::BAD_REQUEST,
        RulingError::NotPending { .. } => StatusCode::CONFLICT,
        RulingError::Store(_) => StatusCode::SERVICE_UNAVAILABLE,
    };
    HttpError(status, error.to_string())
}

pub(crate) async fn list(console: State) -> Result<Json<Vec<Approval>>, HttpError> {
    Ok(Json(console.store().pending_approvals().await?))
}

pub(crate) async fn decide<const APPROVES: bool>(
    console: State,
    Path(id): Path<String>,
    Body(Remark { note }): Body<Remark>,
) -> Result<Json<Approval>, HttpError> {
    let ruling = Ruling { approves: APPROVES, by: ACTOR.into(), note };
    Ok(Json(console.store().decide_approval(&id, ruling).await.map_err(ruling_error)?))
}
