//! Reads the messages in the response to one POST.

use std::time::Duration;

use ::http::header::CONTENT_TYPE;
use ::http::{Response, StatusCode};
use http_body_util::BodyExt;
use hyper::body::Body as _;
use wardpost_http_client::Body;
use wardpost_model::json::{JsonError, Limits};
use wardpost_quota::{LARGE_BYTES, Permit};

use super::background::in_background;
use crate::error::UpstreamError;
use crate::framing::Events;
use crate::invalid_message::InvalidMessage;
use crate::message::Message;

/// The wait before reopening a stream, unless the server names one; and the least, so that it cannot make us spin.
const DEFAULT_PAUSE: Duration = Duration::from_secs(1);
const MIN_PAUSE: Duration = Duration::from_millis(50);

/// The body of the response to a POST.
pub(crate) enum Reply {
    /// One JSON message.
    Whole(Body),
    Streamed(Box<EventStream>),
    /// A JSON-RPC error under a failing status.
    Rejected(StatusCode, Message),
}

impl Reply {
    pub(super) fn new(response: Response<Body>, limits: Limits) -> Self {
        if !is_event_stream(&response) {
            return Self::Whole(response.into_body());
        }
        Self::Streamed(Box::new(EventStream {
            body: Some(response.into_body()),
            events: Events::new(limits),
        }))
    }

    /// Reads an answered stream to its end, without which its connection could not be used again.
    pub(crate) fn release(&mut self) {
        if let Self::Streamed(stream) = self
            && let Some(mut body) = stream.body.take()
            && !body.try_finish()
        {
            in_background(async move { while let Some(Ok(_)) = body.frame().await {} });
        }
    }
}

/// A stream of server-sent events, which can be resumed on a new response.
pub(crate) struct EventStream {
    body: Option<Body>,
    events: Events,
}

impl EventStream {
    pub(super) fn unopened(limits: Limits) -> Self {
        Self { body: None, events: Events::new(limits) }
    }

    pub(super) fn last_id(&self) -> Option<&[u8]> {
        self.events.last_id.as_deref().filter(|id| !id.is_empty())
    }

    /// Goes on with `response`, if that is an event stream.
    pub(super) fn resume(&mut self, response: Response<Body>) -> bool {
        self.events.restart();
        self.body =
            (response.status().is_success() && is_event_stream(&response)).then(|| response.into_body());
        self.body.is_some()
    }

    pub(super) fn pause(&self) -> tokio::time::Sleep {
        tokio::time::sleep(self.events.retry.unwrap_or(DEFAULT_PAUSE).max(MIN_PAUSE))
    }

    /// The next event, or `None` once the stream has ended. It is read as fast as `permit` can grow.
    pub(super) async fn next(
        &mut self,
        mut permit: Option<&mut Permit>,
    ) -> Option<Result<Message, InvalidMessage>> {
        loop {
            if let Some(event) = self.events.pop() {
                return Some(event);
            }
            reserve(&mut permit, self.events.buffered_bytes()).await;
            match self.body.as_mut()?.frame().await {
                Some(Ok(frame)) => self.events.push(frame.data_ref().map_or(&[], |piece| piece)),
                _ => self.body = None,
            }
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

/// Waits for room for a message of `bytes`, and for the decoded copy that judging it takes.
async fn reserve(permit: &mut Option<&mut Permit>, bytes: usize) {
    if let Some(permit) = permit.as_mut().filter(|_| bytes >= LARGE_BYTES) {
        permit.reserve(bytes.saturating_mul(2)).await;
    }
}

fn is_event_stream(response: &Response<Body>) -> bool {
    let kind = response.headers().get(CONTENT_TYPE).and_then(|kind| kind.as_bytes().get(..17));
    kind.is_some_and(|kind| kind.eq_ignore_ascii_case(b"text/event-stream"))
}
