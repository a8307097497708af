//! Tells the people in need from the population that they are part of: "4,000 of the town's 450,000 residents".

use super::counted::{is_noun, is_particle, toll_kind};
use super::numbers::{Amount, Quantity};
use super::vocabulary::Cue;
use super::words::{Word, after, before};

/// The most words between a part and its whole: "people were evacuated out of a total population of".
const REACH: usize = 10;

const PARTITIVES: &[&str] =
    &["of", "out", "among", "de", "des", "del", "dos", "das", "sur", "parmi", "entre", "sa", "ng", "mula"];
const DEFINITE: &[&str] = &["the", "those", "these", "los", "las", "les", "des", "dos", "das"];
/// The other words that may lead from a partitive to its whole.
const DETERMINERS: &[&str] = &[
    "a", "an", "its", "their", "our", "un", "una", "une", "la", "sus", "ses", "quelque", "kabuuang", "every",
    "cada", "bawat",
];
const SETTLEMENTS: &[&str] = &[
    "municipality",
    "community",
    "capital",
    "metropolis",
    "country",
    "nation",
    "pueblo",
    "municipio",
    "localidad",
    "poblado",
    "comunidad",
    "aldea",
    "isla",
    "departamento",
    "ville",
    "commune",
    "localite",
    "bourg",
    "ile",
    "cidade",
    "bayan",
    "bayang",
    "lungsod",
];
/// Nouns for all who live in a place.
const INHABITANTS: &[&str] =
    &["residents", "inhabitants", "habitantes", "habitants", "residente", "residentes"];
const ENTIRE: &[&str] = &["entire", "whole", "todo", "toda", "tout", "toute", "buong"];

fn is_settlement(word: &Word<'_>) -> bool {
    word.has(Cue::Locality) && !is_noun(word) || word.is_among(SETTLEMENTS)
}

fn is_partitive(word: &Word<'_>) -> bool {
    word.is_among(PARTITIVES) && !word.has(Cue::Filler)
}

/// Whether the words before a number make it the size of a place: "a town of 450,000", "population 450,000".
pub(super) fn is_population(words: &[Word<'_>], number: Quantity) -> bool {
    let mut earlier = words[..number.start].iter().rev().take(REACH).skip_while(|word| word.has(Cue::Filler));
    let is_joined = words[number.start].is_joined();
    after(words, number.end - 1).next().is_some_and(|next| next.key == "population")
        || earlier.next().is_some_and(|previous| {
            previous.has(Cue::Population)
                || is_joined
                    && previous.is_among(&["of", "de", "d", "may"])
                    && earlier.find(|word| !word.has(Cue::Filler)).is_some_and(is_settlement)
        })
}

/// Whether a number is of a place's inhabitants, with no sign that they all need help.
pub(super) fn counts_inhabitants(words: &[Word<'_>], number: Quantity) -> bool {
    let is_for_them =
        |word: &Word<'_>| word.has_any(&[Cue::Speaker, Cue::Want]) || word.is_among(&["somos", "for"]);
    let mut later = after(words, number.end - 1).take(REACH).filter(|word| !is_particle(word));
    let (noun, verb) = (later.next(), later.next());
    (noun.is_some_and(|it| it.is_among(INHABITANTS))
        || verb.is_some_and(|it| it.is_among(&["live", "viven", "vivent"])))
        && !before(words, number.start).take(REACH).any(is_for_them)
}

/// Whether a whole population is said to be in need: "a village of 300 has no water", "the entire town of 2,800 fled".
pub(super) fn is_all_in_need(words: &[Word<'_>], population: Quantity) -> bool {
    let later = || after(words, population.end - 1).take(REACH).skip_while(|word| is_noun(word));
    let is_passive = later().next().is_some_and(|word| word.has(Cue::Filler));
    let is_entire = before(words, population.start).take(REACH).any(|word| word.is_among(ENTIRE));
    later().find(|word| !word.has(Cue::Filler)).is_some_and(|word| {
        word.has(Cue::Want) || word.has(Cue::Distress) && (is_entire || is_passive && !word.has(Cue::Loose))
    })
}

/// Whether `part` is some of `whole`.
pub(super) fn is_part_of(words: &[Word<'_>], part: Quantity, whole: Quantity) -> bool {
    let between = &words[part.end..whole.start];
    let fits = match (part.amount, whole.amount) {
        (Amount::Count(part), Amount::Count(whole)) => part < whole,
        (_, amount) => matches!(amount, Amount::Count(_)),
    };
    if !fits || between.len() > REACH || !words[part.end..=whole.start].iter().all(Word::is_joined) {
        return false;
    }
    if is_ratio(words, part, whole) {
        return true;
    }
    let opening = between.iter().take_while(|word| {
        !is_partitive(word) && (is_noun(word) || word.has(Cue::Filler) || toll_kind(word).is_some())
    });
    let (opening, rest) = between.split_at(opening.count());
    if is_population(words, whole) && opening.iter().any(is_noun) {
        return !rest.iter().any(|word| word.has(Cue::Conjunction) || toll_kind(word).is_some());
    }
    // Only English puts the owner before the number, and "7 de noviembre 500 personas" has a date there.
    let may_have_owner = rest.iter().any(|word| word.is_among(&["of", "among"]));
    let leads_on = |word: &Word<'_>| {
        is_particle(word)
            || word.has(Cue::Population)
            || [PARTITIVES, DEFINITE, DETERMINERS].iter().any(|list| word.is_among(list))
            || may_have_owner
                && (word.is_possessive || is_settlement(word) || word.is_capital() && word.cues.is_empty())
    };
    rest.first().is_some_and(is_partitive) && rest.iter().all(leads_on)
}

/// Whether two numbers are a ratio: "one in three", "9 out of 10", "3 de cada 10".
pub(super) fn is_ratio(words: &[Word<'_>], part: Quantity, whole: Quantity) -> bool {
    let between = &words[part.end..whole.start];
    let is_small = matches!(whole.amount, Amount::Count(..=10));
    let is_ratio_word = |word: &Word<'_>| word.is_among(&["in", "out", "of", "sur"]) || is_noun(word);
    between.last().is_some_and(|last| {
        last.is_among(&["every", "cada", "bawat"])
            || is_small && !is_noun(last) && between.iter().all(is_ratio_word)
    })
}

/// The share that two numbers make of a third: "one in ten of the city's 94,000 residents".
pub(super) fn ratio_of(words: &[Word<'_>], [part, size, whole]: [Quantity; 3]) -> Option<Quantity> {
    let (Amount::Count(some), Amount::Count(all)) = (part.amount, size.amount) else { return None };
    let between = &words[part.end..size.start];
    let is_worded = is_ratio(words, part, size)
        || all <= 100 && between.last().is_some_and(|word| word.is_among(&["in", "sur"]));
    let share =
        Quantity { start: part.start, end: size.end, amount: Amount::Share(some as f64 / all as f64) };
    let is_joined = between.len() <= REACH && words[part.end..=size.start].iter().all(Word::is_joined);
    (some < all && is_worded && is_joined && is_part_of(words, share, whole)).then_some(share)
}

/// Whether the whole has a kind of its own, as in "3 of the 50 injured have died".
pub(super) fn has_own_kind(words: &[Word<'_>], part: Quantity, whole: Quantity) -> bool {
    let mut later = after(words, whole.end - 1);
    later.next().and_then(toll_kind).is_some()
        && words[part.end..whole.start].last().is_some_and(|word| word.is_among(DEFINITE))
        && (part.amount == Amount::Vague || later.next().is_some_and(|word| !word.has(Cue::Locative)))
}

/// The last word of the people that a share is of, in "40% of the population" or "half of Guiuan".
pub(super) fn subject_of_share(words: &[Word<'_>], share: Quantity) -> Option<usize> {
    let is_determiner =
        |word: &Word<'_>| [PARTITIVES, DEFINITE, DETERMINERS].iter().any(|list| word.is_among(list));
    let mut later = after(words, share.end - 1).zip(share.end..).take(REACH);
    let (word, index) = later.find(|(word, _)| !is_determiner(word) && !word.is_possessive)?;
    let is_people = is_noun(word) || is_settlement(word) || word.has(Cue::Population) || word.key == "them";
    (is_people || word.is_capital() && word.cues.is_empty()).then_some(index)
}
