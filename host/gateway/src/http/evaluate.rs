//! `POST /v1/evaluate`: decisions for tools that are not MCP.

use axum::body::{Body, HttpBody, to_bytes};
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use http::StatusCode;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use wardpost_model::json::{Json, JsonError, Limits};
use wardpost_model::{Decision, Operation, Origin, Payload};

use super::{Caller, Refusal};
use crate::{Gateway, Request};

/// A misspelt `arguments` would be a call that nothing judged, so unknown keys are refused.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `tool` and `arguments`")]
struct Question {
    tool: String,
    operation: Option<Operation>,
    #[serde(rename = "arguments")]
    _arguments: Option<IgnoredAny>,
    #[serde(rename = "result")]
    _result: Option<IgnoredAny>,
}

#[derive(Serialize)]
struct Answer<'a> {
    #[serde(flatten)]
    decision: &'a Decision,
    /// Only if a guard redacted them: the caller must use these.
    #[serde(skip_serializing_if = "Option::is_none")]
    arguments: Option<&'a RawValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<&'a RawValue>,
}

impl From<JsonError> for Refusal {
    fn from(error: JsonError) -> Self {
        let too_large = matches!(error, JsonError::TooLarge(_));
        Self(
            if too_large { StatusCode::PAYLOAD_TOO_LARGE } else { StatusCode::BAD_REQUEST },
            error.to_string(),
        )
    }
}

pub(super) async fn read_json(body: Body, limits: Limits) -> Result<Json, JsonError> {
    if body.size_hint().lower() > limits.bytes as u64 {
        return Err(JsonError::TooLarge(limits.bytes));
    }
    // The only other failure is a lost connection, which has nobody to hear of it.
    Json::parse(to_bytes(body, limits.bytes).await.map_err(|_| JsonError::TooLarge(limits.bytes))?, limits)
}

pub(super) async fn evaluate(
    State(gateway): State<Gateway>,
    caller: Caller,
    body: Body,
) -> Result<Response, Refusal> {
    let Caller { agent, generation } = caller;
    let limits = generation.config().limits;
    let message = read_json(body, limits).await?;
    let question: Question = serde_json::from_str(message.as_str()).map_err(|error| {
        Refusal(StatusCode::BAD_REQUEST, format!("the request is not a question: {error}"))
    })?;
    if question.tool.is_empty() || message.root().get("tool").is_none() {
        return Err(Refusal(StatusCode::BAD_REQUEST, "the request names no `tool`".into()));
    }
    let payload = |key| message.root().get(key).map(|value| Payload::new(value, limits)).transpose();
    let request = Request {
        agent,
        target: generation.named_target(question.tool, question.operation),
        arguments: payload("arguments")?.unwrap_or_else(Payload::empty),
    };

    Ok(match payload("result")? {
        Some(result) => match gateway.judge_alone(generation, request, Origin::Result, result).await {
            Ok(passed) => respond(&passed.decision, None, member(&passed.message, "result")),
            Err(denial) => respond(&denial, None, None),
        },
        None => match gateway.judge_call(generation, request).await {
            Ok(permitted) => {
                let redacted = member(permitted.message(), "arguments")
                    .filter(|_| permitted.message().as_str() != message.as_str());
                respond(permitted.decision(), redacted, None)
            }
            Err(denial) => respond(&denial, None, None),
        },
    })
}

fn member<'a>(message: &'a Json, key: &str) -> Option<&'a RawValue> {
    serde_json::from_str(message.root().get(key)?.raw()).ok()
}

fn respond(decision: &Decision, arguments: Option<&RawValue>, result: Option<&RawValue>) -> Response {
    axum::Json(Answer { decision, arguments, result }).into_response()
}
