//! The error for a saved file or live source that cannot be used.

use std::fmt::Display;

/// A source that cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct SourceError(pub(super) String);

impl SourceError {
    pub(super) fn new(source: impl Display, cause: impl Display) -> Self {
        Self(format!("{source}: {cause}"))
    }
}
