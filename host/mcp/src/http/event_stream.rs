//! Reads the server-sent events in a response.

use std::time::Duration;

use ::http::Response;
use ::http::header::CONTENT_TYPE;
use http_body_util::BodyExt;
use wardpost_http_client::Body;
use wardpost_quota::{LARGE_BYTES, Permit};

use super::background::in_background;
use crate::framing::Events;
use crate::invalid_message::InvalidMessage;
use crate::message::Message;

/// The wait before reopening a stream, unless the server names one; and the least, so that it cannot make us spin.
const DEFAULT_PAUSE: Duration = Duration::from_secs(1);
const MIN_PAUSE: Duration = Duration::from_millis(50);

/// A stream of server-sent events, which can be resumed on a new response.
pub(crate) struct EventStream {
    body: Option<Body>,
    events: Events,
}

impl EventStream {
    pub(super) fn new(body: Option<Body>, events: Events) -> Self {
        Self { body, events }
    }

    /// Reads an answered stream to its end, without which its connection could not be used again.
    pub(super) fn release(&mut self) {
        if let Some(mut body) = self.body.take()
            && !body.try_finish()
        {
            in_background(async move { while let Some(Ok(_)) = body.frame().await {} });
        }
    }

    /// The data of the `endpoint` event, if that comes before any message.
    pub(super) async fn endpoint(&mut self) -> Option<Vec<u8>> {
        while self.events.endpoint.is_none() && self.events.pop().is_none_or(|event| event.is_err()) {
            let frame = self.body.as_mut()?.frame().await?.ok()?;
            self.events.push(frame.data_ref().map_or(&[], |piece| piece));
        }
        self.events.endpoint.take()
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

/// Waits for room for a message of `bytes`, and for the decoded copy that judging it takes.
pub(super) async fn reserve(permit: &mut Option<&mut Permit>, bytes: usize) {
    if let Some(permit) = permit.as_mut().filter(|_| bytes >= LARGE_BYTES) {
        permit.reserve(bytes.saturating_mul(2)).await;
    }
}

pub(super) fn is_event_stream(response: &Response<Body>) -> bool {
    let kind = response.headers().get(CONTENT_TYPE).and_then(|kind| kind.as_bytes().get(..17));
    kind.is_some_and(|kind| kind.eq_ignore_ascii_case(b"text/event-stream"))
}
