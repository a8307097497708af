//! Weighs the evidence that a name is a place's, and not a word or a person's name.

use super::super::vocabulary::Cue;
use super::super::words::{Gap, Word, after, before};
use super::lexicon::{AT, DIVISION, GOVERNOR, SAYS, TOWN, WITHIN, tells_of_harm};
use super::names::Name;
use crate::Extent;
use crate::gazetteer::{Ambiguity, Entry};

/// The weight of a place of 10,000 people.
const SIZEABLE: i32 = 40;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Town,
    Division,
}

/// The evidence in the surrounding words that a name refers to a place.
pub(super) struct NameContext {
    pub is_capital: bool,
    pub is_tag: bool,
    /// After "in" or the like, or before "city" or a hazard.
    is_introduced: bool,
    /// Next to another capitalised word, as in a person's name.
    is_in_longer_name: bool,
    /// Directly before a toll or a harm, as in "Loon: 12 dead".
    is_heading: bool,
    /// Whether the words beside it call it a division, as in "Cebu province", or a town.
    pub called: Option<Kind>,
}

impl NameContext {
    pub(super) fn of(words: &[Word<'_>], name: &Name<'_>, has_case: bool) -> Self {
        let first = &words[name.start];
        let (previous, next) = (before(words, name.start).next(), after(words, name.end - 1).next());
        let is_name = |word: &Word<'_>| has_case && word.is_capital() && word.cues.is_empty() && !word.is_tag;
        let is_titled = previous.is_some_and(|word| word.has(Cue::Title) && !word.is_tag && !first.is_tag);
        let is_placed = previous.is_some_and(|word| AT.has(word));
        let is_described = |word: &Word<'_>| word.has(Cue::Locality) || word.hazard().is_some();
        let kind = |word: &Word<'_>| {
            // "State of emergency" calls nothing a state.
            let is_division = DIVISION.has(word) && !word.has(Cue::Event);
            is_division.then_some(Kind::Division).or(TOWN.has(word).then_some(Kind::Town))
        };
        let heading = before(words, name.start).take(2).find(|word| !WITHIN.has(word));
        let governed = next.filter(|word| GOVERNOR.has(word)).map(|_| Kind::Division);
        Self {
            called: next.and_then(kind).or(heading.and_then(kind)).or(governed),
            is_heading: words.get(name.end).is_some_and(|word| word.gap < Gap::Stop && tells_of_harm(word)),
            is_capital: first.is_capital(),
            is_tag: first.is_tag,
            is_introduced: previous.is_some_and(|word| word.has(Cue::Locative) || DIVISION.has(word))
                || next.is_some_and(is_described),
            is_in_longer_name: is_titled
                || next.is_some_and(|word| word.has(Cue::Namesake) && !(is_placed && SAYS.has(word)))
                || !first.is_tag
                    && (next.is_some_and(is_name)
                        || previous.is_some_and(|word| is_name(word) && word.gap != Gap::Stop)),
        }
    }

    /// The context of a name that is a whole part of an address, and so can be nothing but a place.
    pub(super) fn in_address(self) -> Self {
        Self { is_capital: true, is_introduced: true, is_in_longer_name: false, ..self }
    }

    /// Whether the words put something at the place, and do not merely name it.
    pub(super) fn is_locating(&self) -> bool {
        (self.is_introduced || self.is_heading) && !self.is_in_longer_name
    }

    /// Whether the context is strong enough to read the name as `entry`. A place needs more evidence the smaller,
    /// the farther away and the more ambiguous it is.
    pub(super) fn accepts(&self, entry: &Entry, is_near: bool, is_home: bool, is_abroad: bool) -> bool {
        let is_marked = self.is_capital || self.is_tag;
        let is_clear = is_marked && self.is_introduced && !self.is_in_longer_name;
        let is_hinted = (is_marked || self.is_introduced) && !self.is_in_longer_name;
        let is_well_known = entry.is_well_known();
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
