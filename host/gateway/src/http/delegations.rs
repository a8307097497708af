//! `POST /v1/delegations` and the published keys, for frameworks that carry tasks themselves.

use axum::Json;
use axum::body::Body;
use axum::extract::State;
use http::{HeaderMap, StatusCode};
use serde::Serialize;
use serde_json::Value;
use wardpost_model::{DELEGATE_TO, Decision, Payload};

use super::evaluate::receive;
use super::{Caller, Refusal};
use crate::chain::Task;
use crate::pipeline::unrecorded;
use crate::{Claims, Gateway, Request};

#[derive(Serialize)]
pub(super) struct Answer {
    #[serde(flatten)]
    decision: Decision,
    #[serde(flatten)]
    hop: Option<Hop>,
}

#[derive(Serialize)]
struct Hop {
    chain_id: String,
    chain_token: String,
    /// Only if a guard redacted it: the caller must pass this on.
    #[serde(skip_serializing_if = "Option::is_none")]
    task: Option<String>,
}

pub(super) async fn delegate(
    State(gateway): State<Gateway>,
    headers: HeaderMap,
    body: Body,
) -> Result<Json<Answer>, Refusal> {
    let (Caller { agent, generation }, message, _room) = receive(&gateway, &headers, body).await?;
    let malformed = |fault: &str| Refusal(StatusCode::BAD_REQUEST, fault.into());
    let asked = Task::read(message.root()).map_err(malformed)?;
    let arguments = Payload::new(message.root(), generation.config().limits)?;
    let request = Request { agent, target: generation.named_target(DELEGATE_TO.into(), None), arguments };

    let permitted =
        match gateway.judge_call(generation, request, &Claims::from_headers(&headers), None, None).await {
            Ok(permitted) => permitted,
            Err(denial) => return Ok(Json(Answer { decision: *denial, hop: None })),
        };
    let task = Task::of(&permitted).map_err(malformed)?;
    Ok(Json(match gateway.open_hop(&permitted, &task).await {
        Ok(hop) => Answer {
            decision: permitted.decision().clone(),
            hop: Some(Hop {
                chain_id: hop.chain_id,
                chain_token: hop.token,
                task: Some(task.task).filter(|task| *task != asked.task),
            }),
        },
        Err(error) => Answer { decision: *unrecorded(permitted.generation(), &error, false), hop: None },
    }))
}

pub(super) async fn keys(State(gateway): State<Gateway>) -> Result<Json<Value>, Refusal> {
    gateway.published_keys().await.map(Json).map_err(|error| {
        tracing::error!("cannot publish the signing keys: {error}");
        Refusal(StatusCode::SERVICE_UNAVAILABLE, "the gateway's store is unavailable".into())
    })
}
