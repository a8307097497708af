//! A write of a whole file, which must keep all that the file hides.

use std::collections::HashSet;

use crate::error::WriteError;
use crate::markers::MarkerKind;
use crate::masked::{Masked, part};
use crate::pairing::{essence, pair};

/// Each such line is compared with every line that the write removes. One stale marker is enough for a refusal.
const LINES_COMPARED: usize = 64;

/// `new`, with each hidden text of `old` behind its marker.
pub fn overwrite(old: &Masked, new: &str) -> Result<Masked, WriteError> {
    let paired = pair(old, new, false);
    for hidden in paired.dropped {
        let before = part(&old.view, 0..hidden.marker.start);
        let lead = before.rsplit('\n').next().unwrap_or_default();
        // An agent that has the text from elsewhere may have written it out.
        if !new.contains(&format!("{lead}{}", hidden.text)) {
            let marker = part(&old.view, hidden.marker.clone()).to_owned();
            return Err(WriteError::Lost { line: before.matches('\n').count() + 1, marker });
        }
    }
    Ok(paired.masked)
}

/// The markers of `new` that hide nothing and stand where `old` has other text, each after its line's number. If
/// Wardpost gave the agent such a marker, then the file was read while more of it was hidden than is now.
pub fn stand_ins<'a>(old: &Masked, new: &'a Masked) -> Vec<(usize, &'a str)> {
    let lines = |text: &'_ str| text.lines().map(essence).map(str::to_owned).collect::<HashSet<_>>();
    let mut spans: Vec<_> = MarkerKind::ALL.into_iter().flat_map(|kind| new.hollow_markers(kind)).collect();
    if spans.is_empty() {
        return Vec::new();
    }
    spans.sort_by_key(|span| span.start);
    let (old_lines, new_lines) = (lines(&old.view), lines(&new.view));
    let removed: Vec<&String> = old_lines.difference(&new_lines).filter(|line| !line.is_empty()).collect();

    let (mut spans, mut end) = (spans.into_iter().peekable(), 0);
    let changed = (1..).zip(new.view.split_inclusive('\n')).filter_map(|(number, line)| {
        let start = end;
        end += line.len();
        let first = spans.next_if(|span| span.start < end)?;
        let last =
            std::iter::from_fn(|| spans.next_if(|span| span.start < end)).last().unwrap_or(first.clone());
        let (lead, tail) = (part(&new.view, start..first.start), part(&new.view, last.end..end));
        let marker = part(&new.view, first);
        (!old_lines.contains(essence(line))).then(|| (number, lead.trim_start(), marker, essence(tail)))
    });
    let replaces_text = |&(_, lead, marker, tail): &(usize, &str, &str, &str)| {
        let others = || removed.iter().filter(|line| !line.contains(marker));
        // A mere bullet or quote says nothing of what stood after it.
        (lead.is_empty() || lead.contains(char::is_alphanumeric))
            && others().any(|line| line.starts_with(lead) && line.len() > lead.len())
            && others().any(|line| line.ends_with(tail))
    };
    changed
        .take(LINES_COMPARED)
        .filter(replaces_text)
        .map(|(number, _, marker, _)| (number, marker))
        .collect()
}
