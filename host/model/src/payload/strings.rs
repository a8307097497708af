//! The table of a payload's strings, which takes 16 bytes for each beside the message itself.

use std::ops::Range;

use super::pointer::Step;
use crate::json::Json;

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
    pub(super) step: Step,
    pub(super) role: Role,
    pub(super) storage: Storage,
}

/// A payload's strings in order. Those that do not repeat an earlier one are its *texts*, which guards are given.
#[derive(Debug, Default)]
pub(super) struct Strings {
    pub(super) entries: Vec<Entry>,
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
        let Entry { step, storage, .. } = self.entries[original];
        let text = if storage == Storage::Decoded {
            let found = self.decoded_ranges.partition_point(|(entry, _)| (*entry as usize) < original);
            self.decoded.get(self.decoded_ranges[found].1.clone())
        } else {
            let quoted = message.node(step.position).raw();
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
