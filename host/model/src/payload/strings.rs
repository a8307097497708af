//! The table of a payload's strings, which takes 8 bytes for each, and 12 for each run of siblings.

use std::ops::Range;

use super::pointer::Step;
use crate::json::{Json, Position};

/// What a string is in its message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    Value,
    Base64,
    Identifier,
    Key,
}

/// Where a string's decoded text is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Storage {
    /// Between its quotes in the message.
    InPlace,
    /// In [`Strings::decoded`], because it has escapes or is in base64.
    Decoded,
    /// With an earlier string that has the same text.
    Repeated,
}

#[derive(Debug)]
pub(super) struct Entry {
    pub(super) position: Position,
    pub(super) role: Role,
    pub(super) storage: Storage,
}

/// Consecutive entries that are members of one object, or consecutive items of one array.
#[derive(Debug)]
struct Siblings {
    first_entry: u32,
    /// The [`Step::parent`] of them all.
    parent: u32,
    /// The [`Step::index`] of the first.
    first_index: u32,
}

impl Siblings {
    /// The [`Step::index`] that `entry` has if it is one of them.
    fn index_of(&self, entry: u32) -> u32 {
        match self.first_index {
            Step::MEMBER | Step::EMPTY => self.first_index,
            first => first + (entry - self.first_entry),
        }
    }
}

/// A payload's strings in order. Those that do not repeat an earlier one are its *texts*, which guards are given.
#[derive(Debug, Default)]
pub(super) struct Strings {
    pub(super) entries: Vec<Entry>,
    /// Where the entries stand in their containers.
    siblings: Vec<Siblings>,
    /// The arrays and objects that lead to the entries.
    pub(super) containers: Vec<Step>,
    /// The texts that cannot be read in place, end to end.
    pub(super) decoded: String,
    /// Each of those, by entry.
    pub(super) decoded_ranges: Vec<(u32, Range<usize>)>,
    /// Each entry that repeats an earlier one, in order.
    pub(super) repeats: Vec<Repeat>,
}

#[derive(Debug)]
pub(super) struct Repeat {
    pub(super) entry: u32,
    pub(super) original: u32,
    /// How many texts come before it.
    pub(super) texts_before: u32,
}

impl Strings {
    /// Adds an entry for the string at `step`.
    pub(super) fn push(&mut self, Step { position, parent, index }: Step, role: Role, storage: Storage) {
        let entry = self.entries.len() as u32;
        if self.siblings.last().is_none_or(|last| (last.parent, last.index_of(entry)) != (parent, index)) {
            self.siblings.push(Siblings { first_entry: entry, parent, first_index: index });
        }
        self.entries.push(Entry { position, role, storage });
    }

    /// The place of `entry` in its container.
    pub(super) fn step(&self, entry: usize) -> Step {
        let after = self.siblings.partition_point(|siblings| siblings.first_entry as usize <= entry);
        let siblings = &self.siblings[after - 1];
        let position = self.entries[entry].position;
        Step { position, parent: siblings.parent, index: siblings.index_of(entry as u32) }
    }

    pub(super) fn text_count(&self) -> usize {
        self.entries.len() - self.repeats.len()
    }

    /// The entry at which the text of this index first occurs.
    pub(super) fn entry_of(&self, text: usize) -> usize {
        text + self.repeats.partition_point(|repeat| repeat.texts_before as usize <= text)
    }

    /// The index of the text that `entry` has.
    pub(super) fn text_of(&self, entry: usize) -> usize {
        let original = self.original_of(entry);
        original - self.repeats_before(original)
    }

    /// The decoded text of `entry`.
    pub(super) fn read<'a>(&'a self, message: &'a Json, entry: usize) -> &'a str {
        let original = self.original_of(entry);
        let Entry { position, storage, .. } = self.entries[original];
        let text = if storage == Storage::Decoded {
            let found = self.decoded_ranges.partition_point(|(entry, _)| (*entry as usize) < original);
            self.decoded.get(self.decoded_ranges[found].1.clone())
        } else {
            let quoted = message.node(position).raw();
            quoted.get(1..quoted.len() - 1)
        };
        text.unwrap_or_default()
    }

    fn original_of(&self, entry: usize) -> usize {
        match self.entries[entry].storage {
            Storage::Repeated => self.repeats[self.repeats_before(entry)].original as usize,
            _ => entry,
        }
    }

    fn repeats_before(&self, entry: usize) -> usize {
        self.repeats.partition_point(|repeat| (repeat.entry as usize) < entry)
    }
}
