//! The body of a response, which holds its connection until it has been read.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker, ready};

use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::body::{Body as HttpBody, Frame, Incoming, SizeHint};

use crate::connection::Connection;
use crate::error::RequestError;
use crate::pool::Pool;

/// Enough for a short body that the caller has no use for, and for the end of an event stream.
const DISCARDED_FRAMES: usize = 4;

/// The body of a response. The socket is read only while this is polled, so a slow reader slows the server.
///
/// Its connection goes back to the pool at the body's end, and is closed if the body is dropped before that has arrived.
pub struct Body {
    incoming: Incoming,
    /// None once the body has ended.
    connection: Option<Box<Connection>>,
    /// None if the connection is for one request.
    pool: Option<Arc<Pool>>,
}

impl Body {
    pub(crate) fn new(incoming: Incoming, connection: Box<Connection>, pool: Option<Arc<Pool>>) -> Self {
        let mut body = Self { incoming, connection: Some(connection), pool };
        if body.incoming.is_end_stream() {
            body.release();
        }
        body
    }

    /// Reads the whole body. Returns `None` as soon as it is longer than `limit`.
    pub async fn read(mut self, limit: usize) -> Result<Option<Vec<u8>>, RequestError> {
        let mut bytes = Vec::new();
        while let Some(frame) = self.frame().await {
            let piece = frame?.into_data().unwrap_or_default();
            if bytes.len() + piece.len() > limit {
                return Ok(None);
            }
            bytes.extend_from_slice(&piece);
        }
        Ok(Some(bytes))
    }

    /// Discards what has already arrived, without waiting. Returns whether the body has ended.
    pub fn try_finish(&mut self) -> bool {
        let mut context = Context::from_waker(Waker::noop());
        for _ in 0..DISCARDED_FRAMES {
            if self.connection.is_none() || Pin::new(&mut *self).poll_frame(&mut context).is_pending() {
                break;
            }
        }
        self.connection.is_none()
    }

    fn release(&mut self) {
        if let Some(mut connection) = self.connection.take()
            && let Some(pool) = &self.pool
            && connection.is_reusable()
        {
            pool.put(connection);
        }
    }
}

impl HttpBody for Body {
    type Data = Bytes;
    type Error = RequestError;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        task: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, RequestError>>> {
        let Self { incoming, connection: Some(connection), .. } = &mut *self else {
            return Poll::Ready(None);
        };
        let frame =
            ready!(connection.poll_with(task, |context| Pin::new(&mut *incoming).poll_frame(context)));
        match &frame {
            Some(Err(_)) => self.connection = None,
            Some(Ok(_)) if !self.incoming.is_end_stream() => {}
            _ => self.release(),
        }
        Poll::Ready(frame.map(|frame| frame.map_err(|_| RequestError::Disconnected)))
    }

    fn is_end_stream(&self) -> bool {
        self.connection.is_none()
    }

    fn size_hint(&self) -> SizeHint {
        self.incoming.size_hint()
    }
}

impl Drop for Body {
    fn drop(&mut self) {
        self.try_finish();
    }
}
