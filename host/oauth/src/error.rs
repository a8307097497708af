//! Why a login or a token could not be got.

/// The error codes of RFC 6749 and RFC 8707. Any other is a server's own text, which no model may be shown.
const STANDARD_CODES: [&str; 7] = [
    "invalid_client",
    "invalid_grant",
    "invalid_request",
    "invalid_scope",
    "invalid_target",
    "unauthorized_client",
    "unsupported_grant_type",
];

/// A failure, by who is at fault. The messages are for operators, and hold no token or secret.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The configuration lacks something.
    #[error("{0}")]
    Setting(String),
    /// The upstream or its authorization server has said something that cannot be used, or must not be.
    #[error("{0}")]
    Unusable(String),
    /// One of them is down.
    #[error("{0}")]
    Unavailable(String),
    /// The authorization server has said no.
    #[error("the authorization server refused: {code}{detail}")]
    Refused {
        /// OAuth's `error`.
        code: String,
        /// Its description in brackets, or nothing.
        detail: String,
    },
    /// The store failed.
    #[error(transparent)]
    Store(#[from] wardpost_store::Error),
}

impl Error {
    /// The cause in words that no server chose, so that a model may read them.
    pub(crate) fn summary(&self) -> String {
        match self {
            Self::Setting(cause) => cause.clone(),
            Self::Unusable(_) => "its authorization server cannot be found or must not be used".into(),
            Self::Unavailable(_) => "its authorization server is unavailable; try again later".into(),
            Self::Refused { code, .. } if STANDARD_CODES.contains(&code.as_str()) => {
                format!("its authorization server refused ({code})")
            }
            Self::Refused { .. } => "its authorization server refused".into(),
            Self::Store(_) => "the store that keeps it cannot be read".into(),
        }
    }
}
