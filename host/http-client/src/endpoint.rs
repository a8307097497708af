//! The URL, fixed headers and connection pool of one HTTP server.

use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::FutureExt;
use http::header::{ACCEPT, CONNECTION, CONTENT_TYPE, HOST, PROXY_AUTHORIZATION, USER_AGENT};
use http::uri::PathAndQuery;
use http::{HeaderMap, HeaderName, HeaderValue, Method, Request, Response, StatusCode, Uri};
use http_body_util::Full;
use parking_lot::Mutex;
use url::Url;

use crate::body::Body;
use crate::connection::{Connection, SendError};
use crate::connector::{Connector, PRODUCT};
use crate::error::{EndpointError, RequestError};
use crate::pool::Pool;
use crate::proxy::Proxy;
use crate::redirect::{next_url, path_and_query, shown};

/// More than any server needs to add a slash and move a path.
const MAX_REDIRECTS: usize = 5;

/// A path and query on an endpoint's server.
pub struct Target {
    given: PathAndQuery,
    /// Where a 308 has said that it is now.
    moved: Mutex<Option<PathAndQuery>>,
}

impl From<PathAndQuery> for Target {
    fn from(given: PathAndQuery) -> Self {
        Self { given, moved: Mutex::default() }
    }
}

/// A client for one HTTP server, which keeps its connections for reuse.
pub struct Endpoint {
    connector: Connector,
    pool: Arc<Pool>,
    /// The scheme, host and port.
    origin: String,
    target: Target,
    /// These replace a request's own headers of the same name.
    fixed: HeaderMap,
    /// These are added to a request that lacks them.
    defaults: [(HeaderName, HeaderValue); 4],
}

impl Endpoint {
    /// Checks its parts without connecting. `fixed` headers go with every request, and `ca_pem` holds certificates
    /// to trust besides the system's.
    pub fn new(
        url: &str,
        fixed: &BTreeMap<String, String>,
        ca_pem: Option<&[u8]>,
    ) -> Result<Self, EndpointError> {
        let uri: Uri = url.parse().map_err(|_| EndpointError::Url)?;
        let host = host_header(&uri).ok_or(EndpointError::Url)?;
        let origin =
            format!("{}://{}", uri.scheme_str().unwrap_or_default(), host.to_str().unwrap_or_default());
        let defaults = [
            (HOST, host),
            (USER_AGENT, PRODUCT),
            (ACCEPT, HeaderValue::from_static("application/json, text/event-stream")),
            (CONTENT_TYPE, HeaderValue::from_static("application/json")),
        ];
        let target = uri.path_and_query().cloned().unwrap_or(PathAndQuery::from_static("/")).into();
        let connector = Connector::new(uri, ca_pem)?;
        let mut headers = HeaderMap::new();
        insert_sensitive(&mut headers, fixed)?;
        Ok(Self { connector, pool: Arc::default(), origin, target, fixed: headers, defaults })
    }

    /// The same endpoint without any proxy, for a server that Wardpost itself has started.
    #[must_use]
    pub fn without_proxy(mut self) -> Self {
        self.connector.bypass_proxy();
        self
    }

    /// The target that `reference` names, if it is in the server's own origin. The error is the URL as it may be shown.
    pub fn resolve(&self, reference: &str) -> Result<Target, String> {
        let own = self.url(&self.target.given);
        let both = own.and_then(|own| Some((own.join(reference).ok()?, own)));
        let (url, own) = both.ok_or("something that is not a URL")?;
        let target = path_and_query(&url).filter(|_| url.origin() == own.origin());
        target.map(Target::from).ok_or_else(|| shown(&url, &own))
    }

    /// Sends one request, and follows redirects within the origin, so the fixed headers go to no other.
    pub fn send(
        &self,
        method: Method,
        headers: HeaderMap,
        body: Bytes,
    ) -> impl Future<Output = Result<Response<Body>, RequestError>> {
        self.send_to(None, method, headers, body)
    }

    /// The same for `target`, which by default is the endpoint's own.
    pub async fn send_to(
        &self,
        target: Option<&Target>,
        method: Method,
        headers: HeaderMap,
        body: Bytes,
    ) -> Result<Response<Body>, RequestError> {
        let target = target.unwrap_or(&self.target);
        let mut path = target.moved.lock().clone().unwrap_or_else(|| target.given.clone());
        let (mut redirects, mut is_permanent) = (0, true);
        loop {
            let request = self.request(method.clone(), path.clone(), headers.clone(), body.clone());
            let response = self.exchange(request).await?;
            let status = response.status();
            let Some(url) = next_url(|| self.url(&path), &method, status, response.headers())? else {
                if matches!(status, StatusCode::NOT_FOUND | StatusCode::GONE) {
                    // It may have moved back.
                    *target.moved.lock() = None;
                } else if redirects > 0 && is_permanent {
                    *target.moved.lock() = Some(path);
                }
                return Ok(response);
            };
            redirects += 1;
            if redirects > MAX_REDIRECTS {
                let to = shown(&url, self.url(&target.given).as_ref().unwrap_or(&url));
                return Err(RequestError::Redirected { status, to, why: "it has redirected too often" });
            }
            is_permanent &= status == StatusCode::PERMANENT_REDIRECT;
            path = path_and_query(&url).ok_or(RequestError::Status(status))?;
        }
    }

    /// Gets `target`, which by default is the endpoint's own, and leaves any redirect to the caller.
    pub async fn get(
        &self,
        target: Option<PathAndQuery>,
        headers: HeaderMap,
    ) -> Result<Response<Body>, RequestError> {
        let target = target.unwrap_or_else(|| self.target.given.clone());
        self.exchange(self.request(Method::GET, target, headers, Bytes::new())).await
    }

    fn url(&self, path: &PathAndQuery) -> Option<Url> {
        Url::parse(&format!("{}{path}", self.origin)).ok()
    }

    fn request(
        &self,
        method: Method,
        target: PathAndQuery,
        mut headers: HeaderMap,
        body: Bytes,
    ) -> Request<Full<Bytes>> {
        for (name, value) in &self.fixed {
            headers.insert(name, value.clone());
        }
        for (name, value) in &self.defaults {
            headers.entry(name).or_insert_with(|| value.clone());
        }
        let mut request = Request::new(Full::new(body));
        (*request.method_mut(), *request.uri_mut(), *request.headers_mut()) =
            (method, target.into(), headers);
        request
    }

    async fn exchange(&self, mut request: Request<Full<Bytes>>) -> Result<Response<Body>, RequestError> {
        if let Some(proxy) = self.connector.forwarding_proxy() {
            return self.forward(proxy, request).boxed().await;
        }
        loop {
            let (mut connection, is_reused) = match self.pool.take() {
                Some(connection) => (connection, true),
                None => (Connection::open(&self.connector).boxed().await?, false),
            };
            match connection.send(request).await {
                Ok(response) => {
                    return Ok(response.map(|body| Body::new(body, connection, Some(self.pool.clone()))));
                }
                // The server had closed the idle connection, and saw nothing of this request.
                Err(SendError::Unsent(unsent)) if is_reused => request = *unsent,
                Err(_) => return Err(RequestError::Disconnected),
            }
        }
    }

    /// Has `proxy` make the request, on a connection of its own: some proxies close theirs after each response without
    /// saying so, and a call that was written just then could not be sent again.
    async fn forward(
        &self,
        proxy: &Proxy,
        mut request: Request<Full<Bytes>>,
    ) -> Result<Response<Body>, RequestError> {
        let absolute = format!("{}{}", self.origin, request.uri()).parse();
        *request.uri_mut() = absolute.map_err(|_| proxy.failure("cannot be given so long a URL"))?;
        request.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
        request.headers_mut().extend(proxy.authorization.clone().map(|value| (PROXY_AUTHORIZATION, value)));
        let mut connection = Connection::open(&self.connector).await?;
        let response = connection.send(request).await.map_err(|_| RequestError::Disconnected)?;
        proxy.check_response(response.status(), response.headers())?;
        Ok(response.map(|body| Body::new(body, connection, None)))
    }
}

/// Inserts `more` into `headers`, marked as sensitive so that no debug output shows their values.
pub fn insert_sensitive(
    headers: &mut HeaderMap,
    more: &BTreeMap<String, String>,
) -> Result<(), EndpointError> {
    for (name, value) in more {
        let (Ok(name), Ok(mut value)) = (HeaderName::try_from(name), HeaderValue::try_from(value)) else {
            return Err(EndpointError::Header(name.clone()));
        };
        value.set_sensitive(true);
        headers.insert(name, value);
    }
    Ok(())
}

/// The host, with the port unless that is the scheme's default.
fn host_header(uri: &Uri) -> Option<HeaderValue> {
    let default_port = if uri.scheme_str() == Some("https") { 443 } else { 80 };
    match uri.port_u16().filter(|port| *port != default_port) {
        Some(port) => format!("{}:{port}", uri.host()?).try_into().ok(),
        None => uri.host()?.try_into().ok(),
    }
}
