//! Lets the pages of `allowed_origins` use the agents' routes. It allows no cookies, so each must show a key or a token.

use axum::response::{IntoResponse, Response};
use http::header::{
    ACCESS_CONTROL_ALLOW_HEADERS, ACCESS_CONTROL_ALLOW_METHODS, ACCESS_CONTROL_ALLOW_ORIGIN,
    ACCESS_CONTROL_EXPOSE_HEADERS, ACCESS_CONTROL_MAX_AGE, ACCESS_CONTROL_REQUEST_HEADERS,
    ACCESS_CONTROL_REQUEST_METHOD, ORIGIN, VARY,
};
use http::{HeaderValue, Method, Request, StatusCode};

/// The `Origin` of a request that [`refuse_foreign`](crate::refuse_foreign) has let pass.
pub struct AllowedOrigin(HeaderValue);

impl AllowedOrigin {
    /// None unless a page sent `request`.
    pub fn of<B>(request: &Request<B>) -> Option<Self> {
        request.headers().get(ORIGIN).cloned().map(Self)
    }

    /// The answer to `request`, if it is a browser's question whether it may send another.
    pub fn preflight<B>(&self, request: &Request<B>) -> Option<Response> {
        let headers = request.headers();
        if request.method() != Method::OPTIONS || !headers.contains_key(ACCESS_CONTROL_REQUEST_METHOD) {
            return None;
        }
        let allowed = [(ACCESS_CONTROL_ALLOW_METHODS, "GET, POST, DELETE"), (ACCESS_CONTROL_MAX_AGE, "600")];
        // No list could name every `Mcp-Param-*`.
        let asked = headers.get(ACCESS_CONTROL_REQUEST_HEADERS).cloned();
        let asked = asked.map(|names| [(ACCESS_CONTROL_ALLOW_HEADERS, names)]);
        Some((StatusCode::NO_CONTENT, allowed, asked, ()).into_response())
    }

    /// Lets the page read `response`.
    pub fn share(self, response: &mut Response) {
        let headers = response.headers_mut();
        let exposed = HeaderValue::from_static("WWW-Authenticate, Mcp-Session-Id, Retry-After");
        headers.insert(ACCESS_CONTROL_ALLOW_ORIGIN, self.0);
        headers.insert(ACCESS_CONTROL_EXPOSE_HEADERS, exposed);
        headers.append(VARY, HeaderValue::from_static("Origin"));
    }
}
