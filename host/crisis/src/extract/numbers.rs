//! Finds a report's quantities: counts and their ranges, shares such as `40%` or `a third`, and vague amounts.

use super::numerals::{self, Numeral, digits};
use super::vocabulary::Cue;
use super::words::{Gap, Word, after, before};

/// The limit on a number: more people than there are.
pub(super) const MAX_VALUE: u64 = 10_000_000_000;

/// The smallest count that may be of all the people in need. Fewer are a group that someone saw.
pub(crate) const MIN_HEAD_COUNT: u64 = 50;
/// The most words that are searched for what a number measures.
const REACH: usize = 11;

/// Each share with the phrases for it, separated by commas.
const SHARES: &[(f64, &str)] = &[
    (0.5, "one half,half,mitad,moitie,metade,kalahati"),
    (1.0 / 3.0, "a third,one third,un tercio,tercera parte,una tercera parte,un tiers,le tiers,um terco"),
    (2.0 / 3.0, "two thirds,dos tercios,dos terceras partes,deux tiers,dois tercos"),
    (0.25, "a quarter,one quarter,un cuarto,cuarta parte,una cuarta parte,un quart,le quart"),
    (0.75, "three quarters,tres cuartos,tres cuartas partes,trois quarts"),
    (0.2, "a fifth,one fifth,quinta parte,una quinta parte,un cinquieme"),
    (0.1, "a tenth,one tenth,decima parte,una decima parte,un dixieme"),
];
const PERCENT: &str =
    "percent,pct,per cent,por ciento,porciento,pour cent,pourcent,por cento,porsyento,porsiyento";
const OR_MORE: &str = "or more,or so,o mas,ou plus,o higit";
const VAGUE: &[&str] = &[
    "most",
    "many",
    "some",
    "few",
    "several",
    "none",
    "part",
    "majority",
    "dozens",
    "scores",
    "hundreds",
    "thousands",
    "muchos",
    "muchas",
    "algunos",
    "varios",
    "parte",
    "mayoria",
    "decenas",
    "cientos",
    "miles",
    "plupart",
    "partie",
    "beaucoup",
    "dizaines",
    "centaines",
    "milliers",
    "marami",
    "karamihan",
    "ilan",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Amount {
    Count(u64),
    /// A fraction of some whole, from 0 to 1.
    Share(f64),
    /// "Many" or "thousands".
    Vague,
}

/// An amount, written from word `start` up to word `end`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Quantity {
    pub start: usize,
    pub end: usize,
    pub amount: Amount,
}

/// A whole number that starts at word `start`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Number {
    pub start: usize,
    pub value: u64,
}

/// Returns every whole number that is not an amount of money.
pub(super) fn read(words: &[Word<'_>]) -> Vec<Number> {
    let number = |Quantity { start, amount, .. }| match amount {
        Amount::Count(value) => Some(Number { start, value }),
        _ => None,
    };
    quantities(words).into_iter().filter_map(number).collect()
}

pub(super) fn quantities(words: &[Word<'_>]) -> Vec<Quantity> {
    let (mut quantities, mut start) = (Vec::new(), 0);
    while start < words.len() {
        let numeral = numerals::read(words, start);
        // "Two thirds" is a share, and "half a million" a number.
        let share =
            || SHARES.iter().find_map(|(share, phrases)| Some((*share, phrase_end(words, start, phrases)?)));
        let (amount, end) = match (share(), numeral) {
            (Some((share, end)), _) if numeral.is_none_or(|it| it.end < end) => {
                (Some(Amount::Share(share)), end)
            }
            (_, Some(numeral)) => {
                let (value, end) = range(words, start, numeral);
                measured(words, start, end, value)
            }
            _ => (VAGUE.contains(&&*words[start].key).then_some(Amount::Vague), start + 1),
        };
        quantities.extend(amount.map(|amount| Quantity { start, end, amount }));
        start = end;
    }
    quantities
}

/// The end of whichever of `phrases` starts at word `start`.
fn phrase_end(words: &[Word<'_>], start: usize, phrases: &str) -> Option<usize> {
    let first = &words.get(start)?.key;
    phrases.split(',').filter(|phrase| phrase.starts_with(first)).find_map(|phrase| {
        let mut clause = [&words[start]].into_iter().chain(after(words, start));
        let matches = phrase.split(' ').all(|key| clause.next().is_some_and(|word| word.key == key));
        matches.then(|| start + phrase.split(' ').count())
    })
}

/// The value and end of the range that `lower` may open. A range counts as its lower end, which is all that is
/// certain.
fn range(words: &[Word<'_>], start: usize, lower: Numeral) -> (f64, usize) {
    let mut earlier = before(words, start);
    let opening = earlier.next().map_or("", |word| &word.key);
    let is_revision = opening == "from"
        || ["de", "by", "mula"].contains(&opening) && earlier.next().is_some_and(|it| it.has(Cue::Change));
    let upper = || {
        let next = words.get(lower.end).filter(|next| next.is_joined())?;
        let upper = match &*next.key {
            _ if next.gap == Gap::Hyphen => return numerals::read(words, lower.end),
            "to" | "or" | "o" | "ou" | "a" | "hanggang" => lower.end + 1,
            "sa" if is_revision => lower.end + 1,
            "and" | "y" | "et" | "e" if ["between", "entre"].contains(&opening) => lower.end + 1,
            _ => return None,
        };
        // "A" has too many other senses to join numbers that are far apart.
        let is_near = |upper: &Numeral| upper.value / upper.scale <= lower.value * 10.0;
        numerals::read(words, upper).filter(|upper| next.key != "a" || is_revision || is_near(upper))
    };
    match upper() {
        // "From 20 to 85" is a revision, and in "2 to 3 million" the multiplier is shared.
        Some(upper) if is_revision => (upper.value, upper.end),
        Some(upper) if lower.scale == 1.0 && lower.value * upper.scale <= upper.value => {
            (lower.value * upper.scale, upper.end)
        }
        Some(upper) => (lower.value, upper.end),
        None => (lower.value, phrase_end(words, lower.end, OR_MORE).unwrap_or(lower.end)),
    }
}

/// The amount that a number stands for, and its end. Money, metres and decimals stand for none.
fn measured(words: &[Word<'_>], start: usize, end: usize, value: f64) -> (Option<Amount>, usize) {
    if let Some(end) = phrase_end(words, end, PERCENT).or(words[end - 1].is_percent.then_some(end)) {
        return ((value <= 100.0).then_some(Amount::Share(value / 100.0)), end);
    }
    let is_count = !words[start..end].iter().any(|word| word.is_amount || word.is_tag)
        && !is_metres(words, start, end)
        && value < MAX_VALUE as f64
        && (value - value.round()).abs() < 1e-3;
    (is_count.then_some(Amount::Count(value.round() as u64)), end)
}

/// Whether the `m` that ends a number is metres, as in "3m waves". It is millions only where people are meant.
fn is_metres(words: &[Word<'_>], start: usize, end: usize) -> bool {
    let last = &words[end - 1].key;
    if last.trim_start_matches(|letter: char| letter.is_ascii_digit()) != "m" {
        return false;
    }
    let is_in_need = |word: &Word<'_>| word.has_any(&[Cue::Distress, Cue::Want]);
    let mut later = after(words, end - 1).take(REACH).filter(|word| !word.has(Cue::Filler));
    let is_people = match later.next() {
        Some(next) if next.has_any(&[Cue::People, Cue::Person, Cue::Household]) => true,
        // In "waves of 3m displaced 500" "displaced" belongs to the other number.
        Some(next) if is_in_need(next) => later.next().is_none_or(|word| digits(word.text).is_none()),
        Some(next) if !next.has_any(&[Cue::Locative, Cue::Conjunction]) => false,
        _ => before(words, start).take(REACH).find(|word| !word.has(Cue::Filler)).is_some_and(is_in_need),
    };
    !is_people
}
