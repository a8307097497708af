//! The error type of every operation.

use std::fmt::Display;

use uuid::Uuid;
use wardpost_generation::LoadError;

/// Why an operation was not carried out.
#[derive(Debug, thiserror::Error)]
pub enum OperationError {
    /// The request is malformed, or would make the configuration invalid.
    #[error("{0}")]
    Invalid(String),
    /// The request names something that does not exist.
    #[error("{0}")]
    NotFound(String),
    /// No request for approval has this id.
    #[error("there is no request {id:?}")]
    UnknownApproval {
        /// The id that was given.
        id: String,
        /// The store that was searched, in case the wrong configuration was named.
        store: String,
    },
    /// No decision in the audit log has this id.
    #[error("there is no decision {id}")]
    UnknownDecision {
        /// The id that was given.
        id: Uuid,
        /// The store that was searched, in case the wrong configuration was named.
        store: String,
    },
    /// The change of a tool was accepted or replaced after it was shown.
    #[error("the tool has changed again since this was shown, so nothing is accepted")]
    StaleToolChange,
    /// The operator of this name would let a call of their own through.
    #[error(
        "this call was made by or for {0}, so someone else must let it through, unless approvals.self_approval is set"
    )]
    OwnCall(String),
    /// The current state does not allow it.
    #[error("{0}")]
    Conflict(String),
    /// The change is valid, but the configuration must be edited by hand.
    #[error("{}", .0.cause)]
    ManualEdit(ManualEdit),
    /// The system gave no random bytes.
    #[error("cannot make a key: {0}")]
    Random(getrandom::Error),
    /// The configuration or its plugins could not be loaded.
    #[error(transparent)]
    Load(LoadError),
    /// The store could not be read or written.
    #[error(transparent)]
    Store(#[from] wardpost_store::Error),
}

/// A change for the operator to make in the configuration file.
#[derive(Debug)]
pub struct ManualEdit {
    /// Why Wardpost does not write the file.
    pub cause: String,
    /// The change, as lines of TOML and comments.
    pub lines: String,
    /// The new agent key whose hash is in `lines`.
    pub key: Option<String>,
}

impl OperationError {
    pub(crate) fn invalid(cause: impl Display) -> Self {
        Self::Invalid(cause.to_string())
    }

    pub(crate) fn not_found(what: impl Display) -> Self {
        Self::NotFound(format!("there is no {what}"))
    }
}
