//! Tells when a known name is only a part of a longer one, which the gazetteer lacks: "New Lima", "Lima Street",
//! "San Juan de Lima" or "Lima Times". Also tells people and agencies from their namesakes.

use super::super::vocabulary::Cue;
use super::super::words::{Gap, Word, after, before};
use super::lexicon::{
    ARTICLE, BEARING, CHURCH, COMMON_PREFIX, DIVISION, HONORIFIC, INSTITUTION, INSTITUTION_OF, NO_PLACE, OF,
    PREFIX, PRESS, SAINT, SAYS, STREET, SUFFIX, TOWN,
};
use super::names::Name;
use crate::Extent;
use crate::gazetteer::{Ambiguity, fold, is_given_name};

/// The most words that follow a place in a building's name, as in "Bataan Provincial General Hospital".
const TAIL_WORDS: usize = 3;

/// A name in its sentence.
pub(super) struct Phrase<'a> {
    pub words: &'a [Word<'a>],
    pub name: &'a Name<'a>,
    /// Whether capitals mark names in this report. They do not in a headline that has them on every word.
    pub has_case: bool,
    /// Whether the next name is that of a division around a place of this name.
    pub is_qualified: bool,
    /// Whether this is that next name.
    pub is_qualifier: bool,
}

impl Phrase<'_> {
    /// Whether the name means something other than any place that bears it.
    pub(super) fn is_something_else(&self) -> bool {
        let is_address = self.is_qualified || self.is_qualifier;
        self.has_prefix()
            || self.has_tail()
            || !self.is_qualified && self.has_second_half()
            || !self.is_qualifier && self.is_second_half()
            || !is_address && !self.is_added() && (self.is_person() || self.is_agency())
    }

    fn first(&self) -> &Word<'_> {
        &self.words[self.name.start]
    }

    fn is_added(&self) -> bool {
        self.name.candidates.iter().any(|entry| entry.is_added)
    }

    /// The word before the name, if the two may be one name.
    fn previous(&self) -> Option<&Word<'_>> {
        before(self.words, self.name.start).next().filter(|word| may_join(word, self.first()))
    }

    /// The words after the name that may be one name with it.
    fn following(&self) -> impl Iterator<Item = &Word<'_>> {
        let pairs = self.words[self.name.end - 1..].windows(2);
        pairs.take_while(|pair| pair[1].is_joined() && may_join(&pair[0], &pair[1])).map(|pair| &pair[1])
    }

    /// Whether `word` is written as a name would be by this writer.
    fn is_marked(&self, word: &Word<'_>) -> bool {
        word.is_capital() || !self.first().is_capital()
    }

    fn has_prefix(&self) -> bool {
        let Some(previous) = self.previous() else { return false };
        // North Texas is in Texas, but North Bend is far from Bend.
        let is_wide = || {
            let mut candidates = self.name.candidates.iter();
            candidates.any(|it| it.extent > Extent::District && it.ambiguity < Ambiguity::CommonWord)
        };
        let is_institution = || {
            (previous.key == "of" || OF.has(previous))
                && before(self.words, self.name.start).nth(1).is_some_and(|word| INSTITUTION_OF.has(word))
        };
        self.is_marked(previous) && (PREFIX.has(previous) || SAINT.has(previous))
            || previous.is_capital() && BEARING.has(previous) && !is_wide()
            || COMMON_PREFIX.has(previous)
            || is_institution()
    }

    fn has_tail(&self) -> bool {
        let is_on = before(self.words, self.name.start)
            .next()
            .is_some_and(|it| ["on", "along", "at"].contains(&&*it.key));
        for (index, word) in self.following().take(TAIL_WORDS).enumerate() {
            let is_next = index == 0;
            if !self.is_marked(word) {
                return is_next && is_on && STREET.has(word);
            }
            // Where capitals say nothing, "FLOOD IN LIMA ROAD CLOSED" is about Lima.
            let is_name = self.has_case && word.is_capital()
                || is_on
                || after(self.words, self.name.end + index).next().is_none();
            // The Kathmandu Valley is around Kathmandu.
            let is_surroundings = word.key == "valley" && self.name.candidates.iter().any(|it| it.is_capital);
            let ends_name = STREET.has(word)
                || INSTITUTION.has(word)
                || is_next && SUFFIX.has(word) && !is_surroundings
                || CHURCH.has(word) && SAINT.has(self.first());
            if is_name && ends_name || PRESS.has(word) && (is_next && word.is_capital() || is_name) {
                return true;
            }
            let may_go_on = word.cues.is_empty() || word.has(Cue::Locality) || word.key == "medical";
            if !word.is_capital() || !may_go_on {
                return false;
            }
        }
        false
    }

    /// Whether "de" and another name follow.
    fn has_second_half(&self) -> bool {
        let mut rest = self.following();
        rest.next().is_some_and(|word| OF.has(word))
            && rest.find(|word| !ARTICLE.has(word)).is_some_and(|word| {
                let is_name = word.is_capital() || SAINT.has(self.first()) && !self.first().is_capital();
                let is_common = word.hazard().is_some() || word.has_any(&[Cue::Date, Cue::Unit, Cue::Event]);
                is_name && !is_common && !DIVISION.has(word) && !TOWN.has(word)
            })
    }

    /// Whether a saint's name and "de" come before.
    fn is_second_half(&self) -> bool {
        let mut earlier = before(self.words, self.name.start).take(5).skip_while(|word| ARTICLE.has(word));
        earlier.next().is_some_and(|word| OF.has(word))
            && earlier.take(3).take_while(|word| self.is_marked(word)).any(|word| SAINT.has(word))
    }

    fn is_person(&self) -> bool {
        let (first, earlier) = (self.first(), self.words[..self.name.start].last());
        let is_bare_name = |word: &Word<'_>| word.is_capital() && word.cues.is_empty() && !word.is_tag;
        let is_small = |limit| self.name.candidates.iter().all(|entry| entry.extent <= limit);
        // "Pres." ends no sentence, though it may seem to.
        let is_titled = earlier.is_some_and(|word| word.is_capital() && HONORIFIC.has(word))
            && (first.is_joined()
                || first.gap == Gap::Stop && earlier.is_some_and(|word| word.key.len() <= 4));
        let is_surname = || {
            self.previous().is_some_and(|word| {
                // A storm has a given name too: "Typhoon Yolanda Tacloban death toll".
                let is_storm =
                    before(self.words, self.name.start).nth(1).is_some_and(|it| it.hazard().is_some());
                is_bare_name(word) && !is_storm && is_given_name(&word.key)
            })
        };
        let is_first_name = || {
            let is_placed = self.previous().is_some_and(|word| ["in", "en", "near"].contains(&&*word.key));
            self.name.end - self.name.start == 1
                && self.name.candidates.iter().all(|entry| entry.ambiguity != Ambiguity::Distinct)
                && !is_placed
                && self.following().next().is_some_and(is_bare_name)
                && is_given_name(&first.key)
        };
        !first.is_tag && (is_titled || is_surname() || is_small(Extent::District) && is_first_name())
    }

    /// Whether it is an agency's name, or an acronym that a village's name happens to spell.
    fn is_agency(&self) -> bool {
        let word = self.first();
        if self.name.end - self.name.start > 1 {
            return false;
        }
        let is_acronym = self.has_case && !word.is_tag && !word.text.contains(char::is_lowercase);
        let is_village =
            self.name.candidates.iter().all(|it| it.extent == Extent::Town && !it.is_well_known());
        let is_spelled_otherwise =
            || self.name.candidates.iter().all(|it| it.words > 1 || !fold(&it.name).starts_with(&it.key));
        let is_credited = || {
            let mut earlier = before(self.words, self.name.start).take(2);
            earlier.any(|it| {
                ["according", "per", "via", "segun", "selon", "ayon"].contains(&&*it.key) || SAYS.has(it)
            }) || self.following().next().is_some_and(|next| SAYS.has(next))
                || word.gap == Gap::Pause
                    && self.words.get(self.name.end).is_none_or(|it| it.gap == Gap::Stop)
        };
        NO_PLACE.has(word) || is_acronym && is_village && (is_spelled_otherwise() || is_credited())
    }
}

/// Whether two neighbouring words may be one name. A hashtag is a name by itself.
fn may_join(one: &Word<'_>, next: &Word<'_>) -> bool {
    !one.is_tag && !next.is_tag || one.text.as_bytes().as_ptr_range().end == next.text.as_ptr()
}
