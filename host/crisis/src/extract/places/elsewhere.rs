//! Finds where a report puts its news when the gazetteer does not know the place: "in Upper Tamakoshi", "in the hills".

use std::ops::Range;

use super::super::vocabulary::Cue;
use super::super::words::{Word, after, before};
use super::lexicon::{
    ARTICLE, AT, CHURCH, DIVISION, HAMLET, INSTITUTION, MONTH, OUTLYING, STREET, TOWN, WITHIN, has_case,
};
use super::mention::Mention;
use super::source;

/// How many words after "in" may name the place: "in the remote mountain villages".
const NAME_WORDS: usize = 4;

/// Whether the words in `range` put something at a place that is none of `known`, and is no part of a town.
pub(super) fn has_unknown_place(words: &[Word<'_>], range: Range<usize>, known: &[Mention<'_>]) -> bool {
    let has_case = has_case(words);
    let opens_place = |index: &usize| {
        let word = &words[*index];
        // The English article and the Spanish "a" before a person open no place, and "at" mostly opens a building.
        let is_preposition = AT.has(word) && !word.is_among(&["a", "at"]) || word.text == "à";
        if !is_preposition || word.is_tag {
            return false;
        }
        let phrase = after(words, *index).zip(index + 1..).take(NAME_WORDS + 2);
        let phrase = phrase.skip_while(|(word, _)| ARTICLE.has(word)).take(NAME_WORDS);
        let phrase =
            Vec::from_iter(phrase.take_while(|(word, _)| !AT.has(word) && !word.has(Cue::Conjunction)));
        let Some(&(_, start)) = phrase.first() else { return false };
        let is_known = |at: usize| known.iter().any(|it| (it.start..it.end).contains(&at));
        let is_in_town =
            |word: &Word<'_>| [&HAMLET, &INSTITUTION, &STREET, &CHURCH].iter().any(|it| it.has(word));
        let is_label = |word: &Word<'_>| [&TOWN, &DIVISION, &WITHIN].iter().any(|list| list.has(word));
        let is_name = phrase.iter().find(|(word, _)| !is_label(word)).is_some_and(|(word, _)| {
            has_case && word.is_capital() && word.cues.is_empty() && !word.is_tag && !MONTH.has(word)
        });
        // "The north of the city" is in the city.
        let is_outlying = phrase.iter().any(|(word, _)| OUTLYING.has(word))
            && !after(words, *index)
                .take(2 * NAME_WORDS)
                .any(|word| word.is_among(&["city", "ciudad", "ville", "capital"]));
        (is_name || is_outlying)
            && !phrase.iter().any(|(word, at)| is_known(*at) || is_in_town(word))
            && before(words, *index).next().is_some()
            && source::at(words, start, start + 1, has_case).is_none()
    };
    { range }.any(|index| opens_place(&index))
}
