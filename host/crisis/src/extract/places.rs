//! Finds the places that a report names, and tells them from words and people of the same name.

use std::ops::Range;

use super::region::Region;
use super::vocabulary::Cue;
use super::words::{Gap, Word, after, before};
use crate::Extent;
use crate::gazetteer::{Ambiguity, Entry, Gazetteer};

/// The most words in a name, as in "Santa Cruz de la Sierra".
pub(super) const NAME_WORDS: usize = 5;
/// The weight of a place of 100,000 people, which is well enough known to be named without an "in" before it.
const WELL_KNOWN: i32 = 50;
/// The weight of a place of 10,000 people.
const SIZEABLE: i32 = 40;
/// The most names that are read together. Comparing places with one another is quadratic, so a report that names
/// more is read in [`parts`].
pub(super) const MAX_NAMES: usize = 64;

/// A place, named from word `start` up to word `end`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mention<'g> {
    pub start: usize,
    pub end: usize,
    pub entry: &'g Entry,
    /// Whether no place of that name in another province scores nearly as high.
    pub is_certain: bool,
}

struct Name<'g> {
    start: usize,
    end: usize,
    candidates: &'g [Entry],
}

/// The evidence in the surrounding words that a name refers to a place.
struct NameContext {
    is_capital: bool,
    is_tag: bool,
    /// After "in" or the like, or before "city" or a hazard.
    is_introduced: bool,
    /// Next to another capitalised word, as in a person's name.
    is_in_longer_name: bool,
}

/// Splits a report at its strongest punctuation into parts that each have at most [`MAX_NAMES`] names.
pub(super) fn parts(words: &[Word<'_>], gazetteer: &Gazetteer) -> Vec<Range<usize>> {
    let (mut parts, mut start) = (Vec::new(), 0);
    while words.len() - start > MAX_NAMES {
        let names = names(&words[start..], gazetteer);
        let Some(last) = names.get(MAX_NAMES - 1) else { break };
        let cuts = start + names[MAX_NAMES / 2].start..=start + last.start;
        let Some(end) = cuts.max_by_key(|index| words[*index].gap) else { break };
        parts.push(start..end);
        start = end;
    }
    parts.push(start..words.len());
    parts
}

pub(super) fn read<'g>(words: &[Word<'_>], gazetteer: &'g Gazetteer, region: &Region) -> Vec<Mention<'g>> {
    let names = names(words, gazetteer);
    let is_distinct_division =
        |entry: &&Entry| entry.extent > Extent::Town && entry.ambiguity == Ambiguity::Distinct;
    let divisions: Vec<&Entry> =
        names.iter().flat_map(|name| name.candidates).filter(is_distinct_division).collect();
    // Capitals say nothing in a headline that has them on every word.
    let has_case = words.iter().any(|word| word.key.len() > 3 && word.text.starts_with(char::is_lowercase));
    let mut mentions: Vec<Mention<'g>> = Vec::new();
    for (index, name) in names.iter().enumerate() {
        let context = NameContext::of(words, name, has_case);
        let next = names.get(index + 1).filter(|next| next.start == name.end);
        let previous = mentions.last().filter(|previous| previous.end == name.start);
        let score = |entry: &'g Entry| {
            let is_qualified = next.is_some_and(|next| qualifies(words, next, entry, &context));
            let is_qualifier = previous.is_some_and(|previous| entry.contains(previous.entry));
            let is_beside = entry.ambiguity != Ambiguity::Code && (is_qualified || is_qualifier);
            let is_named = |outer: &&Entry| outer.key != entry.key && outer.contains(entry);
            let named = divisions.iter().copied().filter(is_named).map(|outer| outer.extent).min();
            let is_near = region.has_province(entry) || named.is_some_and(|extent| extent < Extent::Country);
            let is_home = gazetteer.is_in_area(entry) || region.has_country(entry) || named.is_some();
            let is_abroad = !is_home && (gazetteer.has_area() || region.is_known());
            // In tenths of a power of ten: the area outweighs any town abroad, but not a country's own name.
            let bonuses = [
                (is_beside, 100),
                (gazetteer.is_in_area(entry), 40),
                (entry.extent == Extent::Country && entry.ambiguity == Ambiguity::Distinct, 30),
                (named.is_some(), 20),
                (is_near, 12),
                (region.has_country(entry), 10),
            ];
            let bonus: i32 = bonuses.iter().filter(|(holds, _)| *holds).map(|(_, points)| points).sum();
            // Even where capitals say nothing, the second word of "London Marathon" is no town.
            let is_compound = previous.is_some()
                && words[name.start].is_joined()
                && !context.is_tag
                && !entry.is_added
                && entry.ambiguity != Ambiguity::Distinct;
            let is_meant = is_beside || !is_compound && context.accepts(entry, is_near, is_home, is_abroad);
            (entry.prominence() + bonus, is_meant, entry)
        };
        let mut scored: Vec<_> =
            name.candidates.iter().filter(|it| it.ambiguity != Ambiguity::Code).map(score).collect();
        scored.sort_by_key(|(score, ..)| -score);
        if let Some(&(best, true, entry)) = scored.first() {
            let mut alternatives = scored.iter().take_while(|(score, ..)| best - score < 7);
            let is_certain = alternatives
                .all(|(.., alternative)| alternative.divisions.province == entry.divisions.province);
            mentions.push(Mention { start: name.start, end: name.end, entry, is_certain });
        }
    }
    mentions
}

/// Whether `next` names a division around `entry`, as in "Moore, OK".
fn qualifies(words: &[Word<'_>], next: &Name<'_>, entry: &Entry, context: &NameContext) -> bool {
    let word = &words[next.start];
    let is_written_as_address = context.is_capital || context.is_tag || word.gap == Gap::Comma;
    let fits = |outer: &Entry| match outer.ambiguity {
        Ambiguity::Code => {
            let is_capitals = !word.text.contains(char::is_lowercase);
            is_written_as_address
                && (is_capitals || word.is_capital() && word.gap == Gap::Comma)
                && (outer.extent == Extent::Province || entry.ambiguity == Ambiguity::Distinct)
        }
        _ => {
            entry.ambiguity < Ambiguity::CommonWord || is_written_as_address && outer.extent < Extent::Country
        }
    };
    word.gap <= Gap::Comma && next.candidates.iter().any(|outer| outer.contains(entry) && fits(outer))
}

/// The longest names in the gazetteer, from left to right.
fn names<'g>(words: &[Word<'_>], gazetteer: &'g Gazetteer) -> Vec<Name<'g>> {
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
                Ambiguity::Code => follows_name,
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

impl NameContext {
    fn of(words: &[Word<'_>], name: &Name<'_>, has_case: bool) -> Self {
        let first = &words[name.start];
        let (previous, next) = (before(words, name.start).next(), after(words, name.end - 1).next());
        let is_name = |word: &Word<'_>| has_case && word.is_capital() && word.cues.is_empty() && !word.is_tag;
        let is_titled = previous.is_some_and(|word| word.has(Cue::Title) && !word.is_tag && !first.is_tag);
        let is_described = |word: &Word<'_>| word.has(Cue::Locality) || word.hazard().is_some();
        Self {
            is_capital: first.is_capital(),
            is_tag: first.is_tag,
            is_introduced: previous.is_some_and(|word| word.has(Cue::Locative))
                || next.is_some_and(is_described),
            is_in_longer_name: is_titled
                || next.is_some_and(|word| word.has(Cue::Namesake))
                || !first.is_tag
                    && (next.is_some_and(is_name)
                        || previous.is_some_and(|word| is_name(word) && word.gap != Gap::Stop)),
        }
    }

    /// Whether the context is strong enough to read the name as `entry`. A place needs more evidence the smaller,
    /// the farther away and the more ambiguous it is.
    fn accepts(&self, entry: &Entry, is_near: bool, is_home: bool, is_abroad: bool) -> bool {
        let is_marked = self.is_capital || self.is_tag;
        let is_clear = is_marked && self.is_introduced && !self.is_in_longer_name;
        let is_hinted = (is_marked || self.is_introduced) && !self.is_in_longer_name;
        let is_well_known = entry.prominence() >= WELL_KNOWN;
        match entry.ambiguity {
            _ if entry.is_added => true,
            Ambiguity::Distinct if entry.extent == Extent::Country => true,
            Ambiguity::Distinct if is_near || is_well_known && is_home => {
                is_well_known || !self.is_in_longer_name
            }
            Ambiguity::Distinct if is_home || is_well_known => is_hinted,
            Ambiguity::Distinct => {
                is_clear || !is_abroad && is_hinted && (self.is_introduced || entry.weight >= SIZEABLE)
            }
            Ambiguity::NameOrRareWord if is_near => is_hinted,
            Ambiguity::NameOrRareWord => {
                is_clear && (is_home || is_well_known || !is_abroad && entry.weight >= SIZEABLE)
            }
            Ambiguity::CommonWord => is_clear && (is_near || is_well_known && !is_abroad),
            Ambiguity::Code => false,
        }
    }
}
