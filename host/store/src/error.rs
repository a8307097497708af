//! Why the store could not do what was asked.

use wardpost_model::MAX_RUN_LABELS;

/// The outcome of a store operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure of the store. It is `Clone` because one failed commit answers many callers.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// Nothing has been recorded at this location.
    #[error("there is no store at {0}")]
    Missing(String),
    /// A variable or file that says how to use the store is missing or malformed.
    #[error("{0}")]
    Setting(String),
    /// The folder, file or server is unusable.
    #[error("cannot open the store {location}: {cause}")]
    Open {
        /// The store's file, or its URL without the password.
        location: String,
        /// What went wrong.
        cause: String,
    },
    /// A later release has migrated the store.
    #[error("the store has format {found}, but this Wardpost knows formats up to {known}: upgrade Wardpost")]
    NewerFormat {
        /// The store's format.
        found: i64,
        /// The latest that this release knows.
        known: i64,
    },
    /// The key that encrypts secrets cannot be read, or is the wrong one.
    #[error("the master key is unusable: {0}")]
    MasterKey(String),
    /// A record was refused, because its labels would take its run past the limit.
    #[error("a run may have at most {MAX_RUN_LABELS} labels")]
    TooManyLabels,
    /// The database is locked, full, damaged or too slow.
    #[error("the store is unavailable: {0}")]
    Unavailable(String),
}

impl Error {
    pub(crate) fn unavailable(cause: impl ToString) -> Self {
        Self::Unavailable(cause.to_string())
    }
}
