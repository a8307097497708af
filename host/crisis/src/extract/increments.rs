//! Tells a number that adds to an earlier count, as in "500 more homeless", from one that gives the total.

use super::counted::{is_noun, toll_kind};
use super::numbers::Quantity;
use super::vocabulary::Cue;
use super::words::{Word, after, before};

/// The most words from a number to the word that marks it: "bringing the total for the town so far to".
const REACH: usize = 9;

const OTHER_BEFORE: &[&str] = &["another", "further", "otros", "otras", "outros", "outras"];
const MORE_BEFORE: &[&str] = &["additional", "extra", "dagdag", "karagdagang", "panibagong", "nadagdagan"];
/// These mark a number only directly after it, and in lower case: not "500 New Orleans residents".
const NEW: &[&str] = &["new", "newly", "nuevos", "nuevas", "nouveaux", "nouvelles", "additional", "further"];
const RISES: &[&str] =
    &["rise", "rose", "climb", "jump", "grow", "grew", "increase", "aument", "sub", "crec", "augment"];
const TOTALS: &[&str] = &[
    "total",
    "totals",
    "totalling",
    "totaling",
    "overall",
    "altogether",
    "bringing",
    "suman",
    "sumando",
    "elevando",
    "portant",
    "porte",
    "soit",
    "kabuuan",
    "kabuuang",
    "umabot",
];

/// Words that may lead from one of `TOTALS` to its number, besides fillers and names.
const LEADING: &[&str] = &[
    "the", "for", "in", "so", "far", "number", "count", "de", "en", "el", "la", "cifra", "numero", "le",
    "leur", "nombre", "bilan", "est", "ng", "bilang",
];

/// How a number is marked as one of further people.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Marker {
    /// "Another 50", which may only set them apart from those just named: "5 died and another 50 were hurt".
    Other,
    /// "50 more".
    More,
}

pub(super) fn marker(words: &[Word<'_>], number: Quantity) -> Option<Marker> {
    for word in before(words, number.start).take(REACH) {
        if word.is_among(OTHER_BEFORE) {
            return Some(Marker::Other);
        } else if word.is_among(MORE_BEFORE) {
            return Some(Marker::More);
        } else if !word.has(Cue::Filler) && word.key != "ng" {
            break;
        }
    }
    let earlier = before(words, number.start).take(REACH).skip_while(|word| word.has(Cue::Filler));
    if is_size_of_rise(words, number) || earlier.take(2).map(|word| &*word.key).eq(["suman", "se"]) {
        return Some(Marker::More);
    }
    for (word, index) in after(words, number.end - 1).zip(number.end..).take(REACH) {
        let is_followed_by = |keys, reach| after(words, index).take(reach).any(|it| it.is_among(keys));
        let is_more = match &*word.key {
            "autres" | "autre" => return Some(Marker::Other),
            "supplementaire" | "supplementaires" | "adicional" | "adicionales" => true,
            "more" => !is_followed_by(&["than", "seriously"], 1),
            "mas" => !is_followed_by(&["de", "que", "tarde", "vulnerables", "pobres", "graves"], 1),
            "plus" => words[index - 1].key == "de" && !is_followed_by(&["de", "d", "que"], 1),
            // Tagalog's "pa" also means "still" and "so far".
            "pa" | "pang" => !is_followed_by(
                &["rin", "ring", "din", "lang", "lamang", "nasa", "nananatili", "nawawala"],
                2,
            ),
            _ => index == number.end && word.is_among(NEW) && !word.is_capital(),
        };
        if is_more {
            return Some(Marker::More);
        }
        if !is_noun(word) && toll_kind(word).is_none() && !word.is_among(&["de", "na"]) {
            break;
        }
    }
    None
}

/// "Rose by 500" and "a augmenté de 500", but not "rose by 500 to 4,500".
fn is_size_of_rise(words: &[Word<'_>], number: Quantity) -> bool {
    let mut earlier = before(words, number.start).take(REACH).skip_while(|word| word.has(Cue::Filler));
    let is_rise = |word: &Word<'_>| word.has(Cue::Change) && RISES.iter().any(|it| word.key.starts_with(it));
    earlier.next().is_some_and(|word| word.is_among(&["by", "en", "de"]))
        && earlier.next().is_some_and(is_rise)
        && !words[number.start..number.end].iter().any(|word| word.is_among(&["to", "a"]))
}

/// Whether the number is said to be a total: "bringing the total to 5,000", "7 000 au total", "5,000 in all".
pub(super) fn is_total(words: &[Word<'_>], number: Quantity) -> bool {
    let is_marker = |word: &Word<'_>| word.is_among(TOTALS);
    let leads_on = |word: &Word<'_>| {
        word.has_any(&[Cue::Filler, Cue::Link, Cue::Change, Cue::Locality])
            || word.is_among(LEADING)
            || word.is_capital()
    };
    let mut earlier = words[..number.start].iter().rev().take(REACH);
    let is_introduced = earlier.find(|word| is_marker(word) || !leads_on(word)).is_some_and(is_marker);
    let later = after(words, number.end - 1).take(REACH).skip_while(|word| is_noun(word));
    let closes = |word: &Word<'_>| is_marker(word) || word.is_among(&["all", "tout", "lahat"]);
    let counts_something_else = after(words, number.end - 1).next().is_some_and(|word| {
        word.cues.is_empty() && !closes(word) && !word.is_among(&["so", "today", "hasta", "depuis"])
    });
    !counts_something_else && (is_introduced || later.take(2).any(closes))
}

/// Whether the number is the count that the one before it adds to: "700 more on top of the 4,000", "se suman 350 a
/// los 2.000".
pub(super) fn is_base(words: &[Word<'_>], number: Quantity) -> bool {
    let is_article = |word: &&Word<'_>| word.has(Cue::Filler) || word.is_among(&["the", "los", "las"]);
    let earlier = before(words, number.start).take(REACH).skip_while(is_article);
    match &Vec::from_iter(earlier.map(|word| &*word.key))[..] {
        ["of", "top", ..]
        | ["to", "addition" | "adding", ..]
        | ["de", "ademas", ..]
        | ["des", "plus", "en", ..] => true,
        ["a" | "aux", rest @ ..] => {
            rest.contains(&"ajoutent") || rest.windows(2).any(|two| two == ["suman", "se"])
        }
        _ => false,
    }
}
