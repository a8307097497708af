//! Finds what a report only predicts: a warning, a storm's track, or harm that may yet come.

use std::ops::Range;

use super::numerals;
use super::vocabulary::Cue;
use super::words::{Gap, Word, after, before};
use crate::Hazard;

/// The most words from a modal to its verb: "could soon be left homeless".
const MODAL_REACH: usize = 3;

const MODALS: &[&str] = &[
    "could",
    "might",
    "may",
    "will",
    "would",
    "podria",
    "podrian",
    "sera",
    "seran",
    "pourrait",
    "pourraient",
    "seront",
];
/// Words that predict something with "to" after them.
const PREDICTION_WORDS: &[&str] = &[
    "expected",
    "forecast",
    "likely",
    "projected",
    "predicted",
    "set",
    "threatens",
    "threatening",
    "about",
    "going",
];
/// Verbs for what a toll or a hazard may go on to do, besides the words for harm.
const OUTCOMES: &[&str] = &[
    "rise",
    "climb",
    "reach",
    "top",
    "exceed",
    "hit",
    "leave",
    "force",
    "cause",
    "destroy",
    "strike",
    "slam",
    "batter",
    "lash",
    "make",
    "cross",
    "pass",
    "flood",
    "inundate",
    "dump",
    "experience",
    "lose",
    "afectar",
    "dejar",
    "quedar",
    "llegar",
    "tocar",
    "golpear",
    "toucher",
    "frapper",
];
/// After a modal, these make a guess at what has happened, or a denial.
const NO_PREDICTION: &[&str] = &["have", "not", "dead", "haber", "avoir"];
/// These end a warning and start its cause: "tsunami alert following the quake".
const CAUSES: &[&str] = &["following", "por", "despite", "amid"];

/// The spans that are predicted. A prediction goes on over the list that follows it: "warning for Cebu, Bohol and
/// Leyte".
pub(super) fn predicted(words: &[Word<'_>], phrases: Vec<Range<usize>>) -> Vec<Range<usize>> {
    let mut spans: Vec<Range<usize>> = Vec::new();
    for phrase in phrases {
        let goes_on = spans.last().is_some_and(|last| last.end == phrase.start)
            && words[phrase.start].gap != Gap::Stop
            && !words[phrase.clone()].iter().any(has_own_news);
        let span = || harm_to_come(words, phrase.clone()).or_else(|| warning(words, phrase.clone()));
        spans.extend(if goes_on { Some(phrase.clone()) } else { span() });
    }
    spans
}

fn is_casualty(word: &Word<'_>) -> bool {
    word.has_any(&[Cue::Death, Cue::Injury, Cue::Distress]) || word.has(Cue::Want) && word.need().is_some()
}

/// Whether a word tells of harm that was done. "Affected" and "flooding" are as usual in a forecast.
fn is_harm(word: &Word<'_>) -> bool {
    let is_harm = is_casualty(word) || word.has_any(&[Cue::Harm, Cue::Damage]);
    is_harm && !word.is_tag && !word.has(Cue::Loose) && word.key != "flooding"
}

fn has_own_news(word: &Word<'_>) -> bool {
    let is_count = numerals::digits(word.text).is_some_and(|(value, _)| value > 9.0);
    is_harm(word)
        || is_count
        || !word.is_tag && (word.hazard().is_some() || word.has(Cue::Want) || word.need().is_some())
}

/// Whether the word names a hazard that nobody forecasts.
fn is_sudden(word: &Word<'_>) -> bool {
    use Hazard::{Accident, Collapse, Earthquake, Explosion, Violence};
    matches!(word.hazard(), Some(Earthquake | Explosion | Collapse | Accident | Violence))
}

/// "Could affect 10,000", "10,000 are expected to flee" or "typhoon to hit Cebu".
fn harm_to_come(words: &[Word<'_>], phrase: Range<usize>) -> Option<Range<usize>> {
    let predicts = |index: &usize| {
        let (word, later) = (&words[*index], || after(words, *index).take(MODAL_REACH));
        let is_month = word.key == "may"
            && before(words, *index).next().is_some_and(|it| it.has(Cue::Locative) || it.key.len() <= 2);
        let is_modal = word.is_among(MODALS) && !is_month
            || word.is_among(PREDICTION_WORDS) && later().next().is_some_and(|it| it.key == "to")
            || is_headline_future(words, *index);
        let verb =
            || later().find(|it| is_casualty(it) || it.is_among(OUTCOMES) || it.is_among(NO_PREDICTION));
        // "Kills" follows no modal, so a "May" or a "Will" before it is a month or a name. Tagalog's "may" is "there is".
        let is_no_modal = |verb: &Word<'_>| {
            word.is_among(&["may", "will"])
                && verb.key.ends_with('s')
                && verb.key != "homeless"
                && verb.key != "cross"
                || word.key == "may"
                    && later().next().is_some_and(|it| numerals::digits(it.text).is_some() || it.key == "mga")
                || word.key == "may"
                    && ["na", "pa", "lu", "su"].iter().any(|start| verb.key.starts_with(start))
                    && verb.key != "pass"
        };
        word.has(Cue::Future) && !word.is_tag
            || is_modal && verb().is_some_and(|verb| !verb.is_among(NO_PREDICTION) && !is_no_modal(verb))
    };
    let modal = phrase.clone().find(predicts)?;
    // "Quake kills 20 toll could rise" states its first half.
    let has_stated = words[phrase.start..modal].iter().any(|word| is_casualty(word) || word.has(Cue::Want));
    Some(if has_stated { modal } else { phrase.start }..phrase.end)
}

/// Whether this is the "to" of "Typhoon Ana to hit Cebu", and not of "the worst typhoon to hit Cebu".
fn is_headline_future(words: &[Word<'_>], index: usize) -> bool {
    let is_superlative =
        |word: &Word<'_>| word.key.ends_with("st") || word.is_among(&["second", "third", "ever"]);
    words[index].key == "to"
        && before(words, index).take(2).any(|word| word.hazard().is_some() && !word.is_tag && !is_harm(word))
        && !before(words, index).take(2 * MODAL_REACH).any(is_superlative)
        && after(words, index)
            .next()
            .is_some_and(|verb| verb.is_among(OUTCOMES) || verb.is_among(&["affect", "displace"]))
}

/// "Flood warning for Sylhet" or "typhoon heads for Cebu", in a phrase that tells of no harm.
fn warning(words: &[Word<'_>], phrase: Range<usize>) -> Option<Range<usize>> {
    let announces = |index: &usize| {
        let word = &words[*index];
        let is_hazard = |it: &Word<'_>| it.hazard().is_some() && !is_sudden(it);
        let is_storm =
            |it: &Word<'_>| matches!(it.hazard(), Some(Hazard::Cyclone | Hazard::Storm | Hazard::Tsunami));
        let follows_hazard = || before(words, *index).take(2).any(is_hazard);
        let precedes_hazard =
            || !word.is_among(&["watch", "due", "alert"]) && after(words, *index).take(2).any(is_hazard);
        let is_cause = word.key == "due" && after(words, *index).next().is_some_and(|it| it.key == "to");
        !word.is_tag
            && word.has(Cue::Forecast)
            && !is_cause
            && (!word.has(Cue::Loose) || follows_hazard() || precedes_hazard())
            || word.key.starts_with("threaten") && before(words, *index).take(2).any(is_storm)
    };
    let cue = phrase.clone().find(announces).filter(|_| !words[phrase.clone()].iter().any(is_harm))?;
    let has_struck = |word: &Word<'_>| is_sudden(word) || word.has(Cue::Event) && word.has(Cue::Locative);
    let start = if words[phrase.start..cue].iter().any(has_struck) { cue } else { phrase.start };
    let end = (cue..phrase.end).find(|index| is_sudden(&words[*index]) || words[*index].is_among(CAUSES));
    Some(start..end.unwrap_or(phrase.end))
}
