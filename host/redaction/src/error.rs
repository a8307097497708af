//! The reasons to refuse a change of a file that has hidden text.

use wardpost_model::{Grounds, reason};

/// Each edit copies the file. A model makes a few dozen at most in one call.
pub(crate) const MAX_EDITS: usize = 256;

/// Why a change of a file is refused. Each ends a sentence for the agent, and none quotes the file.
#[expect(missing_docs, reason = "each variant has its message")]
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum WriteError {
    #[error(
        "line {line} of the file has text that Wardpost hides as {marker}, and this write would lose it or \
         leaves its place in doubt. Read the whole file again, and keep each line that has a marker as it is and \
         in its order. To change or remove such a line, name it in an edit, or use a command such as `sed -i`"
    )]
    Lost { line: usize, marker: String },
    #[error(
        "line {line} would put the marker {marker} in place of the file's own text. Read the whole file again \
         and write what it has now, or make this change with an edit"
    )]
    Stale { line: usize, marker: String },
    #[error(
        "the file has text that Wardpost hides, and the search text of edit {0} is not in the file as you see \
         it. Read the file again, and quote it exactly, with its white space and any marker whole"
    )]
    NotFound(usize),
    #[error(
        "edit {0} leaves in doubt which hidden text it means. Quote enough lines to make its search text \
         unique, and change one marked line in each edit"
    )]
    Ambiguous(usize),
    #[error(
        "it would write a marker as plain text where the text that it hides is meant. Hidden text cannot be \
         copied. To move a marked line, take it out and put it in again, exactly as it is, in one call"
    )]
    Hollow,
    #[error(
        "the file has text that Wardpost hides, so it takes a list of at most {} edits, each with one search \
         text and one replacement",
        MAX_EDITS
    )]
    Unclear,
    #[error(
        "after this change Wardpost would no longer recognise a secret that it hides in the file. Leave the \
         secret's name and the text around its marker as they are, or remove the secret with its line"
    )]
    Exposed,
    #[error(
        "nothing was written. Wardpost reads a file before it is changed, to keep the text that it hides there, \
         and {0}"
    )]
    Unread(String),
    #[error("the changed file would be larger than limits.message_bytes")]
    TooLarge,
}

impl From<WriteError> for Grounds {
    fn from(error: WriteError) -> Self {
        Self::of_host(reason::REDACTED_CONTENT, error.to_string())
    }
}
