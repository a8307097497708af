//! `POST /v1/evaluate`: decisions for tools that are not MCP.

use axum::body::Body;
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use http::{HeaderMap, StatusCode};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use wardpost_mcp::framing::read_bytes;
use wardpost_model::json::{Json, JsonError};
use wardpost_model::{Decision, Operation, Origin, Payload};

use super::{Caller, Refusal, Room};
use crate::{Claims, Gateway, Request};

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

/// Who asks, what, and the room that it takes. The caller is looked up again once the body is in, or it could keep
/// an old policy and a revoked key by sending slowly.
pub(super) async fn receive(
    gateway: &Gateway,
    headers: &HeaderMap,
    body: Body,
) -> Result<(Caller, Json, Room), Refusal> {
    let caller = Caller::authenticate(gateway, headers)?;
    let (limits, mut room) = (caller.generation.config().limits, gateway.shared.load.room(&caller));
    drop(caller);
    room.admit()?;
    let message = Json::parse(read_bytes(room.receive(body, limits.bytes), limits).await??, limits)?;
    Ok((Caller::authenticate(gateway, headers)?, message, room))
}

pub(super) async fn evaluate(
    State(gateway): State<Gateway>,
    headers: HeaderMap,
    body: Body,
) -> Result<Response, Refusal> {
    let (Caller { agent, generation }, message, room) = receive(&gateway, &headers, body).await?;
    let limits = generation.config().limits;
    let question: Question = serde_json::from_str(message.as_str()).map_err(|error| {
        Refusal(StatusCode::BAD_REQUEST, format!("the request is not a question: {error}"))
    })?;
    if question.tool.is_empty() || message.root().get("tool").is_none() {
        return Err(Refusal(StatusCode::BAD_REQUEST, "the request names no `tool`".into()));
    }
    let arguments = message.root().get("arguments").map(|value| Payload::new(value, limits)).transpose()?;
    let request = Request {
        agent,
        target: generation.named_target(question.tool, question.operation),
        arguments: arguments.unwrap_or_else(Payload::empty),
    };

    let claims = Claims::from_headers(&headers);
    let scrubbed =
        message.root().get("result").map(|result| gateway.shared.broker.vault().scrub_json(result));
    let scrubbed = scrubbed.transpose()?;
    let result = scrubbed.as_ref().and_then(|message| message.root().get("result"));
    let response = match result.map(|result| Payload::new(result, limits)).transpose()? {
        Some(result) => match gateway.judge_alone(generation, request, &claims, Origin::Result, result).await
        {
            Ok(passed) => respond(&passed.decision, None, member(&passed.message, "result")),
            Err(denial) => respond(&denial, None, None),
        },
        None => match gateway.judge_call(generation, request, &claims, None, None).await {
            Ok(permitted) => {
                let redacted = member(permitted.message(), "arguments")
                    .filter(|_| permitted.message().as_str() != message.as_str());
                respond(permitted.decision(), redacted, None)
            }
            Err(denial) => respond(&denial, None, None),
        },
    };
    Ok(response.map(|body| room.another().send(body)))
}

fn member<'a>(message: &'a Json, key: &str) -> Option<&'a RawValue> {
    serde_json::from_str(message.root().get(key)?.raw()).ok()
}

fn respond(decision: &Decision, arguments: Option<&RawValue>, result: Option<&RawValue>) -> Response {
    axum::Json(Answer { decision, arguments, result }).into_response()
}
