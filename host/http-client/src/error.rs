//! The errors of configuring an endpoint and of making a request.

use http::StatusCode;

/// Why an [`Endpoint`](crate::Endpoint) cannot be made. No message quotes a URL or a header's value, which may hold a key.
#[derive(Debug, thiserror::Error)]
pub enum EndpointError {
    /// The URL is invalid, or has another scheme.
    #[error("its url is not an http:// or https:// URL")]
    Url,
    /// The header of this name is invalid.
    #[error("its header {0:?} has a name or value that HTTP does not allow")]
    Header(String),
    /// The extra root certificates are invalid.
    #[error("its ca_file is unusable: {0}")]
    Certificates(String),
}

/// Why a request failed. Each message reads as the rest of a sentence that starts with the server's name.
#[derive(Clone, Debug, thiserror::Error)]
pub enum RequestError {
    /// No connection was made, so nothing ran.
    #[error("could not be reached: {0}")]
    Unreachable(String),
    /// The connection ended before the whole response had arrived.
    #[error("closed the connection before it answered, so the request may or may not have run")]
    Disconnected,
    /// The response has a status that the caller does not accept.
    #[error("answered with HTTP status {0}")]
    Status(StatusCode),
    /// The response is a failure that a proxy may have given in the server's place.
    #[error("answered with HTTP status {status}, which may come from {proxy}")]
    Proxied {
        /// The status.
        status: StatusCode,
        /// Names the proxy.
        proxy: String,
    },
    /// The response is a redirect that is not followed.
    #[error("redirects to {to} (HTTP status {status}), which is not followed because {why}")]
    Redirected {
        /// The status.
        status: StatusCode,
        /// The URL, without what may be a key.
        to: String,
        /// The reason.
        why: &'static str,
    },
}
