//! Recognises a dateline, which says where a news story was filed and not where it happened.

use super::super::words::{Gap, Word};
use super::lexicon::{MONTH, is_figure, tells_of_harm};
use super::mention::Mention;
use crate::gazetteer::country_code;

/// The most words in a date, as in "7 de noviembre de 2012".
const DATE_WORDS: usize = 5;
/// The most words in an agency's name, as in "Thomson Reuters Foundation".
const AGENCY_WORDS: usize = 3;

pub(super) enum Dateline {
    /// It has an agency, a country or a date, as only the press writes it.
    Certain,
    /// It is a name and a dash, which is also how a field report may begin.
    Possible,
}

/// The punctuation between word `index` and the word before it. The words are slices of `text`.
fn punctuation<'t>(text: &'t str, words: &[Word<'_>], index: usize) -> &'t str {
    let offset = |word: &Word<'_>| word.text.as_ptr().addr().checked_sub(text.as_ptr().addr());
    let between = || {
        let previous = words.get(index.checked_sub(1)?)?;
        let end = words.get(index).map_or(Some(text.len()), offset)?;
        text.get(offset(previous)? + previous.text.len()..end)
    };
    between().unwrap_or_default().trim()
}

/// Whether `subject`, a place with its address, opens a dateline.
pub(super) fn at(text: &str, words: &[Word<'_>], subject: &Mention<'_>) -> Option<Dateline> {
    let first = &words[subject.start];
    if first.gap < Gap::Colon || first.is_tag || !first.is_capital() {
        return None;
    }
    let is_capitals = !first.text.contains(char::is_lowercase)
        && words[subject.end..].iter().take(8).any(|word| word.text.contains(char::is_lowercase));
    let mut end = subject.end;

    let is_dating = |word: &&Word<'_>| is_figure(word) || MONTH.has(word) || word.key == "de";
    let rest = words[end..].iter().take(DATE_WORDS).take_while(is_dating).enumerate();
    let is_in_date = |(index, word): &(usize, &Word<'_>)| {
        // The full stop of "Oct. 14" ends nothing.
        word.gap <= Gap::Comma || ["(", "."].contains(&punctuation(text, words, end + index))
    };
    let date = Vec::from_iter(rest.take_while(is_in_date).map(|(_, word)| word));
    let has_date = date.iter().any(|word| MONTH.has(word));
    end += if has_date { date.len() } else { 0 };

    let closing =
        (end + 1..=end + AGENCY_WORDS).find(|index| punctuation(text, words, *index).starts_with(')'));
    let closing = closing.filter(|closing| {
        punctuation(text, words, end).ends_with('(') && !words[end..*closing].iter().any(tells_of_harm)
    });
    let is_agency_named = closing.is_some() && words[end].is_capital();
    end = closing.unwrap_or(end);

    let mark = punctuation(text, words, end).trim_start_matches([')', '.', ',', ' ']);
    let has_dash = mark.starts_with(['-', '–', '—', '―'])
        && words
            .get(end)
            .is_some_and(|it| it.gap != Gap::Hyphen || is_capitals || closing.is_some() || it.is_capital());
    let last = &words[subject.end - 1];
    let has_country = subject.end - subject.start > 1
        && (subject.start + 1..subject.end).any(|index| {
            let name: String = words[index..subject.end].iter().map(|word| word.key.as_str()).collect();
            words[index].gap == Gap::Comma && last.key.len() > 2 && country_code(&name).is_ok()
        });
    let is_certain = match closing {
        Some(_) => is_capitals || has_date || has_dash && is_agency_named,
        None => has_dash && (has_country || has_date && is_capitals),
    };
    if is_certain {
        return Some(Dateline::Certain);
    }
    let is_wire_style = has_dash
        && (is_capitals || has_date || closing.is_some() || punctuation(text, words, end).starts_with('.'));
    (is_wire_style || is_capitals && has_date).then_some(Dateline::Possible)
}
