//! Search-and-replace edits, made on the text that the agent sees.

use std::collections::HashSet;
use std::ops::Range;

use crate::error::{MAX_EDITS, WriteError};
use crate::markers::MarkerKind;
use crate::masked::{Masked, part};
use crate::pairing::{essence, pair};

/// One replacement in a file.
pub struct Edit {
    /// The text to find.
    pub search: String,
    /// The text to put in its place.
    pub replacement: String,
    /// Whether it is for every match, and not only the first.
    pub is_global: bool,
}

/// The file after `edits`; and if those would do anything else to the true text, one edit to send in their place.
pub fn apply_edits(
    old: &Masked,
    edits: &[Edit],
    most_bytes: usize,
) -> Result<(Masked, Option<Edit>), WriteError> {
    if edits.len() > MAX_EDITS {
        return Err(WriteError::Unclear);
    }
    let mut new = old.clone();
    for (number, edit) in (1..).zip(edits) {
        new = apply(&new, edit, number, most_bytes)?;
    }
    let new = with_moves(old, new)?;
    let (before, after) = (old.reveal(), new.reveal());
    let is_faithful = as_sent(&before, edits, most_bytes).is_some_and(|text| text == with_lf(&after));
    Ok((new, (!is_faithful).then(|| difference(&before, &after))))
}

/// `new`, in which a marked line that one edit took out of `old` and another put in again has its text. A marker that
/// the agent seems to take for the text itself, and that hides nothing, is refused.
fn with_moves(old: &Masked, mut new: Masked) -> Result<Masked, WriteError> {
    if new.hidden_count() < old.hidden_count() {
        let moved = pair(old, &new.view, false).masked;
        let kept: HashSet<_> = moved.hidden.iter().map(|it| (&it.marker, &it.text)).collect();
        if new.hidden.iter().all(|it| kept.contains(&(&it.marker, &it.text))) {
            new = moved.clone();
        }
    }
    let replaces_text = new.hidden_count() < old.hidden_count() && hollow(&new).count() > hollow(old).count();
    if replaces_text || copied_lines(&new) > copied_lines(old) { Err(WriteError::Hollow) } else { Ok(new) }
}

/// The markers of `file` that name a rule and hide nothing.
fn hollow(file: &Masked) -> impl Iterator<Item = Range<usize>> {
    file.hollow_markers(MarkerKind::Redaction).filter(|span| part(&file.view, span.clone()) != "[REDACTED]")
}

/// How many lines of `file` hide nothing, and read like one that does.
fn copied_lines(file: &Masked) -> usize {
    let (mut end, mut markers) = (0, file.hidden.iter().peekable());
    let (hiding, others): (Vec<_>, Vec<_>) = file.view.split_inclusive('\n').partition(|line| {
        end += line.len();
        std::iter::from_fn(|| markers.next_if(|it| it.marker.start < end)).count() > 0
    });
    let hiding: HashSet<_> = hiding.into_iter().map(essence).collect();
    others.into_iter().filter(|line| hiding.contains(essence(line))).count()
}

fn apply(file: &Masked, edit: &Edit, number: usize, most_bytes: usize) -> Result<Masked, WriteError> {
    let (mut found, mut replacement) = (matches(file, &edit.search), edit.replacement.clone());
    // File tools take either line ending for the other.
    if found.is_empty() && file.view.contains("\r\n") {
        let with_crlf = |text| with_lf(text).replace('\n', "\r\n");
        (found, replacement) = (matches(file, &with_crlf(&edit.search)), with_crlf(&edit.replacement));
    }
    let first = found.first().ok_or(WriteError::NotFound(number))?;
    if !edit.is_global {
        if found.len() > 1 && file.slice(first.clone()).hidden_count() > 0 {
            return Err(WriteError::Ambiguous(number));
        }
        found.truncate(1);
    }
    if found.len().saturating_mul(replacement.len()) > most_bytes {
        return Err(WriteError::TooLarge);
    }

    let (mut edited, mut copied) = (Masked::default(), 0);
    for range in found {
        edited.append(file.slice(copied..range.start));
        copied = range.end;
        let named = file.slice(range);
        let paired = pair(&named, &replacement, true);
        if paired.is_ambiguous {
            return Err(WriteError::Ambiguous(number));
        }
        edited.append(paired.masked);
    }
    edited.append(file.slice(copied..file.view.len()));
    if edited.view.len() > most_bytes { Err(WriteError::TooLarge) } else { Ok(edited) }
}

/// Where the view has `search`, or failing that the true text. A match of only a part of some hidden text does not
/// count, or an agent could spell that text out by trying one letter after another.
fn matches(file: &Masked, search: &str) -> Vec<Range<usize>> {
    let offsets = file.offsets();
    let ranges =
        |text: &str| text.match_indices(search).map(|(at, _)| at..at + search.len()).collect::<Vec<_>>();
    let mut found = ranges(&file.view);
    found.retain(|range| offsets.splits_nothing(range));
    if found.is_empty() {
        found.extend(ranges(&file.reveal()).into_iter().filter_map(|range| offsets.in_view(range)));
    }
    found
}

fn with_lf(text: &str) -> String {
    text.replace("\r\n", "\n")
}

/// What a file tool would make of `text`, unless one of `edits` would miss.
fn as_sent(text: &str, edits: &[Edit], most_bytes: usize) -> Option<String> {
    edits.iter().try_fold(with_lf(text), |text, edit| {
        let (search, replacement) = (with_lf(&edit.search), with_lf(&edit.replacement));
        let count = text.matches(&search).take(if edit.is_global { usize::MAX } else { 1 }).count();
        (count > 0 && count.saturating_mul(replacement.len()) <= most_bytes)
            .then(|| text.replacen(&search, &replacement, count))
    })
}

/// The edit from `before` to `after`: whole lines, and enough of them to be found in one place only.
fn difference(before: &str, after: &str) -> Edit {
    let [old, new] = [before, after].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let head = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
    let tail =
        old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(old, new)| old == new).count();
    let (whole, mut context) = (with_lf(before), 0);
    loop {
        let (head, tail) = (head.saturating_sub(context), tail.saturating_sub(context));
        let [search, replacement] = [&old, &new].map(|lines| lines[head..lines.len() - tail].concat());
        let plain = with_lf(&search);
        let is_unique = whole.find(&plain).is_some_and(|at| {
            !plain.is_empty() && !part(&whole, whole.ceil_char_boundary(at + 1)..whole.len()).contains(&plain)
        });
        if is_unique || head + tail == 0 {
            return Edit { search, replacement, is_global: false };
        }
        context = (context * 2).max(1);
    }
}
