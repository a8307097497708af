//! Why a client's settings were left as they are.

use std::io;
use std::path::PathBuf;

/// The error of reading or changing a client's settings.
#[derive(Debug, thiserror::Error)]
pub enum InstallError {
    /// There is nowhere to look.
    #[error("this user has no home folder in which to find the client's settings; set HOME")]
    NoHome,
    /// The client has settings only for the user.
    #[error("{0} has no settings for a project; leave out --project")]
    NoProjectSettings(&'static str),
    /// A file cannot be read, or does not have the form that it should.
    #[error("cannot use {path}: {cause}")]
    Unusable {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// Somebody wrote to a file between the reading and the writing.
    #[error("{0} has changed since it was read, so nothing is written; run the command again")]
    ChangedMeanwhile(PathBuf),
    /// A file cannot be written, and the others are as they were.
    #[error("cannot write {path}: {cause}; nothing is changed")]
    Unwritable {
        /// The file.
        path: PathBuf,
        /// What went wrong.
        cause: io::Error,
    },
    /// A file cannot be written, and another cannot be put back.
    #[error("cannot write {path}: {cause}; {written} is changed already, and cannot be put back")]
    PartlyWritten {
        /// The file.
        path: PathBuf,
        /// What went wrong.
        cause: io::Error,
        /// The file that keeps its new text.
        written: PathBuf,
    },
}

impl InstallError {
    pub(crate) fn unusable(path: impl Into<PathBuf>, cause: impl ToString) -> Self {
        Self::Unusable { path: path.into(), cause: cause.to_string() }
    }
}
