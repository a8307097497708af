//! Turns the answer to a POST into one JSON body, or into an event stream once there is more to say.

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
use wardpost_mcp::framing::to_event;
use wardpost_mcp::protocol::code;

use crate::reply::{ClientBound, Reply};

/// Load balancers commonly close a connection that has been silent for 30 or 60 seconds.
const KEEP_ALIVE: Duration = Duration::from_secs(15);

/// The work on one message, which the connection's own task drives, so that a plain call spawns nothing.
pub(crate) struct InFlightRequest {
    pub(crate) work: Option<BoxFuture<'static, Option<Reply>>>,
    pub(crate) outbox: mpsc::Receiver<ClientBound>,
    /// In the older era, losing the connection does not cancel the request.
    pub(crate) outlives_connection: bool,
    pub(crate) reply: Option<Reply>,
}

impl InFlightRequest {
    /// The next message before the reply. None once only the reply is left.
    pub(crate) async fn next(&mut self) -> Option<ClientBound> {
        if let Some(work) = &mut self.work {
            tokio::select! {
                biased;
                reply = work => (self.reply, self.work) = (reply, None),
                Some(message) = self.outbox.recv() => return Some(message),
            }
        }
        self.outbox.try_recv().ok()
    }

    /// Everything that is left, the reply last.
    pub(crate) fn rest(self) -> impl Stream<Item = ClientBound> + Send {
        stream::unfold(self, |mut running| async move {
            let message = match running.next().await {
                Some(message) => message,
                None => running.reply.take()?.response,
            };
            Some((message, running))
        })
    }
}

impl Drop for InFlightRequest {
    fn drop(&mut self) {
        if let Some(work) = self.work.take().filter(|_| self.outlives_connection)
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            runtime.spawn(work);
        }
    }
}

pub(crate) fn json(status: StatusCode, message: &ClientBound) -> Response {
    let mut response = Response::new(Body::from(message.message().json().to_bytes()));
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}

pub(crate) fn whole(reply: &Reply, is_modern: bool, accepts_events: bool) -> Response {
    let status = reply.framing.status.unwrap_or_else(|| {
        match reply.response.message().error_code().filter(|_| is_modern) {
            Some(code::METHOD_NOT_FOUND) => StatusCode::NOT_FOUND,
            Some(code::HEADER_MISMATCH | code::MISSING_CAPABILITY | code::UNSUPPORTED_VERSION) => {
                StatusCode::BAD_REQUEST
            }
            _ => StatusCode::OK,
        }
    });
    if reply.framing.is_streamed && accepts_events {
        return event_stream(Body::from(to_event(reply.response.message())));
    }
    json(status, &reply.response)
}

pub(crate) fn events(messages: impl Stream<Item = ClientBound> + Send + 'static) -> Response {
    let pieces = stream::unfold(Box::pin(messages), |mut messages| async move {
        let piece = match timeout(KEEP_ALIVE, messages.next()).await {
            Ok(message) => to_event(message?.message()),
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
