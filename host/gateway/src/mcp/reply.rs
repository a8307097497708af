//! What a client is told: an upstream's answer, or why there is none.

use http::StatusCode;
use serde_json::{Value, json};
use wardpost_mcp::protocol::code;
use wardpost_mcp::{Failure, Message};
use wardpost_model::json::JsonError;
use wardpost_model::{Decision, FindingRecord, reason};

use crate::pipeline::approval_id;

/// Where a refusal carries its decision.
pub(super) const DECISION_KEY: &str = "wardpost/decision";

pub(super) struct Reply {
    pub(super) message: Message,
    /// For HTTP, where the message alone does not decide it.
    pub(super) status: Option<StatusCode>,
    /// Whether the upstream gave it as an event stream.
    pub(super) is_streamed: bool,
    /// What guards found in the result.
    pub(super) findings: Vec<FindingRecord>,
}

impl From<Message> for Reply {
    fn from(message: Message) -> Self {
        Self { message, status: None, is_streamed: false, findings: Vec::new() }
    }
}

/// Why a request gets no answer from an upstream, by who is at fault.
pub(super) enum Stop {
    /// Policy refused the call or its result, or holds the call.
    Denied(Box<Decision>),
    /// The upstream of this name failed.
    Failed(String, Failure),
    /// The request cannot be served as it stands.
    Invalid { code: i32, reason: String, data: Option<Value>, status: Option<StatusCode> },
    /// The client no longer wants an answer.
    Cancelled,
}

impl Stop {
    pub(super) fn invalid(code: i32, reason: impl Into<String>) -> Self {
        Self::Invalid { code, reason: reason.into(), data: None, status: None }
    }

    pub(super) fn bad_request(code: i32, reason: impl Into<String>) -> Self {
        Self::Invalid { code, reason: reason.into(), data: None, status: Some(StatusCode::BAD_REQUEST) }
    }

    pub(super) fn by<E: Into<Failure>>(upstream: &str) -> impl Fn(E) -> Self {
        move |failure| Self::Failed(upstream.to_owned(), failure.into())
    }

    /// The id of the request for approval, if this is a hold.
    pub(super) fn awaits(&self) -> Option<&str> {
        if let Self::Denied(decision) = self { approval_id(decision) } else { None }
    }

    /// Whether the store is at fault, so that nothing was decided about the message itself.
    pub(super) fn is_outage(&self) -> bool {
        matches!(self, Self::Denied(decision) if decision.reason.as_deref() == Some(reason::AUDIT_UNAVAILABLE))
    }

    /// A tool call is refused with a result, because that is what its model gets to read.
    pub(super) fn reply_to(self, request: &Message) -> Option<Reply> {
        let (id, is_tool_call) = (request.id(), request.method() == "tools/call");
        let (sentence, extra, status) = match self {
            Self::Cancelled => return None,
            Self::Invalid { code, reason, data, status } => {
                return Some(Reply { status, ..Message::error(id, code, &reason, data).into() });
            }
            Self::Denied(decision) => {
                (decision.message.clone().unwrap_or_default(), Some(json!({ DECISION_KEY: decision })), None)
            }
            Self::Failed(upstream, failure) => {
                // A client that is probing for the server's era falls back on a 400.
                let was_turned_away =
                    matches!(failure, Failure::Status(status) if matches!(status.as_u16(), 400 | 404 | 405));
                let status = was_turned_away.then_some(StatusCode::BAD_REQUEST);
                (format!("Upstream `{upstream}` {failure}."), None, status)
            }
        };
        if !is_tool_call {
            return Some(Reply {
                status,
                ..Message::error(id, code::INTERNAL_ERROR, &sentence, extra).into()
            });
        }
        let mut result = json!({"content": [{"type": "text", "text": sentence}], "isError": true});
        if let Some(meta) = extra {
            result["_meta"] = meta;
        }
        Some(own_result(request, result).into())
    }
}

impl From<Box<Decision>> for Stop {
    fn from(decision: Box<Decision>) -> Self {
        Self::Denied(decision)
    }
}

impl From<JsonError> for Stop {
    fn from(error: JsonError) -> Self {
        Self::bad_request(code::INVALID_REQUEST, error.to_string())
    }
}

/// Wardpost's own `result` for `request`, in that request's era.
pub(super) fn own_result(request: &Message, mut result: Value) -> Message {
    if request.is_modern() {
        result["resultType"] = "complete".into();
    }
    Message::result(request.id(), &result.to_string())
}
