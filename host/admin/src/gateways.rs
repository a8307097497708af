//! `/api/gateways`: the processes that share the store.

use std::path::Path;

use axum::Json;
use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;
use wardpost_control::QUIET_AFTER;
use wardpost_store::Heartbeat;

use crate::error::{ApiError, ApiResult};
use crate::openapi::List;
use crate::schemas::member;
use crate::state::{AdminState, State};

/// A `serve` or `wrap` process, as of its last heartbeat.
#[derive(Serialize, ToSchema)]
pub(crate) struct Gateway {
    /// The `gateway` of its records.
    gateway: String,
    #[schema(value_type = String, format = DateTime)]
    seen: Timestamp,
    /// `serve`, or `wrap NAME`.
    command: String,
    host: String,
    pid: u32,
    version: String,
    #[schema(value_type = String, format = DateTime)]
    started: Timestamp,
    configuration: String,
    generation: u64,
    generation_sha256: String,
    #[schema(required)]
    reload_error: Option<String>,
    /// It is the one that answers.
    this: bool,
    /// It has missed three heartbeats.
    pub(crate) quiet: bool,
    /// It serves this one's configuration file with other contents.
    pub(crate) drifted: bool,
}

pub(crate) async fn list(state: State) -> ApiResult<List<Gateway>> {
    Ok(Json(List(fleet(&state).await?)))
}

/// Every gateway on the store. On a remote store any configuration file of the same name counts as this one's, because
/// machines may keep it in different folders.
pub(crate) async fn fleet(state: &AdminState) -> Result<Vec<Gateway>, ApiError> {
    let generation = state.gateway.generation();
    let (path, is_fleet) = (generation.config().source.path(), state.store().location().is_remote());
    let is_ours = |other: &Path| other == path || (is_fleet && other.file_name() == path.file_name());
    let describe = |Heartbeat { gateway, seen, facts }| {
        let this = gateway == state.store().gateway_id();
        let quiet = Timestamp::now().duration_since(seen).unsigned_abs() > QUIET_AFTER;
        let configuration: String = member(facts.get("configuration"));
        let generation_sha256: String = member(facts.get("generation_sha256"));
        let differs = is_ours(configuration.as_ref()) && generation_sha256 != generation.policy().sha256();
        Gateway {
            gateway,
            seen,
            command: member(facts.get("command")),
            host: member(facts.get("host")),
            pid: member(facts.get("pid")),
            version: member(facts.get("version")),
            started: member(facts.get("started")),
            configuration,
            generation: member(facts.get("generation")),
            generation_sha256,
            reload_error: member(facts.get("reload_error")),
            this,
            quiet,
            drifted: differs && !this && !quiet,
        }
    };
    Ok(state.store().heartbeats().await?.into_iter().map(describe).collect())
}
