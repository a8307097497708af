//! `POST /v1/evaluate`: decisions for tools that are not MCP.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use http::StatusCode;
use http::request::Parts;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use wardpost_http_server::{Authenticated, HttpError, Rejection, counted};
use wardpost_model::json::{Json, Node};
use wardpost_model::{Decision, Operation, Payload};
use wardpost_policy::CallRequest;

use crate::receive::Api;

/// A misspelt `arguments` would be a call that nothing judged, so unknown keys are refused.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `tool` and `arguments`")]
struct EvaluateRequest {
    tool: String,
    operation: Option<Operation>,
    #[serde(rename = "arguments")]
    _arguments: Option<IgnoredAny>,
    #[serde(rename = "result")]
    _result: Option<IgnoredAny>,
}

#[derive(Serialize)]
struct EvaluateResponse<'a> {
    #[serde(flatten)]
    decision: &'a Decision,
    /// Only if a guard redacted them: the caller must use these.
    #[serde(skip_serializing_if = "Option::is_none")]
    arguments: Option<&'a RawValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<&'a RawValue>,
}

pub(crate) async fn evaluate(
    State(api): State<Arc<Api>>,
    head: Parts,
    body: Body,
) -> Result<Response, Rejection> {
    let (Authenticated { caller, generation }, message, permits) = api.receive(&head, body).await?;
    let limits = generation.config().limits;
    let asked: EvaluateRequest = serde_json::from_str(message.as_str()).map_err(|error| {
        HttpError(StatusCode::BAD_REQUEST, format!("the request is not a question: {error}"))
    })?;
    if asked.tool.is_empty() || message.root().get("tool").is_none() {
        return Err(HttpError(StatusCode::BAD_REQUEST, "the request names no `tool`".into()).into());
    }
    let arguments = message.root().get("arguments").map(|value| Payload::new(value, limits)).transpose()?;
    let (engine, policy) = (api.gateway.engine(), generation.policy());
    let request = CallRequest {
        target: policy.named_target(asked.tool.as_str().into(), asked.operation),
        arguments: arguments.unwrap_or_else(Payload::empty),
    };

    let response = match message.root().get("result") {
        Some(result) => {
            let read = |result: Node<'_>| Payload::new(result, limits);
            match engine.screen_reported_result(policy, &caller, request, result, read).await? {
                Ok((decision, screened)) => respond(&decision, None, member(screened.message(), "result")),
                Err(refusal) => respond(refusal.decision(), None, None),
            }
        }
        None => match engine.advise(policy, &caller, request, None).await {
            Ok(allowed) => {
                let is_redacted = allowed.message().as_str() != message.as_str();
                respond(
                    allowed.decision(),
                    member(allowed.message(), "arguments").filter(|_| is_redacted),
                    None,
                )
            }
            Err(refusal) => respond(refusal.decision(), None, None),
        },
    };
    Ok(response.map(|body| counted(body, permits.quota.clone())))
}

fn member<'a>(message: &'a Json, key: &str) -> Option<&'a RawValue> {
    serde_json::from_str(message.root().get(key)?.raw()).ok()
}

fn respond(decision: &Decision, arguments: Option<&RawValue>, result: Option<&RawValue>) -> Response {
    axum::Json(EvaluateResponse { decision, arguments, result }).into_response()
}
