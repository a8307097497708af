//! One HTTP/1.1 connection, driven by the task that is using it.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, Waker};

use bytes::Bytes;
use http::{Request, Response};
use http_body_util::Full;
use hyper::body::Incoming;
use hyper::client::conn::http1;

use crate::connector::{Connector, Stream};
use crate::error::RequestError;
use crate::waker::InlineWaker;

/// The most that a connection buffers, and so the largest response head. hyper's default of 400 KB is kept by every
/// connection that has carried one large response.
const BUFFER_BYTES: usize = 64 << 10;

/// Why a connection gave no response.
pub(crate) enum SendError {
    /// It was closed before any of the request was written, so another connection can take the request.
    Unsent(Box<Request<Full<Bytes>>>),
    Disconnected,
}

/// An open connection. Dropping it closes the socket.
pub(crate) struct Connection {
    sender: http1::SendRequest<Full<Bytes>>,
    /// None once it has closed.
    io: Option<http1::Connection<Stream, Full<Bytes>>>,
    waker: InlineWaker,
}

impl Connection {
    pub(crate) async fn open(connector: &Connector) -> Result<Box<Self>, RequestError> {
        let stream = connector.connect().await?;
        let handshake = http1::Builder::new().max_buf_size(BUFFER_BYTES).handshake(stream);
        let (sender, io) = handshake.await.map_err(|error| RequestError::Unreachable(error.to_string()))?;
        Ok(Box::new(Self { sender, io: Some(io), waker: InlineWaker::new() }))
    }

    /// Sends `request` and waits for the head of its response.
    pub(crate) async fn send(
        &mut self,
        request: Request<Full<Bytes>>,
    ) -> Result<Response<Incoming>, SendError> {
        let mut response = pin!(self.sender.try_send_request(request));
        let response = poll_fn(|task| self.poll_with(task, |context| response.as_mut().poll(context))).await;
        response.map_err(|mut error| match error.take_message() {
            Some(request) => SendError::Unsent(request.into()),
            None => SendError::Disconnected,
        })
    }

    /// Reads and writes the socket until `poll`, which waits for something that the connection delivers, is ready.
    pub(crate) fn poll_with<T>(
        &mut self,
        task: &Context<'_>,
        mut poll: impl FnMut(&mut Context<'_>) -> Poll<T>,
    ) -> Poll<T> {
        let Self { io, waker, .. } = self;
        waker.drive(task, |context| {
            // hyper hands an error to the response or the body that it concerns.
            io.take_if(|io| Pin::new(io).poll(context).is_ready());
            poll(context)
        })
    }

    /// Whether it can take another request. Call this once the response has been read to its end.
    pub(crate) fn is_reusable(&mut self) -> bool {
        if !self.sender.is_ready() {
            let _ = self.poll_with(&Context::from_waker(Waker::noop()), |_| Poll::Ready(()));
        }
        self.io.is_some() && self.sender.is_ready()
    }
}
