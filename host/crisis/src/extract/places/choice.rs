//! Chooses which place each name means, if any.

use super::super::region::Region;
use super::super::vocabulary::Cue;
use super::super::words::{Gap, Word, after, before};
use super::compound::Phrase;
use super::context::{Kind, NameContext};
use super::contradiction::{self, BESIDE_KM};
use super::lexicon::{BEARING, DIVISION, HAMLET, TOWN, WITHIN, has_case};
use super::mention::Mention;
use super::names::{self, Name};
use crate::gazetteer::{Ambiguity, Entry, Gazetteer, fold};
use crate::{Extent, Point};

/// Places this near each other are likely to be in one report.
const NEIGHBOUR_KM: f64 = 100.0;
/// A small town this far from the province that a report is about is a namesake of the one that is meant.
const OFF_TOPIC_KM: f64 = 400.0;
/// A place that scores this much less than the best, which is a fifth of its size, is no rival to it.
const CLEAR_LEAD: i32 = 7;

/// What a report's other columns say of where it is.
#[derive(Clone, Copy, Default)]
pub(in super::super) struct Hints<'g> {
    /// The place in its location column.
    pub location: Option<&'g Entry>,
    pub point: Option<Point>,
    /// Whether the words are that column, and not prose.
    pub is_address: bool,
}

/// The places that `words` name, whatever they say of them.
pub(in super::super) fn read_with<'g>(
    words: &[Word<'_>],
    gazetteer: &'g Gazetteer,
    region: &Region,
    hints: Hints<'g>,
) -> Vec<Mention<'g>> {
    let has_case = hints.is_address || has_case(words);
    let names = whole_names(words, names::find(words, gazetteer), has_case);
    let has_capitals = !hints.is_address && words.iter().any(|word| word.is_capital() && word.is_joined());
    let reader = Reader { words, names: &names, gazetteer, region, hints, has_case, has_capitals };
    let mut mentions: Vec<Mention<'g>> = Vec::new();
    for (index, name) in names.iter().enumerate() {
        let previous = mentions.last();
        if previous.is_some_and(|previous| previous.end > name.start) {
            continue;
        }
        let Some(mut mention) = reader.choose(index, previous.filter(|it| it.end == name.start)) else {
            continue;
        };
        // An unknown village is at least in the province that is named after it.
        if let Some(outer) = contradiction::outer_place(words, &names[index..], mention.entry, gazetteer) {
            mention = Mention { end: names[index + 1].end, entry: outer, is_certain: true, ..mention };
        }
        mention.is_address = previous.zip(names[..index].last()).is_some_and(|(previous, inner)| {
            previous.end == inner.end
                && (inner.end == name.start || inner.leads_to(name, words))
                && (mention.entry.contains(previous.entry)
                    || contradiction::may_be_address(
                        words,
                        &names[index - 1..],
                        previous.entry,
                        mention.entry,
                    ))
        });
        mentions.push(mention);
    }
    mentions
}

/// Whether word `index` is in a known name that here is a part of a longer one, or a person's, or an agency's.
pub(in super::super) fn is_misread(words: &[Word<'_>], gazetteer: &Gazetteer, index: usize) -> bool {
    let names = names::find(words, gazetteer);
    names.iter().any(|name| (name.start..name.end).contains(&index))
        && !whole_names(words, names, has_case(words)).iter().any(|name| name.start == index)
}

/// Leaves out the names that are parts of longer ones, or people's, or agencies'.
fn whole_names<'g>(words: &[Word<'_>], names: Vec<Name<'g>>, has_case: bool) -> Vec<Name<'g>> {
    let is_address = |pair: &[Name<'_>]| pair[0].leads_to(&pair[1], words) && pair[1].may_contain(&pair[0]);
    let qualified = Vec::from_iter(names.windows(2).map(is_address));
    let is_whole = |(index, name): &(usize, Name<'_>)| {
        let is_qualified = qualified.get(*index) == Some(&true);
        let is_qualifier = qualified[..*index].last() == Some(&true);
        !Phrase { words, name, has_case, is_qualified, is_qualifier }.is_something_else()
    };
    names.into_iter().enumerate().filter(is_whole).map(|(_, name)| name).collect()
}

/// One report's names, and all that bears on them.
struct Reader<'a, 'g> {
    words: &'a [Word<'a>],
    names: &'a [Name<'g>],
    gazetteer: &'g Gazetteer,
    region: &'a Region,
    hints: Hints<'g>,
    /// Whether capitals mark names. They do not in a headline that has them on every word.
    has_case: bool,
    /// Whether any word inside a sentence has a capital.
    has_capitals: bool,
}

impl<'g> Reader<'_, 'g> {
    /// The place that a name means. `previous` is the place named directly before it.
    fn choose(&self, index: usize, previous: Option<&Mention<'g>>) -> Option<Mention<'g>> {
        let (words, name) = (self.words, &self.names[index]);
        let mut context = NameContext::of(words, name, self.has_case);
        if self.hints.is_address && self.fills_its_clause(name) {
            context = context.in_address();
        }
        // "#Oklahoma #OklahomaStrong" is the state twice, and not the city in it.
        let is_repeated = |next: &Name<'_>| {
            next.candidates[0].key == name.candidates[0].key && words[next.start].gap != Gap::Comma
        };
        let next = self.names.get(index + 1).filter(|next| name.leads_to(next, words) && !is_repeated(next));
        let is_division =
            |entry: &&Entry| entry.extent > Extent::Town && entry.ambiguity == Ambiguity::Distinct;
        let others = || self.names.iter().filter(|other| other.candidates[0].key != name.candidates[0].key);
        let divisions = Vec::from_iter(others().flat_map(|other| other.candidates).filter(is_division));
        let neighbours = Vec::from_iter(others().filter_map(|other| self.only_town(other)));

        // A division that is named by its bearing, as in "Western Province", is meant only at home.
        let is_spelled_out = |entry: &Entry| {
            entry.ambiguity == Ambiguity::Code
                && context.called == Some(Kind::Division)
                && self.gazetteer.is_in_area(entry)
                && fold(&entry.name) == entry.key
        };
        let score = |entry: &'g Entry| {
            let is_qualified =
                next.is_some_and(|next| next.start == name.end && qualifies(words, next, entry, &context));
            let is_qualifier = previous.is_some_and(|previous| entry.contains(previous.entry));
            let is_beside = is_qualified || is_qualifier;
            let is_within = next.is_some_and(|next| {
                next.candidates
                    .iter()
                    .any(|outer| outer.ambiguity < Ambiguity::CommonWord && outer.contains(entry))
            });
            let named =
                divisions.iter().filter(|outer| outer.contains(entry)).map(|outer| outer.extent).min();
            let is_hinted = self.is_at_hint(entry);
            let is_near =
                is_hinted || self.region.has_province(entry) || named.is_some_and(|it| it < Extent::Region);
            let is_home = is_hinted
                || self.gazetteer.is_in_area(entry)
                || self.region.has_country(entry)
                || named.is_some();
            let is_abroad = !is_home && (self.gazetteer.has_area() || self.region.is_known());
            let kind = if entry.extent == Extent::Town { Kind::Town } else { Kind::Division };
            let neighbour_km = neighbours.iter().map(|town| town.km_to(entry)).fold(f64::INFINITY, f64::min);
            // In tenths of a power of ten: the area outweighs any town abroad, but not a country's own name.
            let bonuses = [
                (is_beside || is_within, 100),
                (self.gazetteer.is_in_area(entry), 40),
                (is_hinted, 35),
                (self.is_on_hint(entry), 15),
                (entry.extent == Extent::Country && entry.ambiguity == Ambiguity::Distinct, 30),
                (named.is_some(), 20),
                (context.called == Some(kind), 15),
                (is_near, 12),
                (self.region.has_country(entry), 10),
                (neighbour_km <= BESIDE_KM && entry.extent == Extent::Town && !entry.is_well_known(), 12),
                (self.is_at_namesake(name, entry, |it| self.region.has_town(it)), 8),
                (neighbour_km <= NEIGHBOUR_KM && entry.extent == Extent::Town && !entry.is_well_known(), 8),
            ];
            let bonus: i32 = bonuses.iter().filter(|(holds, _)| *holds).map(|(_, points)| points).sum();
            // Even where capitals say nothing, the second word of "London Marathon" is no town.
            let is_compound = previous.is_some()
                && words[name.start].is_joined()
                && !context.is_tag
                && !entry.is_added
                && entry.ambiguity != Ambiguity::Distinct;
            let is_stray = !is_near && !entry.is_added && self.is_stray(name, entry, &context, is_abroad);
            let is_hamlet = before(words, name.start).next().is_some_and(|word| HAMLET.has(word))
                && !(entry.is_added || is_within || neighbour_km <= BESIDE_KM || self.is_on_hint(entry));
            let is_meant = !is_hamlet
                && !self.is_plain_word(name, entry, is_qualified)
                && (is_beside
                    || is_spelled_out(entry)
                    || !is_compound && !is_stray && context.accepts(entry, is_near, is_home, is_abroad));
            (entry.prominence() + bonus, is_meant, entry)
        };
        let mut scored = Vec::from_iter(
            name.candidates
                .iter()
                .filter(|it| it.ambiguity != Ambiguity::Code || is_spelled_out(it))
                .map(score),
        );
        scored.sort_by_key(|(score, ..)| -score);
        let &(best, _, entry) = scored.first().filter(|(_, is_meant, _)| *is_meant)?;
        let mut rivals = scored.iter().take_while(|(score, ..)| best - score < CLEAR_LEAD);
        let is_certain = rivals.all(|(.., rival)| rival.divisions.province == entry.divisions.province);
        Some(Mention {
            start: name.start,
            end: name.end,
            entry,
            is_certain,
            is_address: false,
            is_harmed: false,
        })
    }

    /// Whether no other word but "town of" or the like stands between the punctuation around the name.
    fn fills_its_clause(&self, name: &Name<'_>) -> bool {
        let mut others = before(self.words, name.start).chain(after(self.words, name.end - 1));
        others.all(|word| [&TOWN, &DIVISION, &WITHIN, &HAMLET].iter().any(|list| list.has(word)))
    }

    /// The town that a name means if it can mean only one, within the area if there is one.
    fn only_town(&self, name: &Name<'g>) -> Option<&'g Entry> {
        let mut towns = name.candidates.iter().filter(|it| {
            it.extent == Extent::Town && (self.gazetteer.is_in_area(it) || !self.gazetteer.has_area())
        });
        towns.next().filter(|town| town.ambiguity == Ambiguity::Distinct && towns.next().is_none())
    }

    /// Whether `holds` for this place, or for a town of the same name in it. Evidence for a town is evidence for the
    /// province named after it too, so that it never decides between the two.
    fn is_at_namesake(&self, name: &Name<'_>, entry: &Entry, holds: impl Fn(&Entry) -> bool) -> bool {
        holds(entry)
            || entry.extent > Extent::Town && name.candidates.iter().any(|it| holds(it) && entry.contains(it))
    }

    fn hinted_point(&self) -> Option<Point> {
        self.hints.point.or(self.hints.location.filter(|it| it.extent < Extent::Region).map(|it| it.point))
    }

    /// Whether the report's other columns put it at or near this place.
    fn is_at_hint(&self, entry: &Entry) -> bool {
        self.hints.location.is_some_and(|it| it.contains(entry) || entry.contains(it))
            || self.hinted_point().is_some_and(|point| point.km_to(entry.point) <= NEIGHBOUR_KM)
    }

    /// Whether they put it right at this town.
    fn is_on_hint(&self, entry: &Entry) -> bool {
        entry.extent == Extent::Town
            && (self.hints.location.is_some_and(|it| it.extent < Extent::Region && it.contains(entry))
                || self.hinted_point().is_some_and(|point| point.km_to(entry.point) <= BESIDE_KM))
    }

    /// Whether the place is too far from what the report or its batch is about to be the one that is meant.
    fn is_stray(&self, name: &Name<'_>, entry: &Entry, context: &NameContext, is_abroad: bool) -> bool {
        if self.region.is_remote(entry) && !context.is_locating() {
            return true;
        }
        if entry.extent > Extent::District || entry.is_well_known() {
            return false;
        }
        let has_namesakes =
            name.candidates.iter().any(|it| it.shares_country(entry) && it.km_to(entry) > NEIGHBOUR_KM);
        let is_topic = |other: &&Name<'_>| {
            after(self.words, other.end - 1).next().is_some_and(|word| word.hazard().is_some())
        };
        let topics = self.names.iter().filter(is_topic).flat_map(|other| other.candidates);
        let mut topics = topics
            .filter(|it| {
                it.extent > Extent::Town
                    && it.extent < Extent::Region
                    && it.ambiguity == Ambiguity::Distinct
                    && it.shares_country(entry)
            })
            .peekable();
        let is_off_topic = topics.peek().is_some() && topics.all(|it| it.km_to(entry) > OFF_TOPIC_KM);
        // Coordinates far beyond that are more likely those of someone who passes the news on.
        let is_off_hint =
            self.hinted_point().is_some_and(|point| point.km_to(entry.point) <= 3.0 * OFF_TOPIC_KM);
        self.hints.is_address && is_abroad
            || has_namesakes && (is_off_topic || is_off_hint || self.region.is_remote(entry))
    }

    /// Whether the words mean what they say: a bearing in "West Texas", or a noun in "ang oras".
    fn is_plain_word(&self, name: &Name<'_>, entry: &Entry, is_qualified: bool) -> bool {
        let word = &self.words[name.start];
        let is_before_province = || {
            let next =
                self.names.iter().find(|next| next.start == name.end && self.words[next.start].is_joined());
            next.is_some_and(|next| {
                next.candidates.iter().any(|it| it.extent > Extent::Town && it.ambiguity != Ambiguity::Code)
            })
        };
        // A writer who gives names a capital has given none to this one, and puts nothing there.
        let is_noun = || {
            let last = &self.words[name.end - 1];
            let is_lower = last.text.starts_with(char::is_lowercase) && !last.is_tag;
            is_lower
                && !entry.is_well_known()
                && !before(self.words, name.start).next().is_some_and(|it| it.has(Cue::Locative))
                && !after(self.words, name.end - 1)
                    .next()
                    .is_some_and(|it| it.hazard().is_some() || DIVISION.has(it))
                && self.words.get(name.end).is_none_or(|it| it.gap != Gap::Comma && it.gap != Gap::Colon)
                && self.has_capitals
        };
        let is_bearing = name.end - name.start == 1 && BEARING.has(word) && !self.region.has_town(entry);
        !entry.is_added && (is_bearing && is_before_province() || !is_qualified && is_noun())
    }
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
