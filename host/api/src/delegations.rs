//! `POST /v1/delegations` and the published keys, for frameworks that carry tasks themselves.

use std::sync::Arc;

use axum::Json;
use axum::body::Body;
use axum::extract::State;
use http::StatusCode;
use http::request::Parts;
use serde::Serialize;
use serde_json::Value;
use wardpost_engine::{Refusal, Task, published_keys};
use wardpost_http_server::{Authenticated, HttpError, Rejection};
use wardpost_model::{Decision, Payload};
use wardpost_policy::CallRequest;

use crate::receive::Api;

#[derive(Serialize)]
pub(crate) struct DelegationResponse {
    #[serde(flatten)]
    decision: Decision,
    #[serde(flatten)]
    hop: Option<IssuedHop>,
}

#[derive(Serialize)]
struct IssuedHop {
    chain_id: String,
    chain_token: String,
    /// Only if a guard redacted it: the caller must pass this on.
    #[serde(skip_serializing_if = "Option::is_none")]
    task: Option<String>,
}

pub(crate) async fn delegate(
    State(api): State<Arc<Api>>,
    head: Parts,
    body: Body,
) -> Result<Json<DelegationResponse>, Rejection> {
    let (Authenticated { caller, generation }, message, _permits) = api.receive(&head, body).await?;
    let malformed = |fault: &str| HttpError(StatusCode::BAD_REQUEST, fault.into());
    let asked = Task::read(message.root()).map_err(malformed)?;
    let arguments = Payload::new(message.root(), generation.config().limits)?;
    let (engine, policy) = (api.gateway.engine(), generation.policy());
    let refused =
        |refusal: Refusal| Ok(Json(DelegationResponse { decision: refusal.into_decision(), hop: None }));

    let request = CallRequest { target: policy.delegation_target(), arguments };
    let allowed = match engine.advise(policy, &caller, request, None).await {
        Ok(allowed) => allowed,
        Err(refusal) => return refused(refusal),
    };
    let task = Task::read(allowed.arguments()).map_err(malformed)?;
    let mut hop = match engine.open_hop(policy, &allowed, &task).await {
        Ok(hop) => hop,
        Err(error) => return refused(Refusal::unrecorded(policy, &error, false)),
    };
    // The caller carries the task, so only the token's own expiry ends the hop.
    hop.leave_open();
    let task = Some(task.task).filter(|task| *task != asked.task);
    let hop = IssuedHop { chain_id: hop.chain_id.clone(), chain_token: hop.token.clone(), task };
    Ok(Json(DelegationResponse { decision: allowed.decision().clone(), hop: Some(hop) }))
}

pub(crate) async fn keys(State(api): State<Arc<Api>>) -> Result<Json<Value>, HttpError> {
    published_keys(api.gateway.store()).await.map(Json).map_err(|error| {
        tracing::error!("cannot publish the signing keys: {error}");
        HttpError(StatusCode::SERVICE_UNAVAILABLE, "the gateway's store is unavailable".into())
    })
}
