//! What the readers of all formats produce: entries, reasons to skip one, and facts about a whole file.

use std::ops::Range;

use wardpost_sdk::{Action, Severity};

use crate::indicator::Kind;

/// The period of an entry that has no dates, in Unix milliseconds.
pub(crate) const ALWAYS: Range<u64> = 0..u64::MAX;

/// Enough of a value to recognise it in a warning.
const QUOTED_LETTERS: usize = 60;

/// One indicator as a feed gives it.
pub(crate) struct Entry<'a> {
    /// `None` if the feed gives no type, which is then guessed from the value.
    pub(crate) kind: Option<Kind>,
    pub(crate) value: &'a str,
    pub(crate) severity: Severity,
    pub(crate) action: Option<Action>,
    pub(crate) period: Range<u64>,
}

impl<'a> Entry<'a> {
    /// An entry of high severity, since what a feed lists with no severity is there to be blocked.
    pub(super) fn new(kind: Option<Kind>, value: &'a str) -> Self {
        Self { kind, value, severity: Severity::High, action: None, period: ALWAYS }
    }
}

/// Why an entry of a feed is not loaded.
#[derive(Clone)]
pub(crate) enum SkipReason {
    Invalid(String),
    /// Sound in its format, but nothing that we can look for.
    Unsupported(String),
    /// The feed itself says not to use it.
    Withdrawn,
}

impl SkipReason {
    pub(crate) fn invalid(value: &str, what: &str) -> Self {
        Self::Invalid(format!("{} is not a valid {what}", quoted(value)))
    }

    pub(super) fn unsupported(what: &str, value: &str) -> Self {
        Self::Unsupported(format!("the {what} {} is not supported", quoted(value)))
    }
}

pub(super) fn quoted(value: &str) -> String {
    format!("{:?}", value.chars().take(QUOTED_LETTERS).collect::<String>())
}

/// An entry's position in its file, kept as the text before it. Lines are counted only for the few entries that are reported.
#[derive(Clone, Copy)]
pub(crate) struct Location<'a>(pub(super) &'a str);

impl<'a> Location<'a> {
    /// `part` is a slice of `text`.
    pub(super) fn of(part: &str, text: &'a str) -> Self {
        Self(text.get(..part.as_ptr().addr().wrapping_sub(text.as_ptr().addr())).unwrap_or_default())
    }

    pub(crate) fn line(self) -> usize {
        1 + self.0.matches('\n').count().max(self.0.matches('\r').count())
    }
}

/// The callback that receives each entry of a file, or the reason why it is skipped.
pub(crate) type Sink<'a> = dyn FnMut(Location, Result<Entry, SkipReason>) + 'a;

/// A file's format, and what else it says besides its entries.
pub(crate) struct FileInfo {
    pub(crate) format: &'static str,
    /// If it has no entry, its publisher means that. Otherwise it may be a server's error.
    pub(crate) may_be_empty: bool,
    /// It is a page of a TAXII collection, and not the last.
    pub(crate) has_more: bool,
    /// It is one word, which is more like a server's error code than a domain.
    pub(crate) is_error_code: bool,
}

impl FileInfo {
    pub(super) fn of(format: &'static str) -> Self {
        Self { format, may_be_empty: false, has_more: false, is_error_code: false }
    }
}
