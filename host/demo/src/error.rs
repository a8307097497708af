//! The error type of the demos.

use std::fmt::Display;
use std::io;

/// Why a demo, or one of its servers or agents, did not finish.
#[derive(Debug, thiserror::Error)]
pub enum DemoError {
    /// A step could not be run, or did not end as expected.
    #[error("{0}")]
    Failed(String),
    /// An argument or a variable is wrong.
    #[error("{0}")]
    Input(String),
    /// The report could not be written to stdout.
    #[error(transparent)]
    Output(io::Error),
    /// The demo's audit log could not be read.
    #[error(transparent)]
    Store(#[from] wardpost_store::Error),
}

impl DemoError {
    pub(crate) fn failed(message: impl Display) -> Self {
        Self::Failed(message.to_string())
    }
}
