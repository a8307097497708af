//! Tells the places that were struck from those that a report names for another reason: a quake was felt there, aid
//! comes from there, or someone prays for it.

use super::numerals;
use super::places::Mention;
use super::vocabulary::Cue;
use super::words::{Gap, Word, after, before};
use crate::Extent;

/// The most words from a place back to the word that gives its role: "felt as far away as Jakarta and Bandung".
const REACH: usize = 10;
/// A town that is given as this near to an event is taken to be struck by it.
const NEAR_KM: f64 = 30.0;
const KM_PER_MILE: f64 = 1.609;

const FROM: &[&str] = &["from", "desde", "depuis", "mula", "galing"];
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
const TOWARDS: &[&str] = &["to", "hacia", "vers", "patungong", "papuntang"];
const BENEFICIARY: &[&str] = &["for", "para", "pour", "help", "helping", "benefit"];
const DISTANCE_FILLERS: &[&str] =
    &["of", "from", "de", "del", "al", "au", "a", "off", "away", "outside", "the", "en"];
const BEARINGS: &[&str] = &[
    "north",
    "south",
    "east",
    "west",
    "northeast",
    "northwest",
    "southeast",
    "southwest",
    "norte",
    "sur",
    "este",
    "oeste",
    "noreste",
    "noroeste",
    "sureste",
    "suroeste",
    "nord",
    "sud",
    "est",
    "ouest",
];

/// Why a place is named.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// As far as the words say, it is struck.
    Scene,
    /// Nothing ties it to the event, so it is the scene only if no other place is.
    Passing,
    /// It stands for the scene if nothing better is named, as the town that an epicentre is close to does.
    Nearby,
    /// It stands for the scene only of a toll or a need: a town far from it, one that people fled to, or one that is
    /// prayed for.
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
            Role::Nearby => is_best,
            Role::Reference => is_best && has_figures,
            Role::Bystander => false,
        }
    };
    let mut kept = Vec::from_iter(subjects.iter().zip(&roles).map(is_kept)).into_iter();
    subjects.retain(|_| kept.next().unwrap_or_default());
}

fn role(words: &[Word<'_>], place: &Mention<'_>, is_tied: bool) -> Role {
    if is_only_felt(words, place) || gives_aid(words, place) || is_collection_point(words, place) {
        Role::Bystander
    } else if let Some(km) = distance(words, place) {
        if km <= NEAR_KM { Role::Nearby } else { Role::Reference }
    } else if is_refuge(words, place) || is_prayed_for(words, place) || takes_precautions(words, place) {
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

/// "The quake was felt in Manila", "Manila also felt it". Harm that follows may be the place's own.
fn is_only_felt(words: &[Word<'_>], place: &Mention<'_>) -> bool {
    let strikes =
        |word: &Word<'_>| word.has(Cue::Event) && word.has(Cue::Locative) || word.key == "epicentro";
    let mut earlier = earlier(words, place).take_while(|word| !tells_of_harm(word) && !strikes(word));
    let is_felt = earlier.any(|word| word.has(Cue::Felt))
        || after(words, place.end - 1).take(2).any(|word| word.has(Cue::Felt))
            && !before(words, place.start).next().is_some_and(|word| word.has(Cue::Locative));
    let mut later = later(words, place).take_while(|word| !word.has(Cue::Negation));
    is_felt && !later.any(|word| tells_of_harm(word) || word.has(Cue::Want) || word.need().is_some())
}

/// "Relief goods from Cebu", "a convoy leaves Davao", "Davao sends doctors".
fn gives_aid(words: &[Word<'_>], place: &Mention<'_>) -> bool {
    let is_aid = |word: &Word<'_>| {
        word.has_any(&[Cue::Aid, Cue::Supply]) || word.need().is_some() && !word.has(Cue::Want)
    };
    let mut earlier =
        before(words, place.start).take(REACH).skip_while(|word| word.is_among(&["de", "sa", "the"]));
    let is_origin = earlier.next().is_some_and(|word| word.is_among(FROM) || word.is_among(LEAVES))
        && earlier
            .find(|word| {
                is_aid(word)
                    || tells_of_harm(word)
                    || word.hazard().is_some()
                    || word.has_any(&[Cue::People, Cue::Household])
            })
            .is_some_and(is_aid);
    let is_subject = |word: &&Word<'_>| {
        word.has_any(&[Cue::Locality, Cue::Aid, Cue::Filler]) || word.is_among(&["to", "will"])
    };
    let verb = after(words, place.end - 1).take(4).find(|word| word.has(Cue::Giving) || !is_subject(word));
    let is_governed = before(words, place.start).next().is_some_and(|word| word.has(Cue::Locative));
    is_origin || !is_governed && verb.is_some_and(|word| word.has(Cue::Giving))
}

/// "Drop off donations at the gym in Pasay", but not "donation drive for Tacloban".
fn is_collection_point(words: &[Word<'_>], place: &Mention<'_>) -> bool {
    let is_at = before(words, place.start)
        .next()
        .is_none_or(|word| !word.is_among(BENEFICIARY) && !word.is_among(TOWARDS));
    let is_victims = |word: &Word<'_>| tells_of_harm(word) || word.hazard().is_some();
    let is_described = after(words, place.end - 1).next().is_some_and(is_victims);
    let mut earlier = earlier(words, place).take_while(|word| !is_victims(word));
    is_at && !is_described && earlier.any(|word| word.has(Cue::Collection))
        || after(words, place.end - 1).next().is_some_and(|word| word.has(Cue::Collection))
}

/// The kilometres in "80 km south of Liberia".
fn distance(words: &[Word<'_>], place: &Mention<'_>) -> Option<f64> {
    let is_bearing = |word: &Word<'_>| {
        word.is_among(BEARINGS)
            || word.key.len() <= 3 && word.key.chars().all(|letter| "nsewo".contains(letter))
    };
    let mut earlier =
        earlier(words, place).skip_while(|word| word.is_among(DISTANCE_FILLERS) || is_bearing(word));
    before(words, place.start).next().filter(|word| word.is_among(DISTANCE_FILLERS) || is_bearing(word))?;
    let measure = earlier.next()?;
    let (figure, unit) = measure.text.split_at(measure.text.find(char::is_alphabetic)?);
    let factor = match &*crate::gazetteer::fold(unit) {
        "km" | "kms" | "kilometers" | "kilometres" | "kilometros" => 1.0,
        "mi" | "mile" | "miles" | "millas" => KM_PER_MILE,
        _ => return None,
    };
    let figure = if figure.is_empty() { earlier.next()?.text } else { figure };
    Some(numerals::digits(figure)?.0 * factor)
}

/// "The injured were flown to Cebu".
fn is_refuge(words: &[Word<'_>], place: &Mention<'_>) -> bool {
    let mut earlier = before(words, place.start).take(REACH / 2);
    earlier.next().is_some_and(|word| word.is_among(TOWARDS)) && earlier.any(|word| word.has(Cue::Transfer))
}

/// "Pray for Cebu and Bohol".
fn is_prayed_for(words: &[Word<'_>], place: &Mention<'_>) -> bool {
    let states = |word: &Word<'_>| {
        !word.is_tag && word.has(Cue::Event) || tells_of_harm(word) && !word.has(Cue::People)
    };
    let mut earlier = earlier(words, place).take_while(|word| !states(word));
    earlier.any(|word| word.has(Cue::Sympathy) && !word.is_tag)
}
