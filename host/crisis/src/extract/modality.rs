//! Finds the modality of each word: whether the report states it, predicts it, denies it or places it in the distant
//! past.

use std::ops::Range;

use super::numbers;
use super::vocabulary::Cue;
use super::words::{Gap, Word, after, before};

const UNTRUE: &[&str] =
    &["false", "untrue", "unfounded", "debunked", "falso", "falsos", "falsa", "falsas", "faux"];
/// Words that deny something with a negation before them.
const TRUE: &[&str] = &["true", "truth", "cierto", "verdad", "vrai", "totoo"];
const DENIES: &[&str] = &[
    "deny",
    "denies",
    "denied",
    "debunks",
    "refute",
    "refutes",
    "refuted",
    "desmiente",
    "desmienten",
    "niega",
    "dement",
];
const HEARSAY: &[&str] = &[
    "report", "reports", "rumor", "rumors", "rumour", "rumours", "claim", "claims", "rumores", "rumeur",
    "rumeurs",
];
const MODALS: &[&str] =
    &["could", "might", "may", "will", "would", "podria", "podrian", "pourrait", "pourraient"];
/// Words that predict something with "to" after them.
const PREDICTION_WORDS: &[&str] =
    &["expected", "forecast", "likely", "projected", "predicted", "set", "threatens", "threatening"];
/// Verbs for what a toll or a hazard may go on to do, besides those in [`CASUALTY_CUES`].
const OUTCOMES: &[&str] = &[
    "rise", "climb", "reach", "top", "exceed", "hit", "leave", "force", "cause", "destroy", "afectar",
    "dejar", "toucher",
];

const CASUALTY_CUES: [Cue; 3] = [Cue::Death, Cue::Injury, Cue::Distress];
/// The most words from a modal to its verb: "could soon be displaced".
const MODAL_REACH: usize = 3;
/// A clause no longer than this, as in "FALSE:" or "ten years ago,", is a remark on its neighbour.
const REMARK_WORDS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Modality {
    Stated,
    Predicted,
    /// Said to be untrue, or to be long past.
    DeniedOrPast,
}

fn is_among(word: &Word<'_>, list: &[&str]) -> bool {
    !word.is_tag && list.contains(&&*word.key)
}

/// Returns the modality of each word.
pub(super) fn of(words: &[Word<'_>]) -> Vec<Modality> {
    let mut modalities = vec![Modality::Stated; words.len()];
    let mut mark = |span: Range<usize>, modality: Modality| {
        modalities[span].iter_mut().for_each(|it| *it = modality.max(*it))
    };
    let clauses = spans(words, |next| !next.is_joined() || is_among(next, &["but", "pero", "mais"]));
    for (number, clause) in clauses.iter().enumerate() {
        let neighbours = (clauses[..number].last(), clauses.get(number + 1));
        if let Some(span) =
            denied_span(words, clause, neighbours).or_else(|| past_span(words, clause, neighbours))
        {
            mark(span, Modality::DeniedOrPast);
        }
    }
    for phrase in spans(words, |next| !next.is_joined() || next.has(Cue::Conjunction)) {
        if let Some(span) = predicted_span(words, phrase) {
            mark(span, Modality::Predicted);
        }
    }
    modalities
}

fn spans(words: &[Word<'_>], starts: impl Fn(&Word<'_>) -> bool) -> Vec<Range<usize>> {
    let lengths = words.chunk_by(|_, next| !starts(next)).map(<[_]>::len);
    lengths.scan(0, |end, length| Some(std::mem::replace(end, *end + length)..*end)).collect()
}

/// The clauses before and after a given clause.
type Neighbours<'a> = (Option<&'a Range<usize>>, Option<&'a Range<usize>>);

/// The words that a clause denies, as in "it is false that 500 died", "reports of 500 dead are not true" or "FALSE:
/// 500 dead".
fn denied_span(
    words: &[Word<'_>],
    clause: &Range<usize>,
    (previous, next): Neighbours<'_>,
) -> Option<Range<usize>> {
    clause.clone().find_map(|index| {
        let (word, earlier) = (&words[index], before(words, index).next());
        let is_negated = earlier.is_some_and(|it| it.has(Cue::Negation))
            || earlier.is_some_and(|it| it.key == "es")
                && before(words, index).take(2).any(|it| it.key == "no");
        let is_untrue = is_among(word, if is_negated { TRUE } else { UNTRUE });
        if !is_untrue && (is_negated || !is_among(word, DENIES)) {
            return None;
        }
        // Not so in "false ceiling" or in "refugees denied water".
        let leads = |it: &Word<'_>| {
            is_among(it, &["that", "que"]) || is_among(it, HEARSAY) || numbers::digits(it.text).is_some()
        };
        if after(words, index).take(3).find(|it| !is_among(it, &["to", "in", "the"])).is_some_and(leads) {
            return Some(index..clause.end);
        }
        let is_last = after(words, index).next().is_none_or(|it| it.is_tag || it.has(Cue::Conjunction));
        let follows_verb = is_negated || earlier.is_some_and(|it| it.has(Cue::Filler));
        if !is_untrue || !(is_last || follows_verb) {
            return None;
        }
        // The subject may lie behind the comma of an address.
        let is_continued = words[clause.start].gap == Gap::Comma;
        let reach = previous.filter(|_| is_continued).unwrap_or(clause).start;
        let subject = (reach..index).rfind(|earlier| is_among(&words[*earlier], HEARSAY));
        match (subject, next.filter(|next| words[next.start].gap == Gap::Colon || previous.is_none())) {
            (Some(subject), _) => Some(subject..index),
            _ if clause.len() > REMARK_WORDS => Some(clause.start..index),
            (None, Some(next)) => Some(clause.start..next.end),
            (None, None) => Some(previous.unwrap_or(clause).start..index),
        }
    })
}

/// The words that a clause places in the distant past, as in "ten years ago, a flood killed 200", and not as in "the
/// worst since 50 years ago".
fn past_span(
    words: &[Word<'_>],
    clause: &Range<usize>,
    (previous, next): Neighbours<'_>,
) -> Option<Range<usize>> {
    let index = clause.clone().find(|index| words[*index].has(Cue::Memory))?;
    if before(words, index)
        .take(6)
        .any(|word| word.has(Cue::Simile) || is_among(word, &["since", "than", "built"]))
    {
        return None;
    }
    let names_harm =
        words[clause.clone()].iter().any(|word| word.hazard().is_some() || word.has_any(&CASUALTY_CUES));
    Some(match (previous, next) {
        (_, Some(next))
            if !names_harm && words[clause.start].gap == Gap::Stop && words[next.start].gap != Gap::Stop =>
        {
            clause.start..next.end
        }
        (Some(previous), _) if !names_harm && clause.len() <= REMARK_WORDS => previous.start..clause.end,
        _ => clause.clone(),
    })
}

/// The words that a phrase predicts, as in "could affect 10,000" or "10,000 are expected to flee". "May have died"
/// is a guess at what has happened.
fn predicted_span(words: &[Word<'_>], phrase: Range<usize>) -> Option<Range<usize>> {
    let predicts = |index: &usize| {
        let (word, later) = (&words[*index], || after(words, *index).take(MODAL_REACH));
        let is_month = word.key == "may"
            && before(words, *index).next().is_some_and(|it| it.has(Cue::Locative) || it.key.len() <= 2);
        let is_modal = is_among(word, MODALS) && !is_month
            || is_among(word, PREDICTION_WORDS) && later().next().is_some_and(|it| it.key == "to");
        let verb = || {
            later().find(|it| {
                it.has_any(&CASUALTY_CUES) || is_among(it, OUTCOMES) || is_among(it, &["have", "not"])
            })
        };
        // "Kills" follows no modal, so what stands before it is a name or a month.
        is_modal && verb().is_some_and(|it| !is_among(it, &["have", "not", "dead"]) && !it.key.ends_with('s'))
    };
    let modal = phrase.clone().find(predicts)?;
    // "Quake kills 20 toll could rise" states its first half.
    let has_stated =
        words[phrase.start..modal].iter().any(|word| word.has_any(&CASUALTY_CUES) || word.has(Cue::Want));
    Some(if has_stated { modal } else { phrase.start }..phrase.end)
}
