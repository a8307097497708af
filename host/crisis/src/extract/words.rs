//! Cuts a report into words, hashtags included, and marks what each signals.

use super::vocabulary::{self, Cue};
use crate::gazetteer::fold;
use crate::{Hazard, Need};

/// The longest hashtag that is split into words. No hashtag that people read is longer, and trying every cut of one
/// is quadratic.
const TAG_LETTERS: usize = 40;
/// The shortest word that is looked for inside a hashtag. Shorter words turn up inside others by chance.
const TAG_PART_LETTERS: usize = 4;
/// A full stop after these ends no sentence.
const ABBREVIATIONS: [&str; 13] =
    ["pop", "st", "mt", "ft", "mr", "mrs", "dr", "gov", "sen", "brgy", "approx", "oct", "okla"];

/// The punctuation before a word, weakest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Gap {
    #[default]
    Space,
    Hyphen,
    Comma,
    Colon,
    /// A dash, a bracket or the like.
    Pause,
    /// The start of a sentence.
    Stop,
}

#[derive(Debug, Default)]
pub(super) struct Word<'a> {
    pub text: &'a str,
    /// The text in lower case and without accents, for comparing.
    pub key: String,
    pub gap: Gap,
    /// Whether it is, or is part of, a hashtag.
    pub is_tag: bool,
    /// Whether a currency or degree sign touches it.
    pub is_amount: bool,
    /// Whether a percent sign follows it.
    pub is_percent: bool,
    /// Whether a question mark follows it.
    pub ends_question: bool,
    /// Whether it ended in `'s`, which `text` leaves out.
    pub is_possessive: bool,
    /// The cues of the phrase that the word is part of.
    pub cues: &'static [Cue],
}

impl Word<'_> {
    pub(super) fn has(&self, cue: Cue) -> bool {
        self.cues.contains(&cue)
    }

    pub(super) fn has_any(&self, cues: &[Cue]) -> bool {
        self.cues.iter().any(|cue| cues.contains(cue))
    }

    pub(super) fn hazard(&self) -> Option<Hazard> {
        self.cues.iter().find_map(|cue| if let Cue::Hazard(hazard) = cue { Some(*hazard) } else { None })
    }

    pub(super) fn need(&self) -> Option<Need> {
        self.cues.iter().find_map(|cue| if let Cue::Need(need) = cue { Some(*need) } else { None })
    }

    /// Whether it is one of these folded words, outside a hashtag.
    pub(super) fn is_among(&self, keys: &[&str]) -> bool {
        !self.is_tag && keys.contains(&&*self.key)
    }

    /// Whether a number after it may be a name or a date, as after "route" or a month.
    pub(super) fn labels_number(&self) -> bool {
        self.has(Cue::Label) || self.has(Cue::Date) && !self.key.ends_with("day")
    }

    pub(super) fn is_capital(&self) -> bool {
        self.text.starts_with(char::is_uppercase)
    }

    /// Whether it goes on from the word before with no punctuation.
    pub(super) fn is_joined(&self) -> bool {
        self.gap <= Gap::Hyphen
    }
}

/// The words before `index` in its clause, nearest first.
pub(super) fn before<'w, 'a>(words: &'w [Word<'a>], index: usize) -> impl Iterator<Item = &'w Word<'a>> {
    words[..=index].windows(2).rev().take_while(|pair| pair[1].is_joined()).map(|pair| &pair[0])
}

/// The words after `index` in its clause.
pub(super) fn after<'w, 'a>(words: &'w [Word<'a>], index: usize) -> impl Iterator<Item = &'w Word<'a>> {
    words[index + 1..].iter().take_while(|word| word.is_joined())
}

/// Reads `text`, leaving out links, handles and markup.
pub(super) fn read(text: &str) -> Vec<Word<'_>> {
    let mut words: Vec<Word<'_>> = Vec::new();
    let mut gap = Gap::Stop;
    for line in text.lines() {
        for chunk in line.split_whitespace() {
            if chunk.contains("://") || chunk.starts_with("www.") || ["RT", "[URL]"].contains(&chunk) {
                gap = Gap::Stop;
            } else if !["&amp;", "&"].contains(&chunk) {
                gap = cut(chunk, gap, &mut words);
            }
        }
        gap = gap.max(Gap::Pause);
    }
    mark(&mut words);
    words
}

/// Adds the words of a `chunk` without spaces, and returns the gap that it leaves.
fn cut<'a>(chunk: &'a str, mut gap: Gap, words: &mut Vec<Word<'a>>) -> Gap {
    let (mut rest, mut sign) = (chunk, ' ');
    while let Some(first) = rest.chars().next() {
        let (text, later) = rest.split_at(word_length(rest).max(first.len_utf8()));
        rest = later;
        if !first.is_alphanumeric() {
            let is_abbreviated = |word: &Word<'_>| {
                word.key.len() == 1 && word.is_capital() || ABBREVIATIONS.contains(&&*word.key)
            };
            gap = gap.max(match first {
                '.' if words.last().is_some_and(is_abbreviated) => Gap::Space,
                '.' | '!' | '?' | '|' | '…' => Gap::Stop,
                ',' => Gap::Comma,
                ':' | '=' => Gap::Colon,
                '-' | '–' if chunk.len() > text.len() => Gap::Hyphen,
                '-' | '–' | '—' | ';' | '(' | ')' | '[' | ']' | '/' => Gap::Pause,
                _ => Gap::Space,
            });
            if let Some(last) = words.last_mut() {
                last.is_percent |= first == '%';
                last.ends_question |= first == '?';
            }
            sign = first;
            continue;
        }
        let owner = ["'s", "’s"].iter().find_map(|ending| text.strip_suffix(ending));
        let (text, is_possessive) = (owner.unwrap_or(text), owner.is_some());
        let is_amount = "$€£¥₱₹".contains(sign) || rest.starts_with(['€', '$', '°', 'º']);
        let mut add = |text| {
            let gap = std::mem::take(&mut gap);
            let (key, is_tag) = (fold(text), sign == '#');
            words.push(Word { text, key, gap, is_tag, is_amount, is_possessive, ..Word::default() });
        };
        match sign {
            '@' => {}
            '#' if text.len() <= TAG_LETTERS => tag_parts(text).into_iter().for_each(add),
            _ => match count_and_noun(text) {
                Some(parts) => parts.into_iter().for_each(add),
                None => add(text),
            },
        }
        sign = if sign == '@' && rest.starts_with('_') {
            rest = rest.trim_start_matches('_');
            '@'
        } else {
            ' '
        };
    }
    gap
}

/// Cuts a number from the people that it touches, as in `300ppl`.
fn count_and_noun(text: &str) -> Option<[&str; 2]> {
    let letters = text.find(char::is_alphabetic).filter(|index| *index > 0)?;
    let (count, noun) = text.split_at(letters);
    let cues = vocabulary::phrase(&fold(noun))?.cues.as_ref()?;
    let counted = [Cue::People, Cue::Household, Cue::Death, Cue::Injury, Cue::Distress];
    cues.iter().any(|cue| counted.contains(cue)).then_some([count, noun])
}

/// The length in bytes of the word that starts `text`. Apostrophes stay inside words, except after an elided
/// article, and separators inside numbers.
fn word_length(text: &str) -> usize {
    let mut previous = ' ';
    let mut letters = text.char_indices().peekable();
    while let Some((index, letter)) = letters.next() {
        let next = letters.peek().map_or(' ', |(_, next)| *next);
        let is_inside = match letter {
            '\'' | '’' => index > 1 && next.is_alphabetic(),
            '.' | ',' | ':' => previous.is_ascii_digit() && next.is_ascii_digit(),
            '\u{300}'..='\u{36f}' => index > 0,
            _ => letter.is_alphanumeric(),
        };
        if !is_inside {
            return index;
        }
        previous = letter;
    }
    text.len()
}

/// Cuts a hashtag at its capitals, and then around a hazard or a prayer at either end.
fn tag_parts(tag: &str) -> Vec<&str> {
    let letters: Vec<(usize, char)> = tag.char_indices().collect();
    let starts_word = |index: &usize| {
        let is_lower = |index: usize| letters.get(index).is_some_and(|(_, letter)| letter.is_lowercase());
        letters[*index].1.is_uppercase() && (is_lower(index - 1) || is_lower(index + 1))
    };
    let cuts = (1..letters.len()).filter(starts_word).map(|index| letters[index].0);
    let cuts: Vec<usize> = [0].into_iter().chain(cuts).chain([tag.len()]).collect();
    cuts.windows(2).filter_map(|pair| tag.get(pair[0]..pair[1])).flat_map(around_keyword).collect()
}

fn around_keyword(part: &str) -> Vec<&str> {
    let lower = part.to_ascii_lowercase();
    let cues = |text: Option<&str>| vocabulary::phrase(text?)?.cues.as_ref();
    let is_keyword = |text| {
        cues(text).is_some_and(|cues| cues.iter().any(|cue| matches!(cue, Cue::Hazard(_) | Cue::Sympathy)))
    };
    let cut = |length: usize| {
        let from_end = part.len() - length;
        is_keyword(lower.get(from_end..))
            .then_some(from_end)
            .or(is_keyword(lower.get(..length)).then_some(length))
    };
    let lengths = TAG_PART_LETTERS..part.len().saturating_sub(1);
    match lengths.rev().find_map(cut).and_then(|cut| part.split_at_checked(cut)) {
        Some(halves) if cues(Some(&lower)).is_none() => <[&str; 2]>::from(halves).into(),
        _ => vec![part],
    }
}

/// Gives each word the cues of the longest phrase that it is in.
fn mark(words: &mut [Word<'_>]) {
    let (mut start, mut joined) = (0, String::new());
    while start < words.len() {
        let (mut end, mut cues) = (start + 1, &[][..]);
        joined.clear();
        for (length, word) in [&words[start]].into_iter().chain(after(words, start)).enumerate() {
            joined.push_str(&word.key);
            let Some(phrase) = vocabulary::phrase(&joined) else { break };
            if let Some(found) = &phrase.cues {
                (end, cues) = (start + length + 1, found);
            }
            if !phrase.has_longer {
                break;
            }
            joined.push(' ');
        }
        words[start..end].iter_mut().for_each(|word| word.cues = cues);
        start = end;
    }
}
