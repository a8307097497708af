//! Drops the places that a report names without saying that they are struck: in passing, in a prayer, as where
//! donations are collected or where classes are suspended.

use super::numerals;
use super::places::Mention;
use super::vocabulary::Cue;
use super::words::{Gap, Word, after, before};
use crate::Extent;

/// The most words from a place back to the word that gives its role: "drop off water and rice at the gym in Pasay".
const REACH: usize = 10;

const LEAVES: &[&str] = &[
    "leave",
    "leaves",
    "left",
    "leaving",
    "depart",
    "departs",
    "departed",
    "departing",
    "sale",
    "salen",
    "salio",
    "salieron",
    "parte",
    "partio",
    "quitte",
    "quittent",
    "part",
    "parti",
    "partis",
    "umalis",
];
/// Words before the place that donations are meant for.
const BENEFICIARY: &[&str] = &["for", "to", "para", "pour", "help", "helping", "benefit"];

/// Why a place is named.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// As far as the words say, it is struck.
    Scene,
    /// Nothing ties it to the event, so it is the scene only if no other place is.
    Passing,
    /// It is the scene only of a toll or a need that has no better place.
    Reference,
    /// It is not struck.
    Bystander,
}

/// Drops the places that are not struck. `has_figures` says whether the report states a toll or a need.
pub(super) fn remove(words: &[Word<'_>], subjects: &mut Vec<Mention<'_>>, has_figures: bool) {
    let ties = ties(words, subjects);
    let roles =
        Vec::from_iter(subjects.iter().zip(ties).map(|(subject, is_tied)| role(words, subject, is_tied)));
    let scenes = || subjects.iter().zip(&roles).filter(|(_, role)| **role == Role::Scene).map(|(it, _)| it);
    let is_kept = |(subject, role): (&Mention<'_>, &Role)| {
        let is_best = !scenes()
            .any(|scene| scene.entry.extent < Extent::Country && !scene.entry.contains(subject.entry));
        match role {
            Role::Scene => true,
            Role::Passing => scenes().all(|scene| scene.entry.extent == Extent::Country),
            Role::Reference => is_best && has_figures,
            Role::Bystander => false,
        }
    };
    let mut kept = Vec::from_iter(subjects.iter().zip(&roles).map(is_kept)).into_iter();
    subjects.retain(|_| kept.next().unwrap_or_default());
}

fn role(words: &[Word<'_>], place: &Mention<'_>, is_tied: bool) -> Role {
    if is_left_by_aid(words, place) || is_collection_point(words, place) {
        Role::Bystander
    } else if is_prayed_for(words, place) || takes_precautions(words, place) {
        Role::Reference
    } else if is_tied {
        Role::Scene
    } else {
        Role::Passing
    }
}

/// Whether the wording ties each place to the event, by itself or as an item of a list: "in Cebu and Bohol",
/// "Cebu, Bohol flooded".
fn ties(words: &[Word<'_>], places: &[Mention<'_>]) -> Vec<bool> {
    let is_event =
        |word: &Word<'_>| word.hazard().is_some() || word.has(Cue::Event) && word.has(Cue::Locative);
    let is_news = |word: &Word<'_>| {
        tells_of_harm(word)
            || word.has(Cue::Want)
            || word.need().is_some()
            || numerals::digits(word.text).is_some()
    };
    let is_tied = |place: &Mention<'_>| {
        let is_label = words.get(place.end).is_some_and(|next| !next.is_joined());
        let mut clause =
            later(words, place).enumerate().take_while(|(step, word)| *step == 0 || word.is_joined());
        before(words, place.start)
            .take(2)
            .any(|word| word.has(Cue::Locative) || is_event(word) || tells_of_harm(word))
            || clause.any(|(step, word)| is_news(word) || step < 2 && is_event(word) && !is_label)
    };
    let is_list = |one: &Mention<'_>, next: &Mention<'_>| match words.get(one.end..next.start) {
        Some([]) => words[next.start].gap != Gap::Stop && !words[next.start].is_tag,
        Some([word]) => word.is_among(&["and", "or", "y", "e", "et", "at"]),
        _ => false,
    };
    let lists = places.chunk_by(is_list);
    lists.flat_map(|list| std::iter::repeat_n(list.iter().any(is_tied), list.len())).collect()
}

/// "Classes are suspended in Cavite", as they are wherever a storm may pass.
fn takes_precautions(words: &[Word<'_>], place: &Mention<'_>) -> bool {
    let earlier =
        words[..=place.start].windows(2).rev().take_while(|pair| pair[1].gap != Gap::Stop).take(2 * REACH);
    let around = earlier.map(|pair| &pair[0]).chain(later(words, place));
    around.clone().any(|word| word.is_among(&["classes", "clases", "pasok"]))
        && !around.clone().any(|word| tells_of_harm(word) && !word.has(Cue::Loose))
}

/// The words before a place in its sentence, nearest first.
fn earlier<'w, 'a>(
    words: &'w [Word<'a>],
    place: &Mention<'_>,
) -> impl Iterator<Item = &'w Word<'a>> + use<'w, 'a> {
    words[..=place.start]
        .windows(2)
        .rev()
        .take_while(|pair| pair[1].gap != Gap::Stop)
        .map(|pair| &pair[0])
        .take(REACH)
}

/// The words after a place in its sentence.
fn later<'w, 'a>(
    words: &'w [Word<'a>],
    place: &Mention<'_>,
) -> impl Iterator<Item = &'w Word<'a>> + Clone + use<'w, 'a> {
    words[place.end..].iter().take_while(|word| word.gap != Gap::Stop).take(REACH)
}

fn tells_of_harm(word: &Word<'_>) -> bool {
    !word.is_tag && word.has_any(&[Cue::Death, Cue::Injury, Cue::Distress, Cue::Harm, Cue::Damage])
}

/// "A convoy leaves Davao".
fn is_left_by_aid(words: &[Word<'_>], place: &Mention<'_>) -> bool {
    let is_aid = |word: &Word<'_>| word.has_any(&[Cue::Aid, Cue::Supply]);
    let is_subject = |word: &&Word<'_>| {
        is_aid(word) || word.hazard().is_some() || word.has_any(&[Cue::People, Cue::Household])
    };
    let mut earlier =
        before(words, place.start).take(REACH).skip_while(|word| word.is_among(&["de", "sa", "from"]));
    earlier.next().is_some_and(|word| word.is_among(LEAVES)) && earlier.find(is_subject).is_some_and(is_aid)
}

/// "Drop off donations at the gym in Pasay", but not "donation drive for Tacloban".
fn is_collection_point(words: &[Word<'_>], place: &Mention<'_>) -> bool {
    let is_at = before(words, place.start).next().is_none_or(|word| !word.is_among(BENEFICIARY));
    let is_victims = |word: &Word<'_>| tells_of_harm(word) || word.hazard().is_some();
    let is_described = after(words, place.end - 1).next().is_some_and(is_victims);
    let mut earlier = earlier(words, place).take_while(|word| !is_victims(word));
    is_at && !is_described && earlier.any(|word| word.has(Cue::Collection))
        || after(words, place.end - 1).next().is_some_and(|word| word.has(Cue::Collection))
}

/// "Pray for Cebu and Bohol".
fn is_prayed_for(words: &[Word<'_>], place: &Mention<'_>) -> bool {
    let states = |word: &Word<'_>| {
        !word.is_tag && word.has(Cue::Event) || tells_of_harm(word) && !word.has(Cue::People)
    };
    let mut earlier = earlier(words, place).take_while(|word| !states(word));
    earlier.any(|word| word.has(Cue::Sympathy) && !word.is_tag)
}
