//! Turns the handling of a POST into one JSON body, or into an event stream once there is more to say.

use std::convert::Infallible;
use std::time::Duration;

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use futures_util::future::BoxFuture;
use futures_util::{Stream, StreamExt, stream};
use http::header::{CACHE_CONTROL, CONTENT_TYPE};
use http::{HeaderName, HeaderValue, StatusCode};
use tokio::sync::mpsc;
use tokio::time::timeout;
use wardpost_mcp::Message;
use wardpost_mcp::framing::to_event;
use wardpost_mcp::protocol::code;

use crate::mcp::reply::Reply;

/// Load balancers commonly close a connection that has been silent for 30 or 60 seconds.
const KEEP_ALIVE: Duration = Duration::from_secs(15);

/// A handling that the connection's own task drives, so that a plain call spawns nothing.
pub(super) struct Running {
    pub(super) handling: Option<BoxFuture<'static, Option<Reply>>>,
    pub(super) outbox: mpsc::Receiver<Message>,
    /// In the older era, losing the connection does not cancel the request.
    pub(super) outlives_connection: bool,
    pub(super) reply: Option<Reply>,
}

impl Running {
    /// The next message before the reply. None once only the reply is left.
    pub(super) async fn next(&mut self) -> Option<Message> {
        if let Some(handling) = &mut self.handling {
            tokio::select! {
                biased;
                reply = handling => (self.reply, self.handling) = (reply, None),
                Some(message) = self.outbox.recv() => return Some(message),
            }
        }
        self.outbox.try_recv().ok()
    }

    /// Everything that is left, the reply last.
    pub(super) fn rest(self) -> impl Stream<Item = Message> + Send {
        stream::unfold(self, |mut running| async move {
            let message = match running.next().await {
                Some(message) => message,
                None => running.reply.take()?.message,
            };
            Some((message, running))
        })
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(handling) = self.handling.take().filter(|_| self.outlives_connection)
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            runtime.spawn(handling);
        }
    }
}

pub(super) fn json(status: StatusCode, message: &Message) -> Response {
    let mut response = Response::new(Body::from(message.json().to_bytes()));
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}

pub(super) fn whole(reply: &Reply, is_modern: bool, accepts_events: bool) -> Response {
    let status = reply.status.unwrap_or_else(|| match reply.message.error_code().filter(|_| is_modern) {
        Some(code::METHOD_NOT_FOUND) => StatusCode::NOT_FOUND,
        Some(code::HEADER_MISMATCH | code::MISSING_CAPABILITY | code::UNSUPPORTED_VERSION) => {
            StatusCode::BAD_REQUEST
        }
        _ => StatusCode::OK,
    });
    if reply.is_streamed && accepts_events {
        return event_stream(Body::from(to_event(&reply.message)));
    }
    json(status, &reply.message)
}

pub(super) fn events(messages: impl Stream<Item = Message> + Send + 'static) -> Response {
    let pieces = stream::unfold(Box::pin(messages), |mut messages| async move {
        let piece = match timeout(KEEP_ALIVE, messages.next()).await {
            Ok(message) => to_event(&message?),
            Err(_) => Bytes::from_static(b":\n\n"),
        };
        Some((Ok::<_, Infallible>(piece), messages))
    });
    event_stream(Body::from_stream(pieces))
}

fn event_stream(body: Body) -> Response {
    let unbuffered = (HeaderName::from_static("x-accel-buffering"), "no");
    ([(CONTENT_TYPE, "text/event-stream"), (CACHE_CONTROL, "no-cache"), unbuffered], body).into_response()
}
