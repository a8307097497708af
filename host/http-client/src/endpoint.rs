//! The URL, fixed headers and connection pool of one HTTP server.

use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;
use http::header::{ACCEPT, CONTENT_TYPE, HOST};
use http::uri::PathAndQuery;
use http::{HeaderMap, HeaderName, HeaderValue, Method, Request, Response, Uri};
use http_body_util::Full;

use crate::body::Body;
use crate::connection::{Connection, SendError};
use crate::connector::Connector;
use crate::error::{EndpointError, RequestError};
use crate::pool::Pool;

/// A client for one HTTP server, which keeps its connections for reuse.
pub struct Endpoint {
    connector: Connector,
    pool: Arc<Pool>,
    target: PathAndQuery,
    /// These replace a request's own headers of the same name.
    fixed: HeaderMap,
    /// These are added to a request that lacks them.
    defaults: [(HeaderName, HeaderValue); 3],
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
        let defaults = [
            (HOST, host_header(&uri).ok_or(EndpointError::Url)?),
            (ACCEPT, HeaderValue::from_static("application/json, text/event-stream")),
            (CONTENT_TYPE, HeaderValue::from_static("application/json")),
        ];
        let target = uri.path_and_query().cloned().unwrap_or(PathAndQuery::from_static("/"));
        let connector = Connector::new(uri, ca_pem)?;
        let mut headers = HeaderMap::new();
        insert_sensitive(&mut headers, fixed)?;
        Ok(Self { connector, pool: Arc::default(), target, fixed: headers, defaults })
    }

    /// Sends one request. Redirects are not followed, so the fixed headers go to no other host.
    pub fn send(
        &self,
        method: Method,
        headers: HeaderMap,
        body: Bytes,
    ) -> impl Future<Output = Result<Response<Body>, RequestError>> {
        self.exchange(self.request(method, self.target.clone(), headers, body))
    }

    /// Gets another path and query from the same server.
    pub async fn get(&self, target: PathAndQuery) -> Result<Response<Body>, RequestError> {
        self.exchange(self.request(Method::GET, target, HeaderMap::new(), Bytes::new())).await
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
        loop {
            let (mut connection, is_reused) = match self.pool.take() {
                Some(connection) => (connection, true),
                None => (Box::pin(Connection::open(&self.connector)).await?, false),
            };
            match connection.send(request).await {
                Ok(response) => {
                    return Ok(response.map(|body| Body::new(body, connection, self.pool.clone())));
                }
                // The server had closed the idle connection, and saw nothing of this request.
                Err(SendError::Unsent(unsent)) if is_reused => request = *unsent,
                Err(_) => return Err(RequestError::Disconnected),
            }
        }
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
