//! Why there is no explanation.

/// A reason why a question cannot be answered.
#[derive(Debug, thiserror::Error)]
pub enum ExplainError {
    /// The question is wrong.
    #[error("{0}")]
    Invalid(String),
    /// The store cannot be read.
    #[error(transparent)]
    Store(#[from] wardpost_store::Error),
}
