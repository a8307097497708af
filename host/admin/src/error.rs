//! The error of an admin route, and the response for each failure of an operation.

use std::fmt::Display;

use axum::Json;
use axum::response::{IntoResponse, Response};
use http::StatusCode;
use serde::Serialize;
use utoipa::ToSchema;
use wardpost_http_server::HttpError;
use wardpost_identity::SignInError;
use wardpost_operations::{ManualEdit, OperationError};

/// What an API handler returns.
pub(crate) type ApiResult<T> = Result<Json<T>, ApiError>;

/// A request that was not carried out.
pub(crate) enum ApiError {
    /// A status and a sentence.
    Http(HttpError),
    /// A change to make by hand, sent with status 409.
    ManualEdit(EditConflict),
}

/// Why the configuration file is unchanged.
#[derive(Serialize, ToSchema)]
#[schema(as = Unedited)]
pub(crate) struct EditConflict {
    /// The cause, for people.
    error: String,
    /// The change, to be made by hand.
    #[schema(required = false)]
    lines: String,
    /// The agent key that `lines` has the hash of.
    key: Option<String>,
}

pub(crate) fn bad_request(cause: impl Display) -> ApiError {
    HttpError(StatusCode::BAD_REQUEST, cause.to_string()).into()
}

pub(crate) fn not_found(what: impl Display) -> ApiError {
    HttpError(StatusCode::NOT_FOUND, format!("there is no {what}")).into()
}

impl From<HttpError> for ApiError {
    fn from(error: HttpError) -> Self {
        Self::Http(error)
    }
}

impl From<wardpost_store::Error> for ApiError {
    fn from(error: wardpost_store::Error) -> Self {
        Self::Http(error.into())
    }
}

impl From<SignInError> for ApiError {
    fn from(error: SignInError) -> Self {
        let status = match error {
            SignInError::Unconfigured(_) => StatusCode::NOT_FOUND,
            SignInError::Refused(_) => StatusCode::UNAUTHORIZED,
            SignInError::Issuer(_) => StatusCode::BAD_GATEWAY,
        };
        Self::Http(HttpError(status, error.to_string()))
    }
}

impl From<OperationError> for ApiError {
    fn from(error: OperationError) -> Self {
        let status = match error {
            OperationError::ManualEdit(ManualEdit { cause, lines, key }) => {
                return Self::ManualEdit(EditConflict { error: cause, lines, key });
            }
            OperationError::Invalid(_) => StatusCode::BAD_REQUEST,
            OperationError::NotFound(_)
            | OperationError::UnknownApproval { .. }
            | OperationError::UnknownDecision { .. }
            | OperationError::StaleToolChange => StatusCode::NOT_FOUND,
            OperationError::OwnCall(_) => StatusCode::FORBIDDEN,
            OperationError::Conflict(_) | OperationError::Load(_) => StatusCode::CONFLICT,
            OperationError::Random(_) | OperationError::Store(_) => StatusCode::SERVICE_UNAVAILABLE,
        };
        Self::Http(HttpError(status, error.to_string()))
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        match self {
            Self::Http(error) => error.into_response(),
            Self::ManualEdit(body) => (StatusCode::CONFLICT, Json(body)).into_response(),
        }
    }
}
