//! Finds the places that a report names, and tells them from words, people and other places of the same name.

mod choice;
mod compound;
mod context;
mod contradiction;
mod dateline;
mod elsewhere;
mod lexicon;
mod mention;
mod names;
mod role;
mod source;
#[cfg(test)]
mod tests;

use std::ops::Range;

pub(super) use self::choice::{Hints, is_misread, read_with};
pub(super) use self::mention::Mention;
pub(super) use self::names::{MAX_NAMES, NAME_WORDS};
pub(super) use self::role::{is_located, is_scene, without_asides};
use super::region::Region;
use super::words::Word;
use crate::Gazetteer;

/// Splits a report at its strongest punctuation into parts that each have at most [`MAX_NAMES`] names.
pub(super) fn parts(words: &[Word<'_>], gazetteer: &Gazetteer) -> Vec<Range<usize>> {
    let (mut parts, mut start) = (Vec::new(), 0);
    while words.len() - start > MAX_NAMES {
        let names = names::find(&words[start..], gazetteer);
        let Some(last) = names.get(MAX_NAMES - 1) else { break };
        let cuts = start + names[MAX_NAMES / 2].start..=start + last.start;
        let Some(end) = cuts.max_by_key(|index| words[*index].gap) else { break };
        parts.push(start..end);
        start = end;
    }
    parts.push(start..words.len());
    parts
}

/// The places that `words` name, whatever they say of them.
pub(super) fn read<'g>(words: &[Word<'_>], gazetteer: &'g Gazetteer, region: &Region) -> Vec<Mention<'g>> {
    read_with(words, gazetteer, region, Hints::default())
}
