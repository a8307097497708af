//! Finds the numbers that count people, and whether those are dead, injured or affected.

use super::numbers::{self, Number};
use super::vocabulary::Cue;
use super::words::{Gap, Word, after, before};

/// The most words from a number to the word that gives its kind: "20 people in the village are now feared dead".
const REACH: usize = 9;
/// The most words from a tally to its number: "death toll from the quake in the central Philippines rises to at
/// least 85".
const TALLY_REACH: usize = 14;
/// Four bare digits in this range are a year unless people are named next.
const YEARS: std::ops::Range<u64> = 1900..2100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TollKind {
    Dead,
    Injured,
    Affected,
    /// Only said to be there. They count as affected if the report states a need.
    Present,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Toll {
    pub toll_kind: TollKind,
    pub number: Number,
}

fn toll_kind(word: &Word<'_>) -> Option<TollKind> {
    let is_in_need = word.has(Cue::Want) && word.cues.iter().any(|cue| matches!(cue, Cue::Need(_)));
    if word.has(Cue::Death) {
        Some(TollKind::Dead)
    } else if word.has(Cue::Injury) {
        Some(TollKind::Injured)
    } else {
        (word.has(Cue::Distress) || is_in_need).then_some(TollKind::Affected)
    }
}

fn names_people(word: &Word<'_>) -> bool {
    word.has_any(&[Cue::People, Cue::Person])
}

pub(super) fn read(words: &[Word<'_>]) -> Vec<Toll> {
    let mut tolls = Vec::new();
    // A word that gave one number its kind is not used for the next number.
    let mut consumed = 0;
    for number in numbers::read(words).into_iter().filter(|number| may_count_people(words, *number)) {
        let (ahead, behind) = (kind_after(words, number), kind_before(words, number, consumed));
        let toll_kind = match (behind, ahead) {
            (Some((toll_kind, true)), _) | (Some((toll_kind, _)), None | Some((TollKind::Present, _))) => {
                toll_kind
            }
            (_, Some((toll_kind, index))) => {
                consumed = index + 1;
                toll_kind
            }
            (None, None) => continue,
        };
        consumed = consumed.max(number.end);
        tolls.push(Toll { toll_kind, number });
    }
    tolls
}

fn may_count_people(words: &[Word<'_>], number: Number) -> bool {
    let (previous, next) = (before(words, number.start).next(), after(words, number.end - 1).next());
    let is_year = YEARS.contains(&number.value) && words[number.start].text.len() == 4;
    let is_dated = is_year
        && !next.is_some_and(names_people)
        && previous.map_or(next.and_then(toll_kind).is_none(), |word| {
            !word.has_any(&[Cue::Filler, Cue::Link]) && toll_kind(word).is_none()
        });
    let is_label = previous.is_some_and(|word| word.has_any(&[Cue::Date, Cue::Negation]))
        || words[number.start].gap == Gap::Hyphen;
    !is_dated && !is_label && !next.is_some_and(|next| next.has(Cue::Unit))
}

/// The kind that a later word gives a number, as in "20 people were killed", with that word's index.
fn kind_after(words: &[Word<'_>], number: Number) -> Option<(TollKind, usize)> {
    let (mut people, mut unknown_words) = (None, 0);
    for (word, index) in after(words, number.end - 1).zip(number.end..).take(REACH) {
        if let Some(toll_kind) = toll_kind(word).filter(|_| people.is_some() || unknown_words == 0) {
            return Some((toll_kind, index));
        } else if names_people(word) {
            people = people.or(Some((word, index)));
        } else if word.has_any(&[Cue::Conjunction, Cue::Negation, Cue::Harm])
            || numbers::digits(word.text).is_some()
        {
            break;
        } else if !word.has(Cue::Filler) && people.is_none() && word.key != "de" {
            // An adjective or two may come before the people: "5 volunteer firefighters".
            unknown_words += 1;
            if unknown_words > 2 || word.has_any(&[Cue::Unit, Cue::Locative]) || toll_kind(word).is_some() {
                break;
            }
        }
    }
    people.filter(|(word, _)| word.has(Cue::People)).map(|(_, index)| (TollKind::Present, index))
}

/// The kind that an earlier word gives a number, as in "kills 20" or "death toll rises to 85", and whether that
/// binds tighter than any word after the number.
fn kind_before(words: &[Word<'_>], number: Number, consumed: usize) -> Option<(TollKind, bool)> {
    let mut following = after(words, number.end - 1);
    let next = following.next();
    let ends_phrase = |next: &Word<'_>| !next.cues.is_empty() && next.hazard().is_none() || next.is_capital();
    let is_people = next.is_none_or(|next| next.is_tag || ends_phrase(next))
        || following.next().is_some_and(names_people);
    if !is_people {
        return None;
    }
    let (mut is_adjacent, mut is_linked) = (true, false);
    for index in (consumed..number.start).rev().take(TALLY_REACH) {
        let (word, gap) = (&words[index], words[index + 1].gap);
        is_linked |= is_adjacent && (word.has_any(&[Cue::Link, Cue::Filler]) || gap == Gap::Colon);
        if gap == Gap::Stop {
            break;
        }
        is_adjacent &= gap <= Gap::Hyphen || gap == Gap::Colon;
        match toll_kind(word) {
            Some(toll_kind) if is_adjacent => {
                let is_tight = if gap == Gap::Colon { is_labelled(words, number) } else { is_active(word) };
                return Some((toll_kind, is_tight));
            }
            Some(toll_kind) if is_linked && word.has(Cue::Tally) => return Some((toll_kind, false)),
            _ => is_adjacent &= word.has(Cue::Filler),
        }
    }
    None
}

/// Whether the word is an active verb, such as "kills" and "injuring", whose object follows.
fn is_active(word: &Word<'_>) -> bool {
    !word.has(Cue::Plain) && (word.key.ends_with('s') || word.key.ends_with("ing"))
}

/// Whether the number is in a list of labelled figures, as in "dead: 20 injured: 50".
fn is_labelled(words: &[Word<'_>], number: Number) -> bool {
    words.get(number.end + 1).is_some_and(|word| word.gap == Gap::Colon)
}
