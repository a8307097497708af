//! Adds to a TOML array and removes from it, so that each comment stays with its own entry.
//!
//! The parser keeps the comment beside an entry in the space before the next one.

use toml_edit::{Array, RawString, Value};

fn text(space: Option<&RawString>) -> String {
    space.and_then(RawString::as_str).unwrap_or_default().to_owned()
}

/// Appends `entry`, on a line of its own if the list ends on one.
pub(super) fn append(list: &mut Array, entry: impl Into<Value>) {
    let (before, after) = list
        .iter()
        .last()
        .map(|last| (text(last.decor().prefix()), text(last.decor().suffix())))
        .unwrap_or_default();
    let end = after + &text(Some(list.trailing()));
    let Some((comments, margin)) = end.rsplit_once('\n') else { return list.push(entry.into()) };
    let indent = before.rsplit_once('\n').map_or("  ", |(_, indent)| indent);
    if let Some(last) = list.iter_mut().last() {
        last.decor_mut().set_suffix("");
    }
    list.push_formatted(entry.into().decorated(format!("{comments}\n{indent}"), ""));
    list.set_trailing(format!("\n{margin}"));
}

/// Removes the first matching entry, with the comments above and beside it. Returns None if there is no such entry.
pub(super) fn remove(list: &mut Array, matches: impl Fn(&Value) -> bool) -> Option<()> {
    let index = list.iter().position(matches)?;
    let removed = list.remove(index);
    let before = text(removed.decor().prefix());
    let next = list.get(index).map_or(Some(list.trailing()), |next| next.decor().prefix());
    let after = text(removed.decor().suffix()) + &text(next);
    let space = match (before.split_once('\n'), after.split_once('\n')) {
        (Some((beside_previous, _)), Some((_, above_next))) => format!("{beside_previous}\n{above_next}"),
        (None, None) if index == list.len() => after,
        (None, Some(_)) => after,
        (_, None) => before,
    };
    match list.get_mut(index) {
        Some(next) => next.decor_mut().set_prefix(space),
        None => list.set_trailing(space),
    }
    Some(())
}
