//! Errors in input files.

use std::fmt::{self, Display};

use wardpost_model::cut;

/// How much of a cell an error message quotes.
const QUOTED_BYTES: usize = 60;

/// A fault in one of the officer's files. It names the file and, where there is one, the row and the column.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct InputError(String);

impl InputError {
    pub(crate) fn new(place: impl Display, message: impl Display) -> Self {
        Self(format!("{place}: {message}"))
    }
}

/// A file's text in a message: cut short, and with nothing that a terminal would obey.
pub(crate) struct Quoted<'a>(pub(crate) &'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let start = cut(self.0, QUOTED_BYTES);
        write!(formatter, "{start:?}{}", if start.len() < self.0.len() { "…" } else { "" })
    }
}
