//! Accepts connections, with TLS or without, and lets them finish when the gateway stops.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::response::Response;
use futures_util::FutureExt;
use http::header::CONNECTION;
use http::{HeaderValue, Request};
use hyper::body::{Body, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::sleep;
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use wardpost_control::Gateway;

use crate::access::has_valid_key;
use crate::tls::Tls;
use crate::unauthenticated::{Admission, UnauthenticatedConnections};

/// Once a connection has shown a key, the wait for its next request's head. A load balancer must let go of an idle one
/// first, and the common ones do after 60 seconds.
const IDLE_TIMEOUT: Duration = Duration::from_secs(120);

/// The most that a connection buffers, and so the largest request head: three times the longest chain token. hyper's
/// default of 400 KB is kept by every connection that has carried one large request.
const BUFFER_BYTES: usize = 64 << 10;

/// Out of descriptors, accepting again at once would only spin.
const ACCEPT_BACKOFF: Duration = Duration::from_millis(100);

/// Answers the requests of every connection.
pub trait Routes: Send + Sync + 'static {
    /// The response to `request`.
    fn respond(
        self: Arc<Self>,
        request: Request<Incoming>,
    ) -> impl Future<Output = Response> + Send + 'static;
}

/// Serves until `closing`, and then until the requests in hand have been answered.
pub async fn accept(
    listener: TcpListener,
    mut tls: Option<Tls>,
    routes: Arc<impl Routes>,
    gateway: Gateway,
    closing: CancellationToken,
) {
    let open = TaskTracker::new();
    let unauthenticated = Arc::<UnauthenticatedConnections>::default();
    while let Some(accepted) = closing.run_until_cancelled(listener.accept()).await {
        let (stream, peer) = match accepted {
            Ok(accepted) => accepted,
            Err(error) => {
                tracing::warn!("cannot accept a connection: {error}");
                sleep(ACCEPT_BACKOFF).await;
                continue;
            }
        };
        let _ = stream.set_nodelay(true);
        let connection = Connection {
            routes: routes.clone(),
            gateway: gateway.clone(),
            admission: unauthenticated.admit(peer.ip()),
            // A token of its own, because every poll of the connection locks it.
            closing: closing.child_token(),
        };
        let acceptor = tls.as_mut().map(Tls::acceptor);
        open.spawn(async move { connection.admission.supervise(connection.serve(stream, acceptor)).await });
        closing.run_until_cancelled(unauthenticated.make_room()).await;
    }
    drop(listener);
    open.close();
    open.wait().await;
}

/// One accepted connection, and what serves it.
struct Connection<R> {
    routes: Arc<R>,
    gateway: Gateway,
    admission: Arc<Admission>,
    closing: CancellationToken,
}

impl<R: Routes> Connection<R> {
    async fn serve(&self, stream: TcpStream, acceptor: Option<TlsAcceptor>) {
        let Some(acceptor) = acceptor else { return self.serve_http(stream, false).await };
        // Boxed, so that a plain connection does not carry room for a handshake.
        if let Some(Ok(stream)) = Box::pin(self.closing.run_until_cancelled(acceptor.accept(stream))).await {
            Box::pin(self.serve_http(stream, true)).await;
        }
    }

    async fn serve_http(&self, stream: impl AsyncRead + AsyncWrite + Unpin, is_secure: bool) {
        let (routes, gateway, admission) =
            (self.routes.clone(), self.gateway.clone(), self.admission.clone());
        let service = service_fn(move |mut request: Request<Incoming>| {
            if is_secure {
                request.headers_mut().insert("x-forwarded-proto", HeaderValue::from_static("https"));
            }
            if !admission.is_authenticated() {
                if has_valid_key(&gateway, request.headers()) {
                    admission.authenticate();
                } else {
                    request.extensions_mut().insert(admission.clone());
                }
            }
            // Closing on a body that is still arriving would reset the connection, and lose the response.
            let may_close = !admission.is_authenticated() && request.body().is_end_stream();
            let (admission, responding) =
                (may_close.then(|| admission.clone()), routes.clone().respond(request));
            responding.map(move |mut response: Response| {
                // Otherwise a proxy might send an agent's request just as the connection's time runs out.
                if admission.is_some_and(|admission| !admission.is_authenticated()) {
                    response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
                }
                Ok::<_, Infallible>(response)
            })
        });
        let mut builder = http1::Builder::new();
        builder.timer(TokioTimer::new()).header_read_timeout(IDLE_TIMEOUT).max_buf_size(BUFFER_BYTES);
        let mut connection = std::pin::pin!(builder.serve_connection(TokioIo::new(stream), service));
        if self.closing.run_until_cancelled(connection.as_mut()).await.is_none() {
            connection.as_mut().graceful_shutdown();
            let _ = connection.await;
        }
    }
}
