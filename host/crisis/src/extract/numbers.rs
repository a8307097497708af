//! Reads numbers as people write them: `1,200`, `1 200`, `5k`, `1.2 million`, `twenty-five`, `half a million`, `5 to 15`.

use super::vocabulary::Cue;
use super::words::{Gap, Word, after, before};

/// The limit on a number: more people than there are.
const MAX_VALUE: f64 = 1e10;
/// The most words in a number, as in "nine hundred and ninety nine thousand nine hundred and ninety nine".
const MAX_WORDS: usize = 11;

const UNITS: [&str; 19] = [
    "one un uno una une isa isang",
    "two dos deux dalawa dalawang",
    "three tres trois tatlo tatlong",
    "four cuatro quatre apat",
    "five cinco cinq limang",
    "six seis anim",
    "seven siete pito",
    "eight ocho huit walo",
    "nine nueve neuf siyam",
    "ten diez dix sampu",
    "eleven onze",
    "twelve doce douze",
    "thirteen trece",
    "fourteen catorce",
    "fifteen quince quinze",
    "sixteen",
    "seventeen",
    "eighteen",
    "nineteen",
];
const TENS: [&str; 8] = [
    "twenty veinte vingt",
    "thirty treinta trente",
    "forty cuarenta quarante",
    "fifty cincuenta cinquante",
    "sixty sesenta soixante",
    "seventy setenta",
    "eighty ochenta",
    "ninety noventa",
];

/// A whole number, written from word `start` up to word `end`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Number {
    pub start: usize,
    pub end: usize,
    pub value: u64,
}

fn spelled(key: &str) -> Option<f64> {
    static VALUES: std::sync::LazyLock<std::collections::HashMap<&str, u8>> =
        std::sync::LazyLock::new(|| {
            let rows = UNITS.iter().zip(1..).chain(TENS.iter().zip((20..).step_by(10)));
            rows.flat_map(|(names, value)| names.split(' ').map(move |name| (name, value))).collect()
        });
    VALUES.get(key).copied().map(f64::from)
}

fn multiplier(key: &str) -> Option<f64> {
    Some(match key {
        "dozen" => 12.0,
        "hundred" => 1e2,
        "k" | "thousand" | "mil" | "mille" | "libo" => 1e3,
        "lakh" => 1e5,
        "m" | "mn" | "mln" | "million" | "millions" | "millon" | "millones" | "milyon" => 1e6,
        "billion" | "bn" => 1e9,
        _ => return None,
    })
}

/// The value of digits and of the multiplier that touches them. Three digits after a separator are thousands.
pub(super) fn digits(text: &str) -> Option<(f64, f64)> {
    let (figure, suffix) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    if !figure.starts_with(|first: char| first.is_ascii_digit()) {
        return None;
    }
    let scale = if suffix.is_empty() { 1.0 } else { multiplier(&suffix.to_lowercase())? };
    let is_grouped = figure.split([',', '.']).skip(1).all(|group| group.len() == 3);
    let figure = if is_grouped { figure.replace([',', '.'], "") } else { figure.replace(',', ".") };
    Some((figure.parse().ok()?, scale))
}

/// Reads a fraction such as "half a million" or "three quarters of a million". Returns its value and how many words
/// precede its multiplier.
fn fraction(words: &[Word<'_>]) -> Option<(f64, usize)> {
    let (value, length) = match (&*words.first()?.key, &*words.get(1)?.key) {
        ("half" | "medio" | "demi", _) => (0.5, 1),
        ("quarter", _) => (0.25, 1),
        ("three", "quarters") => (0.75, 2),
        _ => return None,
    };
    let length =
        length + after(words, length - 1).take(2).take_while(|it| ["of", "a"].contains(&&*it.key)).count();
    multiplier(&after(words, length - 1).next()?.key).map(|_| (value, length))
}

/// Whether the `m` that ends a number is metres, as in "3m waves". It is millions only where people are meant.
fn is_metres(words: &[Word<'_>], start: usize, end: usize) -> bool {
    let last = &words[end - 1].key;
    if last.trim_start_matches(|letter: char| letter.is_ascii_digit()) != "m" {
        return false;
    }
    let is_in_need = |word: &Word<'_>| word.has_any(&[Cue::Distress, Cue::Want]);
    let mut later = after(words, end - 1).take(MAX_WORDS).filter(|word| !word.has(Cue::Filler));
    let is_people = match later.next() {
        Some(next) if next.has_any(&[Cue::People, Cue::Person]) => true,
        // In "waves of 3m displaced 500" "displaced" belongs to the other number.
        Some(next) if is_in_need(next) => later.next().is_none_or(|word| digits(word.text).is_none()),
        Some(next) if !next.has_any(&[Cue::Locative, Cue::Conjunction]) => false,
        _ => before(words, start).take(MAX_WORDS).find(|word| !word.has(Cue::Filler)).is_some_and(is_in_need),
    };
    !is_people
}

/// The number at the start of `words`: its value, its last multiplier, and how many words it takes.
fn single(words: &[Word<'_>]) -> Option<(f64, f64, usize)> {
    let first = words.first()?;
    let is_article = first.key == "a" && words.get(1).is_some_and(|next| multiplier(&next.key).is_some());
    let in_words = || spelled(&first.key).or(is_article.then_some(1.0)).map(|value| (value, 1.0));
    let fraction = fraction(words);
    let (mut part, mut scale) =
        fraction.map(|(value, _)| (value, 1.0)).or_else(|| digits(first.text)).or_else(in_words)?;
    part *= scale;
    let (mut total, mut length) = (0.0, fraction.map_or(1, |(_, length)| length));
    let following = words.iter().enumerate().take(MAX_WORDS).skip(1).take_while(|(_, word)| word.is_joined());
    for (index, word) in following {
        if index < length {
            continue;
        }
        if words[index..].iter().take(3).map(|word| &word.key).eq(["and", "a", "half"]) {
            (part, length) = (part + scale / 2.0, index + 3);
            continue;
        }
        let is_group =
            word.gap == Gap::Space && word.text.len() == 3 && first.text.len() <= 3 && scale == 1.0;
        let has_room = |value: &f64| part % if *value < 10.0 { 10.0 } else { 100.0 } == 0.0;
        if let Some(factor) = multiplier(&word.key).filter(|_| part > 0.0) {
            (part, scale) = (part * factor, factor);
            if factor >= 1e3 {
                total += std::mem::take(&mut part);
            }
        } else if let Some(value) =
            spelled(&word.key).filter(has_room).filter(|_| digits(first.text).is_none())
        {
            part += value;
        } else if let (true, Ok(group), Some(_)) = (is_group, word.text.parse::<u16>(), digits(first.text)) {
            part = part * 1e3 + f64::from(group);
        } else if word.key == "and" && scale >= 1e2 {
            continue;
        } else {
            break;
        }
        length = index + 1;
    }
    Some((total + part, scale, length))
}

/// Returns every whole number that is not an amount of money. A range counts as its lower end, which is all that is
/// certain.
pub(super) fn read(words: &[Word<'_>]) -> Vec<Number> {
    let (mut numbers, mut start) = (Vec::new(), 0);
    while start < words.len() {
        let Some((mut value, scale, length)) = single(&words[start..]) else {
            start += 1;
            continue;
        };
        let mut end = start + length;
        let is_between = start > 0 && ["between", "entre"].contains(&&*words[start - 1].key);
        let upper_start = words.get(end).and_then(|next| match &*next.key {
            _ if next.gap == Gap::Hyphen => Some(end),
            "to" | "or" => Some(end + 1),
            "and" | "y" | "et" if is_between => Some(end + 1),
            _ => None,
        });
        if let Some(upper_start) = upper_start
            && let Some((upper, upper_scale, length)) = single(&words[upper_start..])
        {
            // "From 20 to 85" is a revision, and in "2 to 3 million" the multiplier is shared.
            if start > 0 && words[start - 1].key == "from" {
                value = upper;
            } else if scale == 1.0 && value * upper_scale <= upper {
                value *= upper_scale;
            }
            end = upper_start + length;
        }
        let is_amount = words[start..end].iter().any(|word| word.is_amount || word.is_tag);
        if !is_amount
            && !is_metres(words, start, end)
            && value < MAX_VALUE
            && (value - value.round()).abs() < 1e-3
        {
            numbers.push(Number { start, end, value: value.round() as u64 });
        }
        start = end;
    }
    numbers
}
