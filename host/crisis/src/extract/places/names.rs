//! Finds the runs of words that the gazetteer knows.

use super::super::words::{Gap, Word, after, before};
use super::lexicon::{ARTICLE, DIVISION, TOWN, WITHIN};
use crate::gazetteer::{Ambiguity, Entry, Gazetteer};

/// The most words in a name, as in "Santa Cruz de la Sierra".
pub(in super::super) const NAME_WORDS: usize = 5;
/// The most names that are read together. Comparing places with one another is quadratic, so a report that names
/// more is read in parts.
pub(in super::super) const MAX_NAMES: usize = 64;
/// The most words between a town and its province, as in "town in the province of".
const LINK_WORDS: usize = 5;

/// The words from `start` up to `end`, and the places that are called so.
pub(super) struct Name<'g> {
    pub start: usize,
    pub end: usize,
    pub candidates: &'g [Entry],
}

impl Name<'_> {
    /// Whether `next` stands where this place's province would: "Loon, Bohol" or "Loon in the province of Bohol".
    pub(super) fn leads_to(&self, next: &Name<'_>, words: &[Word<'_>]) -> bool {
        let is_link = |word: &Word<'_>| {
            word.gap <= Gap::Comma && [&WITHIN, &ARTICLE, &DIVISION, &TOWN].iter().any(|list| list.has(word))
        };
        next.start - self.end <= LINK_WORDS
            && words[self.end..next.start].iter().all(is_link)
            && (words[next.start].gap <= Gap::Comma
                || self.end == next.start && words[next.start].gap == Gap::Pause)
    }

    /// Whether some place of this name contains some place called `inner`.
    pub(super) fn may_contain(&self, inner: &Name<'_>) -> bool {
        self.candidates.iter().any(|outer| inner.candidates.iter().any(|entry| outer.contains(entry)))
    }
}

/// Whether "province" or the like is beside the words from `start` up to `end`.
fn is_called_division(words: &[Word<'_>], start: usize, end: usize) -> bool {
    before(words, start).take(2).chain(after(words, end - 1).take(1)).any(|word| DIVISION.has(word))
}

/// The longest names in the gazetteer, from left to right.
pub(super) fn find<'g>(words: &[Word<'_>], gazetteer: &'g Gazetteer) -> Vec<Name<'g>> {
    let (mut names, mut start, mut key) = (Vec::<Name<'g>>::new(), 0, String::new());
    while start < words.len() && names.len() < MAX_NAMES {
        let first = &words[start];
        let follows_name = names.last().is_some_and(|name| name.end == start);
        let mut longest = None;
        key.clear();
        for (word, end) in [first].into_iter().chain(after(words, start)).zip(start + 1..).take(NAME_WORDS) {
            key.push_str(&word.key);
            let (candidates, has_longer) = gazetteer.look_up(&key);
            let span = &words[start..end];
            // Words run together by chance: "in to" is not the town of Into.
            let is_spelled_so = |entry: &Entry| {
                entry.words == span.len()
                    || span.len() == 1 && (first.is_tag || first.is_capital())
                    || entry.ambiguity == Ambiguity::Distinct
                        && span.iter().all(|word| word.cues.is_empty() && word.key.len() > 3)
            };
            let may_be_meant = |entry: &Entry| match entry.ambiguity {
                _ if entry.is_added => true,
                Ambiguity::Code => {
                    first.is_capital() && (follows_name || is_called_division(words, start, end))
                }
                Ambiguity::CommonWord if !first.is_capital() && !first.is_tag => {
                    words.get(end).is_some_and(|next| next.gap == Gap::Comma)
                }
                _ => span.iter().any(|word| word.cues.is_empty()),
            };
            if candidates.iter().any(|entry| is_spelled_so(entry) && may_be_meant(entry)) {
                longest = Some(Name { start, end, candidates });
            }
            if !has_longer {
                break;
            }
        }
        start = longest.as_ref().map_or(start + 1, |name| name.end);
        names.extend(longest);
    }
    names
}
