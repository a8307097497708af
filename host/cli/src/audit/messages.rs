//! Wording that the commands which read the audit log share.

use crate::failure::Failure;

/// The failure for a record that does not parse.
pub(crate) fn unreadable(error: serde_json::Error) -> Failure {
    Failure::job(format!("a record cannot be read ({error}); run `wardpost audit verify`"))
}

/// A number and its noun, such as `2 records`.
pub(super) fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
