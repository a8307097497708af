//! Finds the needs that a report states.

use std::collections::BTreeSet;

use super::vocabulary::Cue;
use super::words::{Gap, Word, after, before};
use crate::Need;

/// The most words back from a need to what qualifies it: "do not need any more water".
const REACH: usize = 5;
/// The most words back from a need to a negation that tells of its lack: "they have never come to our camp with
/// food".
const NEGATION_REACH: usize = 8;

/// Words with which people call for help.
const PLEAS: &[&str] = &["help", "sos", "tulong", "saklolo", "auxilio", "socorro", "stranded", "stuck"];

/// Each need with the index of its word. A mere mention of food is none: something must be wanted or missed, or
/// several supplies be listed. Nor is an offer, or a prayer or an appeal that comes with no toll.
pub(super) fn read(words: &[Word<'_>], has_toll: bool) -> Vec<(usize, Need)> {
    let says = |cue| words.iter().any(|word| word.has(cue));
    let is_stated = has_toll || words.iter().any(is_need_verb);
    let (has_offer, has_appeal, has_sympathy) = (says(Cue::Offer), says(Cue::Appeal), says(Cue::Sympathy));
    let is_plea = words.iter().any(|word| word.is_among(PLEAS));
    let (mut needs, mut start) = (Vec::new(), 0);
    for sentence in words.chunk_by(|_, next| next.gap != Gap::Stop) {
        let has = |cue| sentence.iter().any(|word| word.has(cue));
        let is_lacking = |word: &Word<'_>| word.has(Cue::Want) && word.has(Cue::Negation);
        let is_offered = (has_offer || has(Cue::Collection))
            && !sentence.iter().any(|word| is_need_verb(word) || is_lacking(word));
        // Those who ask for themselves often end with a blessing.
        let is_own = has(Cue::Speaker) && !has(Cue::Sympathy);
        // "We got no donation of food" is no appeal.
        let is_complaint = is_own && sentence.iter().any(|word| word.has(Cue::Negation));
        if !is_offered && (is_stated || is_complaint || !has_appeal && (!has_sympathy || is_own)) {
            needs.extend((start..start + sentence.len()).filter_map(|index| unmet(words, index, is_plea)));
        }
        start += sentence.len();
    }
    let kinds: BTreeSet<Need> = needs.iter().map(|(_, need)| *need).collect();
    let lists_supplies =
        words.windows(2).any(|pair| pair[1].gap == Gap::Comma && pair.iter().any(|it| it.has(Cue::Supply)));
    let is_missed = |(index, _): &(usize, Need)| {
        before(words, *index).take(NEGATION_REACH).any(|word| word.has(Cue::Negation))
    };
    if kinds.len() < 2 && !lists_supplies && !says(Cue::Want) && !needs.iter().any(is_missed) {
        needs.clear();
    }
    needs
}

/// The need that a word names, unless that need is met. A hashtag counts only after the verb "need", or as a call
/// for rescue in a plea.
fn unmet(words: &[Word<'_>], index: usize, is_plea: bool) -> Option<(usize, Need)> {
    let word = &words[index];
    let need = word.need()?;
    let is_label = word.is_tag
        && !(is_plea && need == Need::Rescue)
        && !before(words, index).next().is_some_and(is_need_verb);
    (!is_label && !is_met(words, index)).then_some((index, need))
}

/// Whether the need is denied or already met, as in "we do not need water", "we have enough food", "water was
/// restored" or "nobody is trapped".
fn is_met(words: &[Word<'_>], index: usize) -> bool {
    let earlier: Vec<_> = before(words, index).take(REACH).take_while(|word| !is_contrast(word)).collect();
    let later: Vec<_> = after(words, index).take(3).take_while(|word| !word.has(Cue::Conjunction)).collect();
    let is_negated = |words: &[&Word<'_>]| words.iter().any(|word| word.has(Cue::Negation));
    if let Some(verb) = earlier.iter().position(|word| is_need_verb(word)) {
        if earlier[verb].has(Cue::Relieved) {
            return true;
        }
        // Messages run on without stops, and "we have no house we need tents" denies no need.
        let is_adverb = |word: &&Word<'_>| {
            word.has(Cue::Grave) || ["longer", "really", "even", "currently", "in"].contains(&&*word.key)
        };
        let previous = before(words, index).skip(verb + 1).take(REACH).find(|word| !is_adverb(word));
        return previous.is_some_and(|word| word.has(Cue::Negation) && word.key != "nothing");
    }
    if words[index].has(Cue::Harm) {
        return is_negated(&earlier);
    }
    let is_denied = is_negated(&earlier) || is_negated(&later);
    let has_plenty = earlier.iter().chain(&later).any(|word| word.has(Cue::Plenty))
        || earlier.iter().any(|word| word.has(Cue::Relieved) && word.key == "now");
    if later.iter().any(|word| word.key == "needed") { is_denied } else { has_plenty && !is_denied }
}

fn is_contrast(word: &Word<'_>) -> bool {
    ["but", "pero", "mais"].contains(&&*word.key)
}

/// Whether the word is a form of the verb "need", rather than any other sign of a shortage.
fn is_need_verb(word: &Word<'_>) -> bool {
    ["need", "necesit", "besoin", "kailangan", "shortage"].iter().any(|stem| word.key.starts_with(stem))
        && !word.has(Cue::Offer)
}
