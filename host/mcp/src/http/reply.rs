//! Reads the messages in the response to one POST.

use ::http::{Response, StatusCode};
use http_body_util::BodyExt;
use hyper::body::Body as _;
use wardpost_http_client::Body;
use wardpost_model::json::{JsonError, Limits};
use wardpost_quota::Permit;

use super::event_stream::{EventStream, is_event_stream, reserve};
use super::sse::SseRequest;
use crate::error::UpstreamError;
use crate::framing::Events;
use crate::message::Message;

/// The body of the response to a POST.
pub(crate) enum Reply {
    /// One JSON message.
    Whole(Body),
    Streamed(Box<EventStream>),
    /// Over HTTP+SSE, the answer is to come on the session's stream.
    Pending(Box<SseRequest>),
    /// A JSON-RPC error under a failing status.
    Rejected(StatusCode, Message),
}

impl Reply {
    pub(super) fn new(response: Response<Body>, limits: Limits) -> Self {
        if !is_event_stream(&response) {
            return Self::Whole(response.into_body());
        }
        Self::Streamed(Box::new(EventStream::new(Some(response.into_body()), Events::new(limits))))
    }

    /// Reads an answered stream to its end, without which its connection could not be used again.
    pub(crate) fn release(&mut self) {
        if let Self::Streamed(stream) = self {
            stream.release();
        }
    }
}

/// Reads the one message in `body`, as fast as `permit` can grow. Until then the rest waits at the server.
pub(super) async fn read_message(
    body: &mut Body,
    limits: Limits,
    mut permit: Option<&mut Permit>,
) -> Result<Message, UpstreamError> {
    let mut bytes = Vec::new();
    loop {
        let unread = body.size_hint().lower().try_into().unwrap_or(usize::MAX);
        let expected = bytes.len().saturating_add(unread);
        if expected > limits.bytes {
            return Err(JsonError::TooLarge(limits.bytes).into());
        }
        reserve(&mut permit, expected).await;
        bytes.reserve(unread);
        match body.frame().await {
            Some(frame) => bytes.extend_from_slice(&frame?.into_data().unwrap_or_default()),
            None => return Ok(Message::parse(bytes, limits)?),
        }
    }
}
