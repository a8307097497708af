//! Numbers and lists of names, as notes and plans show them.

use std::collections::BTreeSet;

use crate::table::Quoted;

/// How many names a note lists, which is enough to find a misspelling.
const LISTED_NAMES: usize = 20;

pub(crate) fn listed(names: &BTreeSet<impl AsRef<str>>) -> String {
    let shown: Vec<_> =
        names.iter().take(LISTED_NAMES).map(|name| Quoted(name.as_ref()).to_string()).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// Formats a number with a comma between thousands.
pub(crate) fn grouped(number: u64) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), number % 1000),
    }
}

/// Formats a count with its noun, such as `1 incident` or `2,000 incidents`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count as u64), if count == 1 { "" } else { "s" })
}
