//! Opens connections: directly or through a proxy, and with TLS for `https` URLs.

use std::error::Error;
use std::future::{Ready, poll_fn, ready};
use std::io;
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll};
use std::time::Duration;

use http::header::USER_AGENT;
use http::{HeaderMap, HeaderValue, StatusCode, Uri};
use hyper::rt::{Read, Write};
use hyper_rustls::HttpsConnector;
use hyper_util::client::legacy::connect::proxy::Tunnel;
use hyper_util::client::legacy::connect::{Connected, Connection, HttpConnector};
use hyper_util::rt::TokioIo;
use rustls::{ClientConfig, RootCertStore};
use tokio::time::timeout;
use tokio_util::io::InspectReader;
use tower_service::Service;

use crate::error::{EndpointError, RequestError};
use crate::proxy::Proxy;
use crate::tls::{client_config, roots};

/// Long enough for three lost SYNs; a host that is gone should not cost a whole request timeout.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// Firewalls forget a silent connection after a few minutes, and an event stream may be silent for hours.
const KEEPALIVE: Duration = Duration::from_secs(60);

/// How Wardpost names itself. Some firewalls refuse a request that has no `User-Agent`.
pub(crate) const PRODUCT: HeaderValue =
    HeaderValue::from_static(concat!("wardpost/", env!("CARGO_PKG_VERSION")));

/// A socket under any number of layers of TLS.
pub(crate) trait Io: Read + Write + Unpin + Send + Sync {}

impl<T: Read + Write + Unpin + Send + Sync> Io for T {}

pub(crate) type Stream = Box<dyn Io>;

impl Connection for Stream {
    fn connected(&self) -> Connected {
        Connected::new()
    }
}

/// Opens connections to one server.
pub(crate) struct Connector {
    uri: Uri,
    tls: Arc<ClientConfig>,
    /// An error if the environment names a proxy that cannot be used.
    proxy: Result<Option<Proxy>, RequestError>,
}

impl Connector {
    /// `ca_pem` holds certificates to trust besides the system's.
    pub(crate) fn new(uri: Uri, ca_pem: Option<&[u8]>) -> Result<Self, EndpointError> {
        if !matches!(uri.scheme_str(), Some("http" | "https")) {
            return Err(EndpointError::Url);
        }
        let proxy = Proxy::find(&uri, |name| Some(std::env::var_os(name)?.to_string_lossy().into_owned()));
        let needs_roots = is_https(&uri) || proxy.iter().flatten().any(|proxy| is_https(&proxy.uri));
        let roots = if needs_roots { roots(ca_pem)? } else { RootCertStore::empty().into() };
        Ok(Self { uri, tls: client_config(roots)?, proxy })
    }

    pub(crate) fn bypass_proxy(&mut self) {
        self.proxy = Ok(None);
    }

    /// The proxy that reads and forwards each request, as it does for plain HTTP. For HTTPS it only carries a tunnel.
    pub(crate) fn forwarding_proxy(&self) -> Option<&Proxy> {
        self.proxy.as_ref().ok()?.as_ref().filter(|_| !is_https(&self.uri))
    }

    pub(crate) async fn connect(&self) -> Result<Stream, RequestError> {
        let Some(proxy) = self.proxy.as_ref().map_err(Clone::clone)? else {
            return self.dial(&self.uri).await.map_err(RequestError::Unreachable);
        };
        let stream = self.dial(&proxy.uri).await;
        let stream = stream.map_err(|cause| proxy.failure(format_args!("is unreachable: {cause}")))?;
        if !is_https(&self.uri) {
            return Ok(stream);
        }
        let tunnel = timeout(CONNECT_TIMEOUT, self.tunnel(proxy, stream)).await.map_err(|_| {
            proxy.failure(format_args!("opened no tunnel in {} seconds", CONNECT_TIMEOUT.as_secs()))
        })??;
        let https = HttpsConnector::from((Opened(Some(tunnel)), self.tls.clone()));
        open(https, &self.uri)
            .await
            .map_err(|cause| proxy.failure(format_args!("opened a tunnel, in which TLS failed: {cause}")))
    }

    async fn dial(&self, uri: &Uri) -> Result<Stream, String> {
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        tcp.set_keepalive(Some(KEEPALIVE));
        tcp.set_connect_timeout(Some(CONNECT_TIMEOUT));
        open(HttpsConnector::from((tcp, self.tls.clone())), uri).await
    }

    /// Sends CONNECT on `stream`, which leads to `proxy`.
    async fn tunnel(&self, proxy: &Proxy, stream: Stream) -> Result<Stream, RequestError> {
        // `Tunnel` does not say with which status it was refused.
        let status = Arc::new(OnceLock::new());
        let seen = Arc::clone(&status);
        let watch = move |bytes: &[u8]| _ = seen.get_or_init(|| status_of(bytes));
        let watched: Stream = Box::new(TokioIo::new(InspectReader::new(TokioIo::new(stream), watch)));

        let headers = HeaderMap::from_iter([(USER_AGENT, PRODUCT)]);
        let mut tunnel = Tunnel::new(proxy.uri.clone(), Opened(Some(watched))).with_headers(headers);
        if let Some(authorization) = &proxy.authorization {
            tunnel = tunnel.with_auth(authorization.clone());
        }
        open(tunnel, &self.uri).await.map_err(|cause| match status.get() {
            Some(&Some(status)) => proxy.refusal(status),
            _ => proxy.failure(format_args!("opened no tunnel: {cause}")),
        })
    }
}

/// Has `connector` open a stream to `uri`. The error is the innermost cause.
async fn open<C>(mut connector: C, uri: &Uri) -> Result<Stream, String>
where
    C: Service<Uri, Response: Io + 'static, Error: Into<Box<dyn Error + Send + Sync>>>,
{
    let cause = |error: C::Error| {
        let error: Box<dyn Error + Send + Sync> = error.into();
        let causes = std::iter::successors(Some(&*error as &dyn Error), |&error| error.source());
        causes.last().map(ToString::to_string).unwrap_or_default()
    };
    poll_fn(|context| connector.poll_ready(context)).await.map_err(cause)?;
    Ok(Box::new(connector.call(uri.clone()).await.map_err(cause)?))
}

/// A connector that hands over a stream which is open already, so that each layer's failure can be told apart.
struct Opened(Option<Stream>);

impl Service<Uri> for Opened {
    type Response = Stream;
    type Error = io::Error;
    type Future = Ready<io::Result<Stream>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, _: Uri) -> Self::Future {
        ready(self.0.take().ok_or(io::ErrorKind::NotConnected.into()))
    }
}

fn is_https(uri: &Uri) -> bool {
    uri.scheme_str() == Some("https")
}

/// The status of the response that starts with these bytes.
fn status_of(response: &[u8]) -> Option<StatusCode> {
    StatusCode::from_bytes(response.strip_prefix(b"HTTP/1.")?.get(2..5)?).ok()
}
