//! Sorts a client's messages by what they do. Each is classified once, and its type decides how it may be forwarded.

use wardpost_mcp::{Message, Role};
use wardpost_model::json::JsonError;

/// A method that does something, and so is judged as a call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum CallMethod {
    Tool,
    Resource,
    Prompt,
}

impl CallMethod {
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Tool => "tools/call",
            Self::Resource => "resources/read",
            Self::Prompt => "prompts/get",
        }
    }
}

/// A client's message that is known not to be a call. Only [`ClientMessage::classify`] makes one.
pub(crate) struct NonCall(Message);

impl NonCall {
    pub(crate) fn message(&self) -> &Message {
        &self.0
    }

    /// This message after an edit of Wardpost's own, which leaves its method alone.
    pub(crate) fn edited(
        &self,
        edit: impl FnOnce(&Message) -> Result<Message, JsonError>,
    ) -> Result<Self, JsonError> {
        edit(&self.0).map(Self)
    }
}

/// What a client's message is. A call has no [`NonCall`], so it can leave only with the engine's permission.
pub(crate) enum ClientMessage {
    /// A call, with or without an id.
    Call(CallMethod),
    Request(NonCall),
    Notification(NonCall),
    /// The answer to a server's request.
    Response(NonCall),
}

impl ClientMessage {
    pub(crate) fn classify(message: &Message) -> Self {
        let method = message.method();
        let calls = [CallMethod::Tool, CallMethod::Resource, CallMethod::Prompt];
        match (calls.into_iter().find(|call| call.as_str() == method), message.role()) {
            (Some(call), _) => Self::Call(call),
            (None, Role::Request) => Self::Request(NonCall(message.clone())),
            (None, Role::Notification) => Self::Notification(NonCall(message.clone())),
            (None, Role::Response) => Self::Response(NonCall(message.clone())),
        }
    }
}
