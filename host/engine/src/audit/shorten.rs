//! Shortens large JSON to a bounded size and keeps its shape, so that no long value hides the ones after it.
//!
//! Each array or object shares its room among its children: short ones stay whole, and long ones get equal parts of
//! the rest. Children are left out only when there are too many to name. A marker says what is missing.
//!
//! A value's *outline* is the value with all of its children, at any depth, and with markers for its long strings.

use std::borrow::Cow;

use wardpost_model::cut;
use wardpost_model::json::{Kind, Node, quote};

/// The room for JSON with a few values: several screens of text.
const USUAL_BYTES: usize = 16 << 10;
/// JSON with many values gets this much for each, which holds a path or a URL...
const VALUE_BYTES: usize = 256;
/// ...up to this much in all, which names about a thousand.
const SHARED_BYTES: usize = 48 << 10;
/// A larger outline gets the room that it needs up to this much, which holds the paths of about two thousand files.
const MAX_BYTES: usize = 256 << 10;

/// The least room for a member's value. It holds a marker with any number that a message can give rise to.
const MARKER_BYTES: usize = 32;
/// The least room for an array's item. Items have no names, so one that is only a marker would say nothing.
const ITEM_BYTES: usize = 192;
/// Longer than any real argument's name.
const KEY_BYTES: usize = 128;

/// A member whose name has one of these in it says what a call acts on, so it is the last to be shortened or left out.
const TARGET_WORDS: [&str; 12] = [
    "path",
    "file",
    "dir",
    "url",
    "uri",
    "host",
    "command",
    "query",
    "source",
    "dest",
    "target",
    "recipient",
];
/// The longest value of such a member that is favoured: the longest path on Linux.
const TARGET_BYTES: usize = 4096;

/// `value` as JSON of at most [`MAX_BYTES`], or None if it is short enough as it is.
pub(crate) fn shortened(value: Node<'_>) -> Option<String> {
    if value.raw().len() <= USUAL_BYTES {
        return None;
    }
    let shared =
        (count_values(value, SHARED_BYTES / VALUE_BYTES) * VALUE_BYTES).clamp(USUAL_BYTES, SHARED_BYTES);
    let outlined = outline_bytes(None, value, VALUE_BYTES, MAX_BYTES) + USUAL_BYTES / 2;
    shortened_to(value, shared.max(outlined).min(MAX_BYTES))
}

/// `value` as JSON of at most `room` bytes, or None if it is no longer than that. Markers say what is cut.
pub fn shortened_to(value: Node<'_>, room: usize) -> Option<String> {
    let room = room.max(MARKER_BYTES);
    (value.raw().len() > room).then(|| {
        let mut out = String::with_capacity(room);
        write(&mut out, value, room);
        out
    })
}

/// The room for the outline of `value`, in which targets and values of up to `short` bytes are whole. Counting stops
/// once it is past `most`.
fn outline_bytes(key: Option<Node<'_>>, value: Node<'_>, short: usize, most: usize) -> usize {
    let whole = value.raw().len();
    if whole <= short {
        return whole;
    }
    if !is_container(value) {
        return if whole <= TARGET_BYTES && names_target(key) { whole } else { least_bytes(key, value) };
    }
    let mut bytes = 1;
    for (index, (key, child)) in children(value).enumerate() {
        if bytes > most {
            break;
        }
        let label_bytes = key.map_or(0, |name| match name.raw().len() {
            length @ ..=KEY_BYTES => length + 1,
            _ => label(index, name).len(),
        });
        bytes += label_bytes + outline_bytes(key, child, short, most - bytes) + 1;
    }
    bytes.max(MARKER_BYTES).min(whole)
}

/// The least room that `value` can be shown in.
fn least_bytes(key: Option<Node<'_>>, value: Node<'_>) -> usize {
    value.raw().len().min(if key.is_some() { MARKER_BYTES } else { ITEM_BYTES })
}

fn is_container(value: Node<'_>) -> bool {
    matches!(value.kind(), Kind::Object | Kind::Array)
}

/// How many values there are in `value`, itself included, counting up to `most`.
fn count_values(value: Node<'_>, most: usize) -> usize {
    let mut count = 1;
    for (_, child) in children(value) {
        if count >= most {
            break;
        }
        count += count_values(child, most - count);
    }
    count
}

/// An object's keys and values, or an array's items.
fn children(value: Node<'_>) -> impl Iterator<Item = (Option<Node<'_>>, Node<'_>)> {
    value.members().map(|(key, child)| (Some(key), child)).chain(value.items().map(|item| (None, item)))
}

/// Appends at most `room` bytes. The room is enough for all of `value`, or at least [`MARKER_BYTES`].
fn write(out: &mut String, value: Node<'_>, room: usize) {
    if value.raw().len() <= room {
        return out.push_str(value.raw());
    }
    let (kept, left_out) = select(value, room);
    if kept.is_empty() {
        // A number, or an array or object with no room for even one child, is shortened as its text.
        return out.push_str(&shortened_text(&value.as_str().unwrap_or(value.raw().into()), room));
    }
    let is_object = value.kind() == Kind::Object;
    let mut marker = (left_out > 0).then(|| match is_object {
        true => format!("\"…[{left_out} members cut]…\":0,"),
        false => format!("\"…[{left_out} items cut]…\","),
    });
    out.push(if is_object { '{' } else { '[' });
    for (position, child) in kept.iter().enumerate() {
        out.extend(marker.take_if(|_| child.index > position));
        out.push_str(&child.label);
        write(out, child.value, child.room);
        out.push(',');
    }
    out.extend(marker);
    // The last comma.
    out.pop();
    out.push(if is_object { '}' } else { ']' });
}

/// A member of an object, or an item of an array.
struct Child<'a> {
    index: usize,
    /// A member's key and the colon, as JSON.
    label: String,
    key: Option<Node<'a>>,
    value: Node<'a>,
    is_target: bool,
    /// What the value may take.
    room: usize,
}

impl<'a> Child<'a> {
    /// With the least room that it can be shown in.
    fn new(index: usize, key: Option<Node<'a>>, value: Node<'a>) -> Self {
        // An item that is a record is worth keeping only with its targets.
        let outline = (key.is_none() && is_container(value))
            .then(|| outline_bytes(key, value, MARKER_BYTES, TARGET_BYTES))
            .filter(|bytes| *bytes <= TARGET_BYTES);
        let room = outline.unwrap_or_else(|| least_bytes(key, value));
        let label = key.map(|key| label(index, key)).unwrap_or_default();
        Self { index, label, key, value, is_target: names_target(key), room }
    }

    /// With its comma.
    fn bytes(&self) -> usize {
        self.label.len() + self.room + 1
    }

    fn shortfall(&self) -> usize {
        self.value.raw().len() - self.room
    }
}

/// The key of the member at `index` and the colon, as JSON.
fn label(index: usize, key: Node<'_>) -> String {
    match key.as_str().filter(|name| name.len() > KEY_BYTES) {
        // It is longer than any key that is kept whole, and has its own number, so no two keys become the same.
        Some(name) => {
            let start = cut(&name, KEY_BYTES);
            quote(&format!("{start}…[{} bytes cut]… #{}", name.len() - start.len(), index + 1)) + ":"
        }
        None => format!("{}:", key.raw()),
    }
}

fn names_target(key: Option<Node<'_>>) -> bool {
    key.filter(|key| key.raw().len() <= KEY_BYTES).and_then(Node::as_str).is_some_and(|name| {
        let name = name.to_ascii_lowercase();
        name == "to" || TARGET_WORDS.iter().any(|word| name.contains(word))
    })
}

/// The children of `parent` that fit in `room`, in order and each with its share, and how many others there are.
fn select(parent: Node<'_>, room: usize) -> (Vec<Child<'_>>, usize) {
    let count = children(parent).count();
    let from_an_end = |index: usize| index.min(count - 1 - index);
    // No child takes less than two bytes, so of millions only these need be looked at.
    let (near, mut targets) = (room / 2, 0..room / 2);
    let mut kept: Vec<_> = children(parent)
        .enumerate()
        .filter(|(index, (key, _))| {
            from_an_end(*index) < near || (names_target(*key) && targets.next().is_some())
        })
        .map(|(index, (key, value))| Child::new(index, key, value))
        .collect();
    kept.sort_by_key(|child| (!child.is_target, child.label.len() > KEY_BYTES, from_an_end(child.index)));

    // The last child's comma becomes the closing bracket.
    let mut spare = room - 1;
    let has_outlines = kept.len() == count
        && [VALUE_BYTES, MARKER_BYTES].into_iter().any(|short| give_outlines(&mut kept, short, spare));
    if !has_outlines && (kept.len() < count || kept.iter().map(Child::bytes).sum::<usize>() > spare) {
        spare = spare.saturating_sub(MARKER_BYTES + 4);
        // A quarter is held back, so that those which stay can be more than markers.
        let (mut used, limit) = (0, spare - spare / 4);
        // No member may pass for the marker, or share its key.
        kept.retain(|child| !is_like_marker(&child.label));
        let fits = |child: &&Child| {
            used += child.bytes();
            used <= limit
        };
        kept.truncate(kept.iter().take_while(fits).count());
    }
    spare -= kept.iter().map(Child::bytes).sum::<usize>();
    share(&mut kept, spare);
    kept.sort_by_key(|child| child.index);
    let left_out = count - kept.len();
    (kept, left_out)
}

/// Gives each child the room for its outline, if all of them fit in `spare`.
fn give_outlines(children: &mut [Child<'_>], short: usize, mut spare: usize) -> bool {
    let take_room = |child: &Child| {
        let room = outline_bytes(child.key, child.value, short, spare);
        spare = spare.checked_sub(child.label.len() + room + 1)?;
        Some(room)
    };
    let Some(rooms) = children.iter().map(take_room).collect::<Option<Vec<_>>>() else { return false };
    children.iter_mut().zip(rooms).for_each(|(child, room)| child.room = room);
    true
}

fn is_like_marker(label: &str) -> bool {
    serde_json::from_str::<Cow<str>>(label.trim_end_matches(':')).is_ok_and(|key| key.starts_with("…["))
}

/// Hands out `spare` bytes: up to half to make targets whole, and the rest evenly to those that can use it.
fn share(children: &mut [Child<'_>], mut spare: usize) {
    children.sort_by_key(Child::shortfall);
    let others = spare / 2;
    for target in children.iter_mut().filter(|child| child.is_target && child.shortfall() <= TARGET_BYTES) {
        let more = target.shortfall();
        if more <= spare - others {
            (target.room, spare) = (target.room + more, spare - more);
        }
    }
    children.sort_by_key(Child::shortfall);
    for (waiting, child) in (1..=children.len()).rev().zip(children) {
        let more = child.shortfall().min(spare / waiting);
        (child.room, spare) = (child.room + more, spare - more);
    }
}

/// A JSON string of at most `room` bytes: the start of `text`, a marker, and its end.
fn shortened_text(text: &str, room: usize) -> String {
    if fitting(text.chars(), room - 2) == text.len() {
        return quote(text);
    }
    let room = room - MARKER_BYTES;
    let (start, rest) = text.split_at(fitting(text.chars(), room - room / 4));
    let (middle, end) = rest.split_at(rest.len() - fitting(rest.chars().rev(), room / 4));
    quote(&format!("{start}…[{} bytes cut]…{end}", middle.len()))
}

/// How many bytes of `characters` fit in `room` once they are escaped.
fn fitting(characters: impl Iterator<Item = char>, room: usize) -> usize {
    let mut used = 0;
    let fits = |character: &char| {
        used += match character {
            '"' | '\\' | '\n' | '\r' | '\t' => 2,
            _ if character.is_control() => 6,
            _ => character.len_utf8(),
        };
        used <= room
    };
    characters.take_while(fits).map(char::len_utf8).sum()
}
