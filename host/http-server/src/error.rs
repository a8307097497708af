//! The answer to a request that is turned away before anything is judged.

use axum::Json;
use axum::response::{IntoResponse, Response};
use http::header::{RETRY_AFTER, WWW_AUTHENTICATE};
use http::{HeaderName, HeaderValue, StatusCode};
use serde_json::json;
use wardpost_model::json::JsonError;
use wardpost_quota::Overloaded;

/// An HTTP status, and a sentence that says what is wrong.
pub struct HttpError(pub StatusCode, pub String);

impl HttpError {
    /// The header that tells a client what to do about it.
    pub fn advice(&self) -> Option<[(HeaderName, &'static str); 1]> {
        match self.0 {
            StatusCode::UNAUTHORIZED => Some([(WWW_AUTHENTICATE, "Bearer")]),
            StatusCode::TOO_MANY_REQUESTS => Some([(RETRY_AFTER, "1")]),
            _ => None,
        }
    }
}

impl IntoResponse for HttpError {
    fn into_response(self) -> Response {
        (self.0, self.advice(), Json(json!({ "error": self.1 }))).into_response()
    }
}

/// An error of an agents' route, which may say where to sign in.
pub struct Rejection {
    pub(crate) error: HttpError,
    /// Its `WWW-Authenticate`.
    pub(crate) challenge: Option<HeaderValue>,
}

impl<E: Into<HttpError>> From<E> for Rejection {
    fn from(error: E) -> Self {
        Self { error: error.into(), challenge: None }
    }
}

impl IntoResponse for Rejection {
    fn into_response(self) -> Response {
        (self.challenge.map(|challenge| [(WWW_AUTHENTICATE, challenge)]), self.error).into_response()
    }
}

impl From<JsonError> for HttpError {
    fn from(error: JsonError) -> Self {
        let too_large = matches!(error, JsonError::TooLarge(_));
        Self(
            if too_large { StatusCode::PAYLOAD_TOO_LARGE } else { StatusCode::BAD_REQUEST },
            error.to_string(),
        )
    }
}

impl From<Overloaded> for HttpError {
    fn from(error: Overloaded) -> Self {
        Self(StatusCode::TOO_MANY_REQUESTS, error.to_string())
    }
}

impl From<wardpost_store::Error> for HttpError {
    fn from(error: wardpost_store::Error) -> Self {
        Self(StatusCode::SERVICE_UNAVAILABLE, error.to_string())
    }
}
