//! JSON Pointers that are written on demand.
//!
//! Stored as text, the pointers of many strings under one long key would grow with the square of the message. So
//! each string records only its last step, and shares the steps before it with its siblings.

use std::fmt;

use crate::json::{Json, Position};

/// One value's place in its parent.
#[derive(Clone, Copy, Debug)]
pub(super) struct Step {
    /// The value in its message.
    pub(super) position: Position,
    /// The parent's place among the payload's containers, or [`Step::NO_PARENT`].
    pub(super) parent: u32,
    /// An array index, [`Step::MEMBER`] or [`Step::EMPTY`].
    pub(super) index: u32,
}

impl Step {
    pub(super) const NO_PARENT: u32 = u32::MAX;
    /// The step is the key that stands before the value.
    pub(super) const MEMBER: u32 = u32::MAX;
    /// The step adds nothing to the parent's pointer.
    pub(super) const EMPTY: u32 = u32::MAX - 1;

    /// The step of a value whose pointer is empty.
    pub(super) fn root(position: Position) -> Self {
        Self { position, parent: Self::NO_PARENT, index: Self::EMPTY }
    }
}

/// A JSON Pointer (RFC 6901) from a payload's root, such as `/content/0/text`. Its text comes from `to_string`.
#[derive(Clone, Copy)]
pub struct Pointer<'a> {
    pub(super) message: &'a Json,
    pub(super) containers: &'a [Step],
    pub(super) last: Step,
}

impl Pointer<'_> {
    /// Whether the two, which are of one payload, lead to items of the same array. Whatever depends only on a
    /// pointer's keys is then the same for both.
    pub fn is_in_same_array(&self, other: &Self) -> bool {
        self.last.parent == other.last.parent && self.last.index.max(other.last.index) < Step::EMPTY
    }

    fn parent(self) -> Option<Self> {
        self.containers.get(self.last.parent as usize).map(|&last| Self { last, ..self })
    }

    fn write_last_step(&self, text: &mut impl fmt::Write) -> fmt::Result {
        match self.last.index {
            Step::EMPTY => Ok(()),
            Step::MEMBER => {
                write_key(text, &self.message.node(self.last.position.of_key()).as_str().unwrap_or_default())
            }
            index => write!(text, "/{index}"),
        }
    }
}

/// The text of one pointer after another of the same payload. Only the steps that differ are written each time, so
/// going through a payload's strings in order takes time in proportion to its size.
#[derive(Default)]
pub struct PointerBuffer {
    text: String,
    /// The containers that lead to the current pointer, each with the length of its own pointer.
    open: Vec<(u32, usize)>,
    /// The steps that are being written.
    added: String,
}

impl PointerBuffer {
    /// Makes `pointer` the current one, and returns how many bytes at its start are those of the previous one.
    pub fn move_to(&mut self, pointer: Pointer<'_>) -> usize {
        self.added.clear();
        let shared = self.write(pointer);
        let (old, new) = (&self.text.as_bytes()[shared..], self.added.as_bytes());
        let same = old.iter().zip(new).take_while(|(old, new)| old == new).count();
        self.text.truncate(shared);
        self.text.push_str(&self.added);
        shared + self.added.floor_char_boundary(same)
    }

    /// The text of the current pointer.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Adds the steps of `pointer` that follow its last open container, and returns the length of that one's pointer.
    fn write(&mut self, pointer: Pointer<'_>) -> usize {
        let shared = match pointer.parent() {
            None => {
                self.open.clear();
                0
            }
            Some(parent) => {
                // A container's number is greater than those of the containers around it.
                let number = pointer.last.parent;
                while self.open.pop_if(|(open, _)| *open > number).is_some() {}
                match self.open.last() {
                    Some(&(open, length)) if open == number => length,
                    _ => {
                        let shared = self.write(parent);
                        self.open.push((number, shared + self.added.len()));
                        shared
                    }
                }
            }
        };
        let _ = pointer.write_last_step(&mut self.added);
        shared
    }
}

impl fmt::Display for Pointer<'_> {
    /// It recurses no deeper than the nesting limit that the message passed.
    fn fmt(&self, text: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.parent().map_or(Ok(()), |parent| fmt::Display::fmt(&parent, text))?;
        self.write_last_step(text)
    }
}

impl fmt::Debug for Pointer<'_> {
    fn fmt(&self, text: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.to_string(), text)
    }
}

/// Writes `key` as one step of a pointer.
pub(super) fn write_key(text: &mut impl fmt::Write, key: &str) -> fmt::Result {
    text.write_char('/')?;
    let mut written = 0;
    for at in memchr::memchr2_iter(b'~', b'/', key.as_bytes()) {
        text.write_str(key.get(written..at).unwrap_or_default())?;
        text.write_str(if key.as_bytes()[at] == b'~' { "~0" } else { "~1" })?;
        written = at + 1;
    }
    text.write_str(key.get(written..).unwrap_or_default())
}
