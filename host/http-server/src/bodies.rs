//! Counts the bytes of requests and replies against their agent's quota, for as long as they are in memory.

use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use axum::body::Body;
use bytes::Bytes;
use http::StatusCode;
use hyper::body::{Body as HttpBody, Frame, SizeHint};
use tokio::time::{Sleep, sleep};
use wardpost_quota::{LARGE_BYTES, Permit, Quota};

use crate::error::HttpError;

/// Enough for the largest message on a slow line.
const ARRIVAL_TIMEOUT: Duration = Duration::from_secs(120);

type Polled<E> = Poll<Option<Result<Frame<Bytes>, E>>>;

/// A request's body. It fails if it breaks off, stalls or outgrows the quota.
pub struct RequestBody<'a> {
    body: Body,
    permit: &'a mut Permit,
    /// No more than this is kept of it.
    limit: usize,
    received: usize,
    /// Set at the first wait, which most bodies never have.
    deadline: Option<Pin<Box<Sleep>>>,
}

/// A reply's body. Each large piece holds a permit until a slow reader has had all of it.
struct ResponseBody {
    body: Body,
    quota: Quota,
}

struct Piece {
    bytes: Bytes,
    _permit: Permit,
}

impl<'a> RequestBody<'a> {
    /// Wraps `body`, whose first `limit` bytes count against `permit` as they arrive.
    pub fn new(body: Body, permit: &'a mut Permit, limit: usize) -> Self {
        Self { body, permit, limit, received: 0, deadline: None }
    }
}

/// Wraps the `body` of a reply, so that it counts against `quota` until the client has read it.
pub fn counted(body: Body, quota: Quota) -> Body {
    let is_small = body.size_hint().upper().is_some_and(|bytes| bytes < LARGE_BYTES as u64);
    if is_small { body } else { Body::new(ResponseBody { body, quota }) }
}

impl HttpBody for RequestBody<'_> {
    type Data = Bytes;
    type Error = HttpError;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Polled<HttpError> {
        let announced = usize::try_from(self.body.size_hint().lower()).unwrap_or(usize::MAX);
        let expected = self.received.saturating_add(announced).min(self.limit);
        self.permit.try_grow(expected)?;
        let Poll::Ready(frame) = Pin::new(&mut self.body).poll_frame(context) else {
            ready!(
                self.deadline.get_or_insert_with(|| Box::pin(sleep(ARRIVAL_TIMEOUT))).as_mut().poll(context)
            );
            let cause = format!("the request's body did not arrive in {} s", ARRIVAL_TIMEOUT.as_secs());
            return Poll::Ready(Some(Err(HttpError(StatusCode::REQUEST_TIMEOUT, cause))));
        };
        let broke_off = |_| HttpError(StatusCode::BAD_REQUEST, "the request's body broke off".into());
        let frame = frame.transpose().map_err(broke_off)?;
        self.received += frame.as_ref().and_then(Frame::data_ref).map_or(0, Bytes::len);
        Poll::Ready(frame.map(Ok))
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

impl HttpBody for ResponseBody {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Polled<axum::Error> {
        let frame = Pin::new(&mut self.body).poll_frame(context);
        let counted = |bytes: Bytes| {
            let mut permit = self.quota.permit();
            // The tool has run, so it is the agent's next request that is refused.
            permit.grow(bytes.len());
            Bytes::from_owner(Piece { bytes, _permit: permit })
        };
        frame.map_ok(|frame| frame.map_data(counted))
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

impl AsRef<[u8]> for Piece {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}
