//! Recognises the place where a report's source sits, as in "according to the Red Cross in Lima".

use super::super::vocabulary::Cue;
use super::super::words::{Gap, Word, after, before};
use super::lexicon::{
    AUXILIARY, CITES, LOCAL_SOURCE, ORGANISATION, SAYS, SPOKESPERSON, WITHIN, is_figure, is_harm,
};

/// The most words from "according to" to the place: "according to Ana Ruiz, head of the relief agency's office in".
const REACH: usize = 14;
/// How many words before "in" may name the source: "World Food Programme regional office in".
const NAME_WORDS: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    /// An agency, a ministry or a newspaper, which may speak of anywhere.
    Wide,
    /// A mayor, a hospital or the like, which speaks of its own town unless the report names another.
    Local,
}

/// The source that sits at the place named from word `start` up to word `end`, if one does. `has_case` says whether
/// capitals mark names.
pub(super) fn at(words: &[Word<'_>], start: usize, end: usize, has_case: bool) -> Option<Source> {
    // "National Earthquake Center" tells of no earthquake.
    let is_news = |word: &Word<'_>| {
        let is_event = (is_harm(word) || word.hazard().is_some()) && !word.has(Cue::Loose);
        is_figure(word) || is_event && !(has_case && word.is_capital() && word.gap < Gap::Colon)
    };
    let mut recent = words[..start].windows(2).rev().take(REACH);
    let d_apres = recent.find(|pair| pair[0].key == "d" && pair[1].key == "apres").map(|pair| &pair[1]);
    let cites = |word: &Word<'_>| CITES.has(word) || d_apres.is_some_and(|it| std::ptr::eq(it, word));
    let is_verb = |word: &Word<'_>| cites(word) || SAYS.has(word);
    let clause = before(words, start).take(REACH).take_while(|word| !is_news(word) && !is_verb(word));
    let clause = Vec::from_iter(clause);
    let is_seat =
        clause.iter().take(3).any(|word| WITHIN.has(word) || word.is_among(&["a", "au", "at", "from"]));
    let next = after(words, end - 1).next();
    let name = || clause.iter().copied().take(NAME_WORDS).filter(|_| is_seat).chain(next);
    let is_local = name().any(|word| LOCAL_SOURCE.has(word));
    let is_office = is_local || name().any(|word| SPOKESPERSON.has(word) || ORGANISATION.has(word));
    let is_proper = |word: &&Word<'_>| {
        let is_acronym = word.key.len() > 1 && !word.text.contains(char::is_lowercase);
        word.is_capital() && !word.is_tag && word.cues.is_empty() && (word.gap < Gap::Colon || is_acronym)
    };
    let is_named = is_office || is_seat && has_case && clause.iter().take(NAME_WORDS).any(is_proper);

    // An office may follow its spokesperson after a comma, and any source may follow "Source:".
    let pairs = words[..=start].windows(2).rev().take(REACH).take_while(|pair| {
        pair[1].is_joined()
            || pair[1].gap == Gap::Comma && is_office
            || pair[1].gap == Gap::Colon && CITES.has(&pair[0])
    });
    let verb = pairs.map(|pair| &pair[0]).take_while(|word| !is_news(word)).find(|word| is_verb(word));
    let mut later = after(words, end - 1).take(REACH).skip_while(|word| AUXILIARY.has(word));
    let says = later.next().is_some_and(|word| SAYS.has(word));
    let is_whole_subject = clause.len() == before(words, start).take(REACH).count();
    let is_source = verb.is_some_and(|verb| cites(verb) || is_named) || says && is_named && is_whole_subject;

    // "NHK reported from Tokyo" and "a annoncé Rabat", but not "20 dead reported in Tokyo".
    let speaker =
        before(words, start).nth(2).filter(|word| has_case && is_proper(word) || SPOKESPERSON.has(word));
    let is_filed = clause.len() == 1 && is_seat && speaker.is_some() || clause.is_empty() && next.is_none();
    if !is_source && verb.is_some() && is_filed {
        return Some(Source::Local);
    }

    // "Según la policía en Lima hay 300 heridos" may as well say where they are.
    let mut rest = after(words, end - 1).take(REACH).take_while(|word| !is_verb(word));
    let runs_on = rest.any(|word| is_news(word) || word.has(Cue::Want));
    match (is_source, runs_on) {
        (false, _) => None,
        (true, true) => verb.is_some_and(|verb| cites(verb) && is_named).then_some(Source::Local),
        (true, false) => Some(if is_local { Source::Local } else { Source::Wide }),
    }
}
