//! Reads a cell that says yes or no.

use super::folded;

/// The longest cell that is tried. The words are shorter, with a full stop or brackets too.
const MAX_BYTES: usize = 16;

/// What a cell answers, if that is yes or no.
pub(crate) fn yes_or_no(text: &str) -> Option<bool> {
    match (text.len() <= MAX_BYTES).then(|| folded(text))?.as_str() {
        "yes" | "y" | "true" | "1" | "x" | "si" | "oui" | "oo" | "✓" | "✔" => Some(true),
        "no" | "n" | "false" | "0" | "non" | "hindi" => Some(false),
        _ => None,
    }
}
