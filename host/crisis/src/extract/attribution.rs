//! Decides which of a report's places each toll and need belongs to.

use super::numerals::digits;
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
            && (earlier.is_empty() || !opens_clause(words, next) && !has_own_figure(words, index, next))
    };
    let attached = later.first().filter(is_attached);
    // A figure after a breakdown is that of the whole: "12 dead (9 in Ica, 3 in Pisco); 500 evacuated".
    if let Some(last) =
        earlier.last().filter(|last| attached.is_none() && is_figure(&words[index]) && is_item(words, last))
        && words.get(last.end..=index).is_some_and(|since| since.iter().any(|word| word.gap >= Gap::Pause))
    {
        return subjects.iter().find(|whole| whole.entry.contains(last.entry));
    }
    let mut others = earlier.iter().rev().chain(later);
    let in_prose =
        others.clone().find(|subject| !words[subject.start].is_tag || words[subject.start].gap == Gap::Stop);
    attached.or(in_prose).or_else(|| others.next())
}

fn is_figure(word: &Word<'_>) -> bool {
    digits(word.text).is_some()
}

/// Whether word `index` is the first after punctuation or a conjunction.
fn is_first(words: &[Word<'_>], index: usize) -> bool {
    before(words, index)
        .next()
        .is_none_or(|word| word.has(Cue::Conjunction) || word.is_among(&["mientras", "que", "habang"]))
}

/// Whether a place comes ahead of its own news, as in "and in Butwal 3,000".
fn opens_clause(words: &[Word<'_>], place: &Mention<'_>) -> bool {
    let preposition = place.start - 1;
    let mut rest = words[place.end..].iter().take(REACH).take_while(|word| word.gap < Gap::Pause);
    is_first(words, preposition) && (words[preposition].is_joined() || rest.any(is_figure))
}

/// Whether a place has a figure that takes its meaning from an earlier one, as in "and 3,000 more in Butwal".
fn is_item(words: &[Word<'_>], place: &Mention<'_>) -> bool {
    let mut earlier = before(words, place.start).zip((0..place.start).rev()).take(4);
    earlier.next().is_some_and(|(word, _)| word.has(Cue::Locative))
        && earlier.find(|(word, _)| !word.has_any(&[Cue::Filler, Cue::People])).is_some_and(
            |(word, index)| {
                is_figure(word)
                    && index > 0
                    && word.gap != Gap::Stop
                    && word.gap != Gap::Colon
                    && is_first(words, index)
            },
        )
}

/// Whether a place has a figure of the same kind as that at word `index`: "2,000 displaced and 3,000 displaced in Butwal".
fn has_own_figure(words: &[Word<'_>], index: usize, place: &Mention<'_>) -> bool {
    let mut figures = (index + 1..place.start).filter(|at| is_figure(&words[*at]) && is_first(words, *at));
    figures.next().is_some_and(|second| {
        let is_kind = |word: &&Word<'_>| word.has_any(&[Cue::Death, Cue::Injury, Cue::Distress, Cue::Harm]);
        let mut kinds = words[index..second].iter().filter(is_kind);
        is_item(words, place)
            || kinds.any(|kind| words[second..place.start].iter().any(|word| word.key == kind.key))
    })
}
