//! Tells the place that is struck from one that a report names for another reason: where it was filed or said, where
//! aid comes from, where people were taken, or where a quake was merely felt.

use super::super::vocabulary::Cue;
use super::super::words::{Gap, Word, after, before};
use super::dateline::{self, Dateline};
use super::elsewhere::has_unknown_place;
use super::lexicon::{
    AID, AND, ARTICLE, AT, AUDIENCE, AUXILIARY, DIVISION, ELSEWHERE, FELT, FROM, GIVES, KILOMETRES, MILES,
    MOVED, NEAR, PLEA, SAYS, SPOKESPERSON, TO, TOWN, WITHIN, has_case, is_figure, is_harm, tells_of_harm,
};
use super::mention::Mention;
use super::source::{self, Source};
use crate::Extent;
use crate::gazetteer::{Entry, fold};

/// How many words on either side of a place are read for its role.
const REACH: usize = 6;
/// The weight of a city of 500,000 people.
const HUB: i32 = 57;
/// An event that is placed farther than this from a town is not at that town.
const AT_TOWN_KM: f64 = 30.0;
const KM_PER_MILE: f64 = 1.609;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Subject,
    /// It stands in for the place that is struck, unless the report names that too.
    Fallback,
    Aside,
}

/// Those of `subjects` that may be struck. `words` are slices of `text`.
pub(in super::super) fn without_asides<'g>(
    text: &str,
    words: &[Word<'_>],
    subjects: &[Mention<'g>],
) -> Vec<Mention<'g>> {
    let has_harm = words.iter().any(is_harm);
    let sources = Vec::from_iter(subjects.iter().map(|it| source_at(words, it)));
    let mut roles: Vec<Role> = Vec::new();
    let mut listed = Role::Subject;
    for (index, subject) in subjects.iter().enumerate() {
        let is_listed =
            subjects[..index].last().is_some_and(|previous| continues_list(words, previous, subject));
        let own = role_in_sentence(words, subject, has_harm);
        listed = if is_listed && own == Role::Subject { listed } else { own };
        let next = subjects.get(index + 1);
        roles.push(match (dateline::at(text, words, subject), sources[index]) {
            (Some(Dateline::Certain), _) => Role::Aside,
            _ if heads_news_of_another(words, subjects, &sources, index) => Role::Aside,
            (Some(Dateline::Possible), _) | (None, Some(Source::Wide)) => {
                role_of_source(words, subject, next)
            }
            (None, _) => listed,
        });
    }
    // A source speaks of the place that the report names apart from it.
    if sources.iter().any(Option::is_some) {
        let has_scene = subjects.iter().zip(&roles).zip(&sources).any(|((subject, role), source)| {
            *role == Role::Subject
                && source.is_none()
                && subject.entry.extent < Extent::Country
                && is_put(words, subject)
        }) || has_unknown_place(words, 0..words.len(), subjects);
        for (index, subject) in subjects.iter().enumerate() {
            let follows_source = index > 0
                && sources[index - 1].is_some()
                && roles[index - 1] == Role::Aside
                && subject.start > subjects[index - 1].end
                && continues_list(words, &subjects[index - 1], subject);
            if follows_source || has_scene && sources[index].is_some() && !adds_own_news(words, subject) {
                roles[index] = Role::Aside;
            }
        }
    }
    let with_roles = || subjects.iter().zip(&roles);
    let is_replaced = |fallback: &Mention<'_>| {
        with_roles().any(|(other, role)| {
            *role == Role::Subject
                && other.entry.extent < Extent::Country
                && !other.entry.contains(fallback.entry)
        })
    };
    let kept = with_roles().filter(|(subject, role)| match role {
        Role::Subject => true,
        Role::Fallback => !is_replaced(subject),
        Role::Aside => false,
    });
    kept.map(|(subject, _)| Mention { is_harmed: is_harmed(words, subject), ..*subject }).collect()
}

fn source_at(words: &[Word<'_>], subject: &Mention<'_>) -> Option<Source> {
    is_speaking(words, subject)
        .then_some(Source::Wide)
        .or_else(|| source::at(words, subject.start, subject.end, has_case(words)))
}

/// Whether the wording puts something at the place: "in Lima", "Lima flood" or "Lima: 20 dead".
fn is_put(words: &[Word<'_>], subject: &Mention<'_>) -> bool {
    lead(words, subject).next().is_some_and(|word| AT.has(word) || tells_of_harm(word))
        || words
            .get(subject.end)
            .is_some_and(|word| word.gap < Gap::Stop && !word.is_tag && tells_of_harm(word))
}

/// Whether a source opens a sentence with a figure of its own, after another place has had one: "300 homeless in
/// Ica. Police in Pisco said 200 were evacuated."
fn adds_own_news(words: &[Word<'_>], subject: &Mention<'_>) -> bool {
    let opening = words[..=subject.start].iter().rposition(|word| word.gap == Gap::Stop).unwrap_or(0);
    let mut later = words[subject.end..].iter().take_while(|word| word.gap != Gap::Stop);
    words[..opening].iter().any(is_figure)
        && !words[opening..subject.start].iter().any(tells_of_harm)
        && later.any(is_figure)
}

/// Whether a harm or a need is put at the place, or is said of it directly after its name.
fn is_harmed(words: &[Word<'_>], subject: &Mention<'_>) -> bool {
    let is_firm = |word: &Word<'_>| {
        is_harm(word) && !word.has(Cue::Loose) || word.cues.iter().any(|cue| matches!(cue, Cue::Need(_)))
    };
    let pairs = words[..=subject.start].windows(2).rev().take(2 * REACH);
    let mut earlier = pairs.take_while(|pair| pair[1].gap < Gap::Stop).map(|pair| &pair[0]);
    let is_put = before(words, subject.start).next().is_some_and(|word| word.has(Cue::Locative));
    let later = words[subject.end..].iter().take(if is_put { 2 * REACH } else { REACH });
    let mut nearest = before(words, subject.start);
    // "Damage to Lima" is in Lima, and those who are "displaced to Lima" are not.
    let is_goal = nearest.next().is_some_and(|word| TO.has(word))
        && !nearest.next().is_some_and(|word| word.has(Cue::Damage));
    is_put && !is_goal && earlier.any(is_firm)
        || (is_put || !words[subject.start].is_tag)
            && later.take_while(|word| word.gap < Gap::Stop).any(is_firm)
}

/// Whether the wording says that something is at the place, or at the list that it is in.
pub(in super::super) fn is_located(words: &[Word<'_>], subject: &Mention<'_>) -> bool {
    let is_item = |word: &&Word<'_>| AND.has(word) && word.key != "at";
    let mut earlier = lead(words, subject).peekable();
    if earlier.next_if(is_item).is_some() {
        while earlier.next_if(|word| word.is_capital() && word.cues.is_empty()).is_some() {}
    }
    earlier
        .next()
        .is_some_and(|word| AT.has(word) || is_harm(word) || word.is_among(&["entre", "between", "over"]))
}

/// Whether the report says in so many words that harm is at this place, and does not name it in passing.
pub(in super::super) fn is_scene(words: &[Word<'_>], subject: &Mention<'_>) -> bool {
    let mut earlier = lead(words, subject);
    let preposition = earlier.next();
    let is_at = preposition.is_some_and(|word| AT.has(word) || word.has(Cue::People));
    let later =
        words[subject.end..].iter().take(REACH).take_while(|word| word.gap < Gap::Stop && !SAYS.has(word));
    // With no preposition, the harm must follow at once: "Loon: 12 dead" or "Loon needs water".
    let is_told_after = later.take(if is_at { REACH } else { 2 }).any(tells_of_harm);
    !words[subject.start].is_tag
        && role_in_sentence(words, subject, false) != Role::Aside
        && !is_destination(words, subject)
        && source_at(words, subject).is_none()
        && (is_at && (preposition.is_some_and(tells_of_harm) || earlier.any(tells_of_harm))
            || is_told_after && (is_at || preposition.is_none_or(|word| AND.has(word))))
}

/// The words before a place in its clause, nearest first, after any "the town of".
fn lead<'w, 'a>(words: &'w [Word<'a>], subject: &Mention<'_>) -> impl Iterator<Item = &'w Word<'a>> {
    let is_of = before(words, subject.start).next().is_some_and(|word| WITHIN.has(word) && !AT.has(word));
    let is_label = |word: &&Word<'_>| {
        [&ARTICLE, &TOWN, &DIVISION].iter().any(|list| list.has(word))
            || word.has(Cue::Locative)
                && (word.key.ends_with("ern") || ["central", "downtown"].contains(&&*word.key))
    };
    before(words, subject.start).take(REACH + 4).skip(usize::from(is_of)).skip_while(is_label).take(REACH)
}

fn continues_list(words: &[Word<'_>], previous: &Mention<'_>, subject: &Mention<'_>) -> bool {
    let is_in_list = words[subject.start].gap <= Gap::Comma
        && match &words[previous.end..subject.start] {
            [] => true,
            [word] => AND.has(word),
            _ => false,
        };
    is_in_list && !after(words, subject.end - 1).take(2).any(is_harm)
}

/// The role of the place where a story was filed or an official spoke. A small town is likely to speak of itself,
/// unless it goes on to name another place.
fn role_of_source(words: &[Word<'_>], subject: &Mention<'_>, next: Option<&Mention<'_>>) -> Role {
    let entry = subject.entry;
    let speaks_of_another = next.is_some_and(|next| {
        let mut between =
            words[subject.end..=next.start].iter().skip(1).skip_while(|word| word.gap == Gap::Pause);
        !next.entry.contains(entry) && between.all(|word| word.gap <= Gap::Colon)
    });
    if is_hub(entry) || entry.extent == Extent::Country || speaks_of_another {
        Role::Aside
    } else {
        Role::Subject
    }
}

/// Whether a town only heads news of another place, as in "Lima: quake kills 20 in Ica" or "LIMA: quake kills 20 in
/// the hills". A field report has such a heading too, so an unknown place counts only after a large city or capitals.
fn heads_news_of_another(
    words: &[Word<'_>],
    subjects: &[Mention<'_>],
    sources: &[Option<Source>],
    index: usize,
) -> bool {
    let subject = &subjects[index];
    let (first, entry) = (&words[subject.start], subject.entry);
    let is_heading = entry.extent == Extent::Town
        && first.gap == Gap::Stop
        && words.get(subject.end).is_some_and(|word| [Gap::Colon, Gap::Pause].contains(&word.gap));
    if !is_heading {
        return false;
    }
    let is_capitals = has_case(words) && !first.text.contains(char::is_lowercase);
    // A story runs to the end of its sentence, or further if a newsroom filed it,
    // but in "Lima: 20 dead, 5 hurt in Ica" the dead are Lima's.
    let is_story = is_capitals && !is_figure(&words[subject.end]);
    let goes_on = |pair: &&[Word<'_>]| match pair[1].gap {
        Gap::Stop => is_story && is_hub(entry),
        _ => {
            is_story
                || pair[1].is_joined() && !(AND.has(&pair[0]) && (is_figure(&pair[1]) || AT.has(&pair[1])))
        }
    };
    let end = subject.end + 1 + words[subject.end..].windows(2).take_while(goes_on).count();
    let mut later = subjects.iter().zip(sources).skip(index + 1).take_while(|(next, _)| next.start < end);
    later.any(|(next, source)| {
        source.is_none()
            && (lead(words, next).next().is_some_and(|word| AT.has(word))
                || words[next.start - 1].key == "on")
            && role_in_sentence(words, next, true) == Role::Subject
            && (!next.entry.contains(entry) || is_capitals && is_hub(entry))
    }) || (is_capitals || is_hub(entry)) && has_unknown_place(words, subject.end..end, subjects)
}

/// Whether it has newsrooms and offices that speak of other places.
fn is_hub(entry: &Entry) -> bool {
    entry.is_capital || entry.extent == Extent::Town && entry.weight >= HUB
}

/// Whether it is where something was said: "officials in Lima said", "told reporters in Lima" or "Lima says".
fn is_speaking(words: &[Word<'_>], subject: &Mention<'_>) -> bool {
    let mut earlier = lead(words, subject).skip_while(|word| word.key == "capital" || ARTICLE.has(word));
    let preposition = earlier.next();
    let is_in = preposition.is_some_and(|word| WITHIN.has(word) || word.key == "a");
    let earlier = Vec::from_iter(earlier.take(4));
    let mut later = after(words, subject.end - 1).take(3).filter(|word| !AUXILIARY.has(word));
    let next = later.next();
    let says = next.is_some_and(|word| SAYS.has(word));
    let is_cited =
        || earlier.iter().any(|word| SAYS.has(word) || ["according", "segun", "ayon"].contains(&&*word.key));
    match earlier.first() {
        Some(word) if is_in && (AUDIENCE.has(word) || ["said", "dijo", "declare"].contains(&&*word.key)) => {
            true
        }
        Some(word) if is_in && SPOKESPERSON.has(word) => says || is_cited(),
        _ => {
            let is_office = next.is_some_and(|word| SPOKESPERSON.has(word))
                && later.next().is_some_and(|it| SAYS.has(it));
            next.is_some_and(|word| word.key == "based")
                || subject.entry.is_capital && preposition.is_none() && (says || is_office)
        }
    }
}

/// Whether people were taken there, as in "flown to a hospital in Lima".
fn is_destination(words: &[Word<'_>], subject: &Mention<'_>) -> bool {
    let earlier = Vec::from_iter(before(words, subject.start).take(REACH + 2));
    let Some(verb) = earlier.iter().position(|word| MOVED.has(word)) else { return false };
    let between = &earlier[..verb];
    // "Evacuated to shelters in Lima" are most likely Lima's own people.
    let is_direct = between.first().is_some_and(|word| TO.has(word));
    let is_to_hospital =
        between.iter().any(|word| word.key.starts_with("hospital") || word.key.starts_with("hopita"));
    (is_direct || is_to_hospital) && !between.iter().any(|word| is_figure(word))
}

fn role_in_sentence(words: &[Word<'_>], subject: &Mention<'_>, has_harm: bool) -> Role {
    let earlier = Vec::from_iter(lead(words, subject));
    // The words back to the last that says what happened there.
    let unharmed = || earlier.iter().take_while(|word| !is_harm(word));
    let mut later = after(words, subject.end - 1).take(4).skip_while(|word| AUXILIARY.has(word));
    let gives = earlier.first().is_none_or(|word| !word.has(Cue::Locative))
        && later.next().is_some_and(|word| GIVES.has(word))
        && !later.any(|word| PLEA.has(word));
    let mut from = earlier.iter().skip_while(|word| word.key == "sa");
    let is_origin = from.next().is_some_and(|word| FROM.has(word))
        && from.take(4).take_while(|word| !is_harm(word) && !word.has(Cue::People)).any(|word| AID.has(word));
    let is_felt =
        unharmed().any(|word| FELT.has(word)) && !after(words, subject.end - 1).take(3).any(is_harm);
    let is_elsewhere = earlier.first().is_some_and(|word| ELSEWHERE.has(word));
    let is_near =
        earlier.first().is_some_and(|word| NEAR.has(word)) && !earlier.iter().any(|word| is_figure(word));
    // "A Lima firefighter" may have died anywhere.
    let is_hometown = earlier.first().is_none_or(|word| !word.has(Cue::Locative))
        && after(words, subject.end - 1).next().is_some_and(|word| word.has(Cue::Person));
    let km = distance_km(words, subject);
    let is_from_city = is_hub(subject.entry)
        && earlier.first().is_some_and(|word| word.key == "a")
        && after(words, subject.end - 1).next().is_some_and(|word| word.has(Cue::Person));
    if gives
        || is_origin
        || is_elsewhere
        || is_from_city
        || is_felt && !has_harm
        || km.is_some_and(|km| km > AT_TOWN_KM)
    {
        Role::Aside
    } else if is_felt || is_near || is_hometown || km.is_some() || is_destination(words, subject) {
        Role::Fallback
    } else {
        Role::Subject
    }
}

/// How far from a town something is said to be, as in "90 miles west of Lima" or "a 8km de Lima".
fn distance_km(words: &[Word<'_>], subject: &Mention<'_>) -> Option<f64> {
    let mut earlier = Vec::from_iter(before(words, subject.start).take(REACH + 3));
    if earlier.get(1).is_some_and(|word| TOWN.has(word)) {
        earlier.drain(..2);
        earlier.retain(|word| !ARTICLE.has(word));
    }
    let is_bearing = |word: &Word<'_>| {
        word.key.len() <= 3 && word.key.chars().all(|letter| "nsewo".contains(letter))
            || ["nor", "sou", "sur", "sud", "eas", "wes", "est", "oes", "oue", "al", "au", "awa"]
                .iter()
                .any(|it| word.key.starts_with(it))
    };
    let (preposition, rest) = earlier.split_first()?;
    if subject.entry.extent != Extent::Town || !["of", "from", "de", "ng"].contains(&&*preposition.key) {
        return None;
    }
    let mut rest = rest.iter().skip_while(|word| is_bearing(word));
    let unit = rest.next()?;
    let split = unit.text.find(char::is_alphabetic)?;
    let (figure, name) = unit.text.split_at(split);
    let figure = if figure.is_empty() { rest.next()?.text } else { figure };
    let unit = Word { key: fold(name), ..Word::default() };
    let scale = MILES.has(&unit).then_some(KM_PER_MILE).or(KILOMETRES.has(&unit).then_some(1.0))?;
    Some(figure.replace(',', "").parse::<f64>().ok()? * scale)
}
