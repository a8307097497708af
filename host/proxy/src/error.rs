//! The reasons for which a request gets no answer from an upstream, and the reply for each.

use http::StatusCode;
use serde_json::{Value, json};
use wardpost_engine::Refusal;
use wardpost_mcp::protocol::code;
use wardpost_mcp::{Message, UpstreamError};
use wardpost_model::json::JsonError;

use crate::reply::{ClientBound, DECISION_KEY, Framing, Reply};

/// Why a request gets no answer from an upstream, by who is at fault.
pub(crate) enum ProxyError {
    /// Policy refused the call or its result, or holds the call.
    Refused(Refusal),
    /// The upstream of this name failed.
    Upstream(String, UpstreamError),
    /// The request cannot be served as it stands.
    Invalid { code: i32, reason: String, data: Option<Value>, status: Option<StatusCode> },
    /// The client no longer wants an answer.
    Cancelled,
}

impl ProxyError {
    pub(crate) fn invalid(code: i32, reason: impl Into<String>) -> Self {
        Self::Invalid { code, reason: reason.into(), data: None, status: None }
    }

    pub(crate) fn bad_request(code: i32, reason: impl Into<String>) -> Self {
        Self::Invalid { code, reason: reason.into(), data: None, status: Some(StatusCode::BAD_REQUEST) }
    }

    pub(crate) fn by<E: Into<UpstreamError>>(upstream: &str) -> impl Fn(E) -> Self {
        move |failure| Self::Upstream(upstream.to_owned(), failure.into())
    }

    /// The id of the request for approval, if this is a hold.
    pub(crate) fn awaits(&self) -> Option<&str> {
        if let Self::Refused(refusal) = self { refusal.approval_id() } else { None }
    }

    /// Whether the store is at fault, so that nothing was decided about the message itself.
    pub(crate) fn is_outage(&self) -> bool {
        matches!(self, Self::Refused(refusal) if refusal.is_outage())
    }

    /// A tool call is refused with a result, because that is what its model gets to read.
    pub(crate) fn reply_to(self, request: &Message) -> Option<Reply> {
        let (id, is_tool_call) = (request.id(), request.method() == "tools/call");
        let with_status = |response, status| Reply::framed(response, Framing { status, is_streamed: false });
        let (sentence, extra, status) = match self {
            Self::Cancelled => return None,
            Self::Invalid { code, reason, data, status } => {
                return Some(with_status(ClientBound::error(id, code, &reason, data), status));
            }
            Self::Refused(refusal) => {
                (refusal.message().to_owned(), Some(json!({ DECISION_KEY: refusal.decision() })), None)
            }
            Self::Upstream(upstream, failure) => {
                // A client that is probing for the server's era falls back on a 400.
                let was_turned_away = matches!(failure, UpstreamError::Status(status) if matches!(status.as_u16(), 400 | 404 | 405));
                let is_probe = request.method() == "server/discover";
                let was_turned_away = was_turned_away || (is_probe && failure.is_http_failure());
                let status = was_turned_away.then_some(StatusCode::BAD_REQUEST);
                (format!("Upstream `{upstream}` {failure}."), None, status)
            }
        };
        if !is_tool_call {
            return Some(with_status(ClientBound::error(id, code::INTERNAL_ERROR, &sentence, extra), status));
        }
        let mut result = json!({"content": [{"type": "text", "text": sentence}], "isError": true});
        if let Some(meta) = extra {
            result["_meta"] = meta;
        }
        Some(ClientBound::result_for(request, result).into())
    }
}

impl From<Refusal> for ProxyError {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

impl From<JsonError> for ProxyError {
    fn from(error: JsonError) -> Self {
        Self::bad_request(code::INVALID_REQUEST, error.to_string())
    }
}
