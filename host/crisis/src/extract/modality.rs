//! Finds the modality of each word: whether the report states it, predicts it, denies it or places it in the distant
//! past.

use std::ops::Range;

use super::vocabulary::Cue;
use super::words::{Gap, Word, after, before};
use super::{forecasts, numerals};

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

const CASUALTY_CUES: [Cue; 3] = [Cue::Death, Cue::Injury, Cue::Distress];
/// A clause no longer than this, as in "FALSE:" or "ten years ago,", is a remark on its neighbour.
const REMARK_WORDS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Modality {
    Stated,
    Predicted,
    /// Said to be untrue, or to be long past.
    DeniedOrPast,
}

/// Returns the modality of each word.
pub(super) fn of(words: &[Word<'_>]) -> Vec<Modality> {
    let mut modalities = vec![Modality::Stated; words.len()];
    let mut mark = |span: Range<usize>, modality: Modality| {
        modalities[span].iter_mut().for_each(|it| *it = modality.max(*it))
    };
    let clauses = spans(words, |next| !next.is_joined() || next.is_among(&["but", "pero", "mais"]));
    for (number, clause) in clauses.iter().enumerate() {
        let neighbours = (clauses[..number].last(), clauses.get(number + 1));
        if let Some(span) =
            denied_span(words, clause, neighbours).or_else(|| past_span(words, clause, neighbours))
        {
            mark(span, Modality::DeniedOrPast);
        }
    }
    let phrases = spans(words, |next| !next.is_joined() || next.has(Cue::Conjunction));
    for span in forecasts::predicted(words, phrases) {
        mark(span, Modality::Predicted);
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
        let is_untrue = word.is_among(if is_negated { TRUE } else { UNTRUE });
        if !is_untrue && (is_negated || !word.is_among(DENIES)) {
            return None;
        }
        // Not so in "false ceiling" or in "refugees denied water".
        let leads = |it: &Word<'_>| {
            it.is_among(&["that", "que"]) || it.is_among(HEARSAY) || numerals::digits(it.text).is_some()
        };
        if after(words, index).take(3).find(|it| !it.is_among(&["to", "in", "the"])).is_some_and(leads) {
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
        let subject = (reach..index).rfind(|earlier| words[*earlier].is_among(HEARSAY));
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
        .any(|word| word.has(Cue::Simile) || word.is_among(&["since", "than", "built"]))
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
