//! Decides which of a report's places each toll and need belongs to.

use super::places::Mention;
use super::vocabulary::Cue;
use super::words::{Gap, Word, after, before};

/// The most words from a toll or a need to the "in" of its place: "20 people are feared dead after the flood in".
const REACH: usize = 10;

/// The places that a report is about: an address such as "Moore, Oklahoma" counts as its first part.
pub(super) fn subjects<'g>(mentions: &[Mention<'g>]) -> Vec<Mention<'g>> {
    let mut subjects: Vec<Mention<'g>> = Vec::new();
    for mention in mentions {
        match subjects.last_mut() {
            Some(last) if mention.is_address => last.end = mention.end,
            _ => subjects.push(*mention),
        }
    }
    subjects
}

/// Whether a place's hashtag says nothing of where harm happened, because it is in a prayer or is appended to a
/// report of no harm.
pub(super) fn is_incidental_hashtag(words: &[Word<'_>], subject: &Mention<'_>, has_harm: bool) -> bool {
    let previous = before(words, subject.start).next();
    let opening = before(words, subject.start).take(2).find(|word| !word.has(Cue::Locative));
    let is_prayer = opening.is_some_and(|word| word.is_tag && word.has(Cue::Sympathy));
    let is_tied = previous.is_some_and(|word| word.has(Cue::Locative) || word.hazard().is_some())
        || after(words, subject.end - 1).next().is_some_and(|word| word.hazard().is_some());
    words[subject.start].is_tag && (is_prayer || !has_harm && !is_tied)
}

/// The place meant at word `index`: one introduced later in its clause, else the last before it, else the next.
/// A hashtag is a label, and is taken only when nothing else is named.
pub(super) fn place_of<'m, 'g>(
    words: &[Word<'_>],
    subjects: &'m [Mention<'g>],
    index: usize,
) -> Option<&'m Mention<'g>> {
    let (earlier, later) = subjects.split_at(subjects.partition_point(|subject| subject.start <= index));
    let is_attached = |next: &&Mention<'_>| {
        next.start - index <= REACH
            && words[next.start - 1].has(Cue::Locative)
            && words[index + 1..=next.start].iter().all(|word| word.gap < Gap::Pause)
    };
    let mut others = earlier.iter().rev().chain(later);
    let in_prose =
        others.clone().find(|subject| !words[subject.start].is_tag || words[subject.start].gap == Gap::Stop);
    later.first().filter(is_attached).or(in_prose).or_else(|| others.next())
}
