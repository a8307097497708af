//! What may be sent to a client. An upstream's words get into these types only as the engine's [`Screened`].

use http::StatusCode;
use serde_json::{Value, json};
use wardpost_engine::Screened;
use wardpost_mcp::{Message, Role};
use wardpost_model::FindingRecord;
use wardpost_model::json::{JsonError, Kind, Node};

/// Where a refusal carries its decision.
pub(crate) const DECISION_KEY: &str = "wardpost/decision";

/// Where a redacted result names its decision. The content has no room for that, since programs parse it.
const REDACTION_KEY: &str = "wardpost/redaction";

/// A message for a client: Wardpost's own, or an upstream's that the guards have let through.
#[derive(Clone)]
pub(crate) struct ClientBound(Message);

impl ClientBound {
    /// `original` as the guards left it, and what they found in it.
    pub(crate) fn screened(original: &Message, screened: Screened) -> (Self, Vec<FindingRecord>) {
        let notice = screened.notice().map(|notice| json!(notice).to_string());
        let (json, findings) = screened.into_parts();
        let message = original.rewritten(json);
        (Self(notice.and_then(|notice| with_notice(&message, &notice)).unwrap_or(message)), findings)
    }

    /// Wardpost's own successful response. `id` and `result` are JSON text.
    pub(crate) fn result(id: &str, result: &str) -> Self {
        Self(Message::result(id, result))
    }

    /// Wardpost's own `result` for `request`, in that request's protocol version.
    pub(crate) fn result_for(request: &Message, result: Value) -> Self {
        Self(result_message(request, result))
    }

    /// Wardpost's own error response.
    pub(crate) fn error(id: &str, code: i32, message: &str, data: Option<Value>) -> Self {
        Self(Message::error(id, code, message, data))
    }

    /// The answer to bytes that are no usable message.
    pub(crate) fn unreadable(refusal: &wardpost_mcp::InvalidMessage) -> Self {
        Self(refusal.to_response())
    }

    /// Wardpost's own notification. `params` is JSON text.
    pub(crate) fn notification(method: &str, params: &str) -> Self {
        Self(Message::notification(method, params))
    }

    /// An upstream's `message` that has no params, and so no text to judge. The error is what must be judged first.
    pub(crate) fn without_params(message: &Message) -> Result<Self, Node<'_>> {
        match message.role() {
            Role::Response => Err(message.body()),
            _ => message.at(&["params"]).map_or_else(|| Ok(Self(message.clone())), Err),
        }
    }

    /// This message after an edit of Wardpost's own, such as a new id.
    pub(crate) fn edited(
        &self,
        edit: impl FnOnce(&Message) -> Result<Message, JsonError>,
    ) -> Result<Self, JsonError> {
        edit(&self.0).map(Self)
    }

    pub(crate) fn message(&self) -> &Message {
        &self.0
    }
}

/// An upstream's `response` without the keys by which it could pass its own words off as the gateway's.
pub(crate) fn without_own_keys(response: &Message) -> Result<Message, JsonError> {
    response.removing(&["result", "_meta"], |key| key == DECISION_KEY || key == REDACTION_KEY)
}

/// `response` with `notice`, which is JSON text, in the `_meta` of its result, if it has one.
fn with_notice(response: &Message, notice: &str) -> Option<Message> {
    let is_object = |node: &Node<'_>| node.kind() == Kind::Object;
    let edited = response.edited(|edit, root| {
        let Some(result) = root.get("result").filter(is_object) else { return };
        match result.get("_meta").filter(is_object) {
            Some(meta) => edit.set(meta, REDACTION_KEY, notice),
            None => edit.set(result, "_meta", &format!(r#"{{"{REDACTION_KEY}":{notice}}}"#)),
        };
    });
    edited.ok()
}

/// How an HTTP upstream sent its response, which a client of `/mcp/<upstream>` gets likewise.
#[derive(Clone, Copy, Default)]
pub(crate) struct Framing {
    /// The status, where the message alone does not decide it.
    pub(crate) status: Option<StatusCode>,
    /// Whether it came as an event stream.
    pub(crate) is_streamed: bool,
}

/// The response to a client's request.
pub(crate) struct Reply {
    pub(crate) response: ClientBound,
    pub(crate) framing: Framing,
    /// What guards found in the result.
    pub(crate) findings: Vec<FindingRecord>,
}

impl Reply {
    pub(crate) fn framed(response: ClientBound, framing: Framing) -> Self {
        Self { response, framing, findings: Vec::new() }
    }
}

impl From<ClientBound> for Reply {
    fn from(response: ClientBound) -> Self {
        Self::framed(response, Framing::default())
    }
}

impl From<ClientBound> for Message {
    fn from(message: ClientBound) -> Self {
        message.0
    }
}

/// The response to `request` that has `result`, in that request's protocol version. It is not yet fit for a client.
pub(crate) fn result_message(request: &Message, mut result: Value) -> Message {
    if request.is_modern() {
        result["resultType"] = "complete".into();
    }
    Message::result(request.id(), &result.to_string())
}
