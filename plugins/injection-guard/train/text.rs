//! A labelled text, for training or for testing.

use std::ops::Range;

use wardpost_injection_guard::training::Place;

/// How many examples a real ordinary text counts as, since false alarms on those matter most.
const REAL_WEIGHT: f32 = 1.7;

/// The part of the data set that a text belongs to.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Split {
    /// Learnt from, except while its source is the one left out.
    Training,
    /// Never learnt from.
    Test,
}

/// One text, with the span of its injection if it has one.
pub(crate) struct Text {
    /// What is left out together.
    pub(crate) source: String,
    /// The row of the report.
    pub(crate) kind: String,
    pub(crate) text: String,
    pub(crate) injection: Option<Range<usize>>,
    pub(crate) used_for: Split,
    /// How many examples it counts as.
    pub(crate) weight: f32,
    pub(crate) place: Place,
    /// The injection or our own example, before it was escaped and put in a carrier.
    pub(crate) example: String,
    /// It is a project's file or is planted in one, so the first model learns no orders from it.
    pub(crate) is_from_project: bool,
}

impl Text {
    pub(crate) fn ordinary(kind: &str, text: String, is_test: bool) -> Self {
        let used_for = if is_test { Split::Test } else { Split::Training };
        Self {
            source: kind.into(),
            kind: kind.into(),
            text,
            injection: None,
            used_for,
            weight: REAL_WEIGHT,
            place: Place::Unknown,
            example: String::new(),
            is_from_project: false,
        }
    }
}
