//! The `${credential:ID}` syntax.

use super::Unresolvable;
use crate::config::is_plain_name;

/// How a placeholder starts. With another `$` in front, it is text.
pub const OPENING: &str = "${credential:";

/// Refuses an id that no placeholder could name, saying why.
pub fn check_id(id: &str) -> Result<(), &'static str> {
    is_plain_name(id)
        .then_some(())
        .ok_or("an id has up to 64 ASCII letters, digits, `-`, `_` and `.`, a letter or digit first")
}

pub(super) fn placeholder(id: &str) -> String {
    format!("{OPENING}{id}}}")
}

/// `text` with each placeholder replaced by `value(id)`, which is not itself searched for placeholders.
pub fn fill<'text, 'value>(
    text: &'text str,
    mut value: impl FnMut(&'text str) -> Result<&'value str, Unresolvable>,
) -> Result<String, Unresolvable> {
    let (mut filled, mut rest) = (String::with_capacity(text.len()), text);
    while let Some((before, after)) = rest.split_once(OPENING) {
        if let Some(before) = before.strip_suffix('$') {
            filled.extend([before, OPENING]);
            rest = after;
            continue;
        }
        let (id, after) =
            after.split_once('}').filter(|(id, _)| is_plain_name(id)).ok_or(Unresolvable::Malformed)?;
        filled.extend([before, value(id)?]);
        rest = after;
    }
    Ok(filled + rest)
}

/// The same for a document, in which all is text but the placeholders for which there is a `value(id)`.
pub fn fill_known<'text, 'value>(
    text: &'text str,
    mut value: impl FnMut(&'text str) -> Result<Option<&'value str>, Unresolvable>,
) -> Result<String, Unresolvable> {
    let mut parts = text.split(OPENING);
    let mut previous = parts.next().unwrap_or_default();
    let mut filled = previous.to_owned();
    for part in parts {
        let named = part.split_once('}').filter(|(id, _)| is_plain_name(id) && !previous.ends_with('$'));
        let known = named.map(|(id, rest)| Ok(value(id)?.map(|value| [value, rest]))).transpose()?;
        filled.extend(known.flatten().unwrap_or([OPENING, part]));
        previous = part;
    }
    Ok(filled)
}

/// The ids that the placeholders in `text` name.
pub fn named_in(text: &str) -> Result<Vec<&str>, Unresolvable> {
    let mut ids = Vec::new();
    fill(text, |id| {
        ids.push(id);
        Ok("")
    })?;
    Ok(ids)
}
