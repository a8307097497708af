//! The ids of requests, and progress tokens, as JSON text.

use wardpost_model::json::quote;

/// An id is copied into tables and error responses. No client needs more than a few UUIDs' worth.
pub(crate) const MAX_ID_BYTES: usize = 1024;

/// The JSON text of an id or token in one spelling, so that `"\u0061"` finds `"a"`, and `0` does not find `"0"`.
pub fn id_key(raw: &str) -> String {
    if raw.contains('\\')
        && let Ok(decoded) = serde_json::from_str::<String>(raw)
    {
        return quote(&decoded);
    }
    raw.to_owned()
}

/// Whether a response's id matches a request's. A JavaScript server returns a number as the nearest double.
pub(crate) fn is_same_id(one: &str, other: &str) -> bool {
    one == other
        || id_key(one) == id_key(other)
        || one.parse::<f64>().is_ok_and(|number| other.parse() == Ok(number))
}
