//! Finds what one number counts, from the words around it.

use super::numbers::{Amount, Quantity};
use super::numerals::digits;
use super::vocabulary::Cue;
use super::words::{Gap, Word, after, before};
use crate::Need;

/// The most words from a number to the word that gives its kind: "200 families in the upper part of the village
/// are now homeless".
const REACH: usize = 12;
/// The most words from a tally to its number: "death toll from the quake in the central Philippines rises to at
/// least 85".
const TALLY_REACH: usize = 14;
/// The most words in an aside: "5,000 people, most of them women and children, were evacuated".
const ASIDE_WORDS: usize = 7;
/// The smallest number that counts people with no noun, in "500 need water". Smaller ones are often addresses.
const MIN_BARE_COUNT: u64 = 100;

/// Articles, linkers and words for "more" between a number and its noun.
const PARTICLES: &[&str] = &[
    "de",
    "d",
    "los",
    "las",
    "les",
    "des",
    "el",
    "numero",
    "mga",
    "ka",
    "additional",
    "further",
    "new",
    "newly",
    "nuevos",
    "nuevas",
    "mas",
    "nouveaux",
    "nouvelles",
    "autres",
    "pa",
    "pang",
    "rin",
];
pub(super) const INCLUDING: &[&str] =
    &["including", "incl", "incluidos", "incluidas", "incluyendo", "dont", "kabilang"];
const MISSING: &[&str] = &[
    "missing",
    "unaccounted",
    "desaparecid",
    "disparu",
    "nawawala",
    "dispersi",
    "buried",
    "rescued",
    "rescatad",
    "resgatad",
    "secouru",
    "nailigtas",
    "nasagip",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TollKind {
    Dead,
    Injured,
    Affected,
    /// Trapped, or otherwise in need of rescue.
    Trapped,
    /// Missing or rescued, which by itself tells of no disaster.
    Missing,
    /// Said to want something. They count as affected if the report states a need.
    Wanting,
    /// Only said to be there. They count as those who want something do, unless the report has a better count.
    Present,
}

impl TollKind {
    /// Whether the people have come to harm, whatever else the report says.
    pub(super) fn is_harm(self) -> bool {
        matches!(self, Self::Dead | Self::Injured | Self::Affected | Self::Trapped)
    }

    /// Whether the people are only some of those in need.
    pub(super) fn is_floor(self) -> bool {
        matches!(self, Self::Trapped | Self::Missing)
    }

    pub(super) fn is_head_count(self) -> bool {
        !matches!(self, Self::Dead | Self::Injured)
    }
}

/// What a number counts.
#[derive(Clone, Copy, Debug)]
pub(super) struct Counted {
    pub toll_kind: TollKind,
    pub is_households: bool,
    /// The index of the word that gives the kind.
    pub index: usize,
}

pub(super) fn toll_kind(word: &Word<'_>) -> Option<TollKind> {
    if word.has(Cue::Death) {
        Some(TollKind::Dead)
    } else if word.has(Cue::Injury) {
        Some(TollKind::Injured)
    } else if word.has(Cue::Want) && word.need() == Some(Need::Rescue) {
        Some(TollKind::Trapped)
    } else {
        (word.has(Cue::Distress) || word.has(Cue::Want) && word.need().is_some())
            .then_some(TollKind::Affected)
    }
}

/// Whether the word names people or their households.
pub(super) fn is_noun(word: &Word<'_>) -> bool {
    word.has_any(&[Cue::People, Cue::Person, Cue::Household])
}

pub(super) fn is_particle(word: &Word<'_>) -> bool {
    word.has(Cue::Filler) || PARTICLES.contains(&&*word.key)
}

/// "Filipinos", "Haitians".
fn is_nationality(word: &Word<'_>) -> bool {
    let endings = ["inos", "ians", "cans", "lans", "ese", "iens"];
    word.is_capital() && word.cues.is_empty() && endings.iter().any(|ending| word.key.ends_with(ending))
}

fn is_thing(word: &Word<'_>) -> bool {
    // "Drinking water" is always wanted, but is no state of people as "thirsty" is.
    let is_drink = word.need() == Some(Need::Water) && word.has(Cue::Supply);
    word.has(Cue::Unit)
        || is_drink
        || !word.has(Cue::Want) && (word.has(Cue::Supply) || word.need().is_some())
}

/// What the words on both sides say that a number counts. Those after it are read from word `from` on, with `noun`
/// already known, and those before it back to word `consumed`.
pub(super) fn around(
    words: &[Word<'_>],
    number: Quantity,
    (from, noun): (usize, Option<usize>),
    consumed: usize,
) -> Option<Counted> {
    let is_small = matches!(number.amount, Amount::Count(..MIN_BARE_COUNT));
    let is_bare = |ahead: &Counted| ahead.toll_kind == TollKind::Wanting && !is_noun(&words[ahead.index]);
    let ahead = ahead(words, from, noun).filter(|ahead| !(is_small && is_bare(ahead)));
    match (behind(words, number.start, from, consumed), ahead) {
        (Some((behind, is_tight)), _) if is_tight || ahead.is_none_or(|it| !it.toll_kind.is_harm()) => {
            let is_labelled = is_labelled(words, number.start, from);
            let is_households = ahead.is_some_and(|it| it.is_households && !is_labelled);
            match ahead {
                Some(ahead) if behind.toll_kind == TollKind::Present && !is_labelled => Some(ahead),
                _ => Some(Counted { is_households: behind.is_households || is_households, ..behind }),
            }
        }
        _ => ahead,
    }
}

/// What later words say that a number counts, as in "20 people were killed".
pub(super) fn ahead(words: &[Word<'_>], from: usize, mut noun: Option<usize>) -> Option<Counted> {
    let (mut unknown_words, mut is_wanting, mut is_including) = (0, false, false);
    let counted = |toll_kind, noun: Option<usize>, index| {
        Some(Counted {
            toll_kind,
            is_households: noun.is_some_and(|it| words[it].has(Cue::Household)),
            index,
        })
    };
    let mut index = from;
    for step in 0..REACH {
        let Some(word) = words.get(index) else { break };
        // A caller that knows the noun has read past any bracket around it.
        let is_past_bracket = step == 0 && noun.is_some() && word.gap < Gap::Stop;
        if !word.is_joined() && !is_past_bracket {
            let Some(end) = noun.and_then(|_| aside_end(words, index)) else { break };
            index = end;
        }
        let (word, next) = (&words[index], after(words, index).next());
        if noun.is_none() && is_thing(word) {
            return None;
        } else if let Some(toll_kind) = toll_kind(word).filter(|_| noun.is_some() || unknown_words == 0) {
            // The noun may follow: "20 displaced families", "20 affected villages".
            let is_adjective = toll_kind.is_head_count() && noun.is_none();
            let last =
                index + after(words, index).take_while(|it| std::ptr::eq(it.cues, word.cues)).take(4).count();
            return match after(words, last).next().filter(|_| is_adjective) {
                Some(next) if next.has(Cue::Household) => counted(toll_kind, Some(last + 1), index),
                Some(next) if next.has(Cue::Unit) && word.has(Cue::Loose) => None,
                _ => counted(toll_kind, noun, index),
            };
        } else if is_noun(word) || noun.is_none() && is_nationality(word) {
            // "5,000 family packs".
            if noun.is_none() && ["family", "household"].contains(&&*word.key) && next.is_some_and(is_thing) {
                return None;
            }
            noun = noun.or(Some(index));
        } else if let Some(last) = missing_phrase_end(words, index) {
            return counted(TollKind::Missing, noun, last).filter(|_| noun.is_some() || unknown_words == 0);
        } else if noun.is_some() && INCLUDING.contains(&&*word.key) && next.is_some_and(is_figure) {
            is_including = true;
        } else if word.has(Cue::Want) && (noun.is_some() || unknown_words == 0 && word.key != "needed") {
            is_wanting = true;
            if noun.is_none() || word.has(Cue::Negation) {
                break;
            }
        } else if word.has_any(&[Cue::Conjunction, Cue::Negation, Cue::Harm])
            || is_figure(word) && !is_including
        {
            is_wanting |= noun.is_some() && word.has(Cue::Negation);
            break;
        } else if !is_particle(word) && noun.is_none() {
            // An adjective or two may come before the people: "5 volunteer firefighters".
            unknown_words += 1;
            if unknown_words > 2
                || word.has(Cue::Locative)
                || toll_kind(word).is_some() && next.is_none_or(|it| !is_noun(it))
            {
                break;
            }
        }
        index += 1;
    }
    match noun {
        Some(noun) if words[noun].has(Cue::Person) => None,
        Some(index) => counted(if is_wanting { TollKind::Wanting } else { TollKind::Present }, noun, index),
        None => counted(TollKind::Wanting, None, from - 1).filter(|_| is_wanting),
    }
}

/// The index of "missing" or the like, if the phrase at word `index` has it, as "people missing" does.
fn missing_phrase_end(words: &[Word<'_>], index: usize) -> Option<usize> {
    let is_missing = |word: &Word<'_>| MISSING.iter().any(|stem| word.key.starts_with(stem));
    let ends_phrase = |next: &Word<'_>| words[index].has(Cue::Harm) && is_missing(next);
    let next = after(words, index).next().is_some_and(ends_phrase).then_some(index + 1);
    is_missing(&words[index]).then_some(index).or(next)
}

fn is_figure(word: &Word<'_>) -> bool {
    digits(word.text).is_some()
}

/// Where the clause resumes, if an aside between commas or brackets starts at word `start`.
fn aside_end(words: &[Word<'_>], start: usize) -> Option<usize> {
    let gap = words[start].gap;
    let length = 1 + after(words, start).take(ASIDE_WORDS).count();
    let (aside, resumed) = (&words[start..start + length], words.get(start + length)?);
    let may_have_figures =
        gap == Gap::Pause || INCLUDING.contains(&&*aside[0].key) || aside[0].key == "entre";
    let is_aside = matches!(gap, Gap::Comma | Gap::Pause)
        && resumed.gap == gap
        && (resumed.has(Cue::Filler) || toll_kind(resumed).is_some())
        && !after(words, start + length).take(3).any(is_figure)
        && aside.iter().all(|word| toll_kind(word).is_none() && (may_have_figures || !is_figure(word)));
    is_aside.then_some(start + length)
}

/// What earlier words say that a number counts, as in "kills 20" or "death toll rises to 85", and whether that
/// binds tighter than any word after the number.
fn behind(words: &[Word<'_>], start: usize, end: usize, consumed: usize) -> Option<(Counted, bool)> {
    let mut following = after(words, end - 1).take(REACH).skip_while(|word| PARTICLES.contains(&&*word.key));
    let ends_phrase = |next: &Word<'_>| !next.cues.is_empty() && next.hazard().is_none() || next.is_capital();
    let is_people = match following.next() {
        Some(next) if is_thing(next) => false,
        Some(next) => next.is_tag || ends_phrase(next) || following.next().is_some_and(is_noun),
        None => true,
    };
    if !is_people {
        return None;
    }
    let (mut is_adjacent, mut is_linked, mut is_households, mut label) = (true, false, false, None);
    let has_colon = words[start].gap == Gap::Colon;
    for index in (consumed..start).rev().take(TALLY_REACH) {
        let (word, gap) = (&words[index], words[index + 1].gap);
        is_linked |=
            is_adjacent && (word.has_any(&[Cue::Link, Cue::Filler, Cue::Change]) || gap == Gap::Colon);
        if gap == Gap::Stop {
            break;
        }
        is_adjacent &= gap <= Gap::Hyphen || gap == Gap::Colon && label.is_none();
        if let Some(toll_kind) = toll_kind(word).filter(|_| is_adjacent || is_linked && word.has(Cue::Tally))
        {
            let is_tight = is_adjacent
                && if has_colon || gap == Gap::Colon {
                    is_labelled(words, start, end)
                } else {
                    is_active(word) && label.is_none()
                };
            let subject = before(words, index).take(2).find(|it| !it.has(Cue::Filler));
            is_households |=
                word.has(Cue::Household) || is_linked && subject.is_some_and(|it| it.has(Cue::Household));
            return Some((Counted { toll_kind, is_households, index }, is_tight));
        }
        if is_adjacent && is_linked && is_noun(word) {
            (is_households, label) = (is_households || word.has(Cue::Household), Some(index));
        } else {
            is_adjacent &= word.has_any(&[Cue::Filler, Cue::Change]) || leads_to_object(words, index);
        }
    }
    // "Families: 200".
    let index = label.filter(|index| has_colon && !words[*index].has(Cue::Person))?;
    Some((Counted { toll_kind: TollKind::Present, is_households, index }, is_labelled(words, start, end)))
}

/// Whether the word joins a verb or a noun to its number: "evacuan a 500", "evacuation of 500", "rose to 500".
fn leads_to_object(words: &[Word<'_>], index: usize) -> bool {
    before(words, index).next().is_some_and(|previous| match &*words[index].key {
        _ if previous.has(Cue::Change) => {
            words[index].has(Cue::Link) || words[index].is_among(&["de", "by", "en", "mula"])
        }
        "a" => previous.has_any(&[Cue::Distress, Cue::Death, Cue::Injury]),
        "of" | "de" => ["evacuation", "evacuacion", "death", "deaths", "muerte"].contains(&&*previous.key),
        _ => false,
    })
}

/// Whether the word is an active verb, such as "kills" and "injuring", whose object follows.
fn is_active(word: &Word<'_>) -> bool {
    !word.has(Cue::Plain) && (word.key.ends_with('s') || word.key.ends_with("ing"))
}

/// Whether the number is in a list of labelled figures, as in "dead: 20 injured: 50".
fn is_labelled(words: &[Word<'_>], start: usize, end: usize) -> bool {
    let is_label = |length: usize| {
        words.get(end + length).is_some_and(|word| word.gap == Gap::Colon && is_figure(word))
            && words[end + 1..end + length].iter().all(Word::is_joined)
            && words[end..end + length].iter().all(|word| is_noun(word) || toll_kind(word).is_some())
    };
    let opening = before(words, start).take(3).take_while(|word| word.has(Cue::Filler)).last();
    opening.unwrap_or(&words[start]).gap == Gap::Colon && (1..=2).any(is_label)
}
