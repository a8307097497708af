//! Finds text that has the form of a marker, whoever wrote it.

use std::ops::Range;

use wardpost_model::credentials::OPENING;
use wardpost_model::{REDACTION_MARKER, cut};

/// Stands for hidden text where a schema asks for a host, an address or a URL. No such host can exist.
pub const STAND_IN_HOST: &str = "redacted.invalid";

/// The longest replacement that a plugin may give.
const MARKER_BYTES: usize = 256;

/// What stands in for hidden text.
#[derive(Clone, Copy)]
pub enum MarkerKind {
    /// A guard's `[REDACTED…]`.
    Redaction,
    /// A credential's `${credential:ID}`.
    Placeholder,
}

impl MarkerKind {
    /// Every kind.
    pub const ALL: [Self; 2] = [Self::Redaction, Self::Placeholder];

    /// Where `text` has markers of this kind, in order.
    pub(crate) fn spans_in(self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let (opening, closing) = match self {
            Self::Redaction => (REDACTION_MARKER, ']'),
            Self::Placeholder => (OPENING, '}'),
        };
        text.match_indices(opening).filter_map(move |(start, _)| {
            let rest = cut(text.get(start..)?, MARKER_BYTES);
            let length = rest.find(closing)? + 1;
            // Of two openings before one closing, the later has it.
            (!rest.get(1..length)?.contains(opening)).then_some(start..start + length)
        })
    }
}

/// The markers of these `kinds` in `text`.
pub fn markers_in<'a>(text: &'a str, kinds: &[MarkerKind]) -> impl Iterator<Item = &'a str> {
    kinds.iter().flat_map(move |kind| kind.spans_in(text)).filter_map(move |span| text.get(span))
}

/// Whether `text` has a marker of these `kinds`.
pub fn has_marker(text: &str, kinds: &[MarkerKind]) -> bool {
    markers_in(text, kinds).next().is_some()
}
