//! Finds keys by their form. Only the surroundings of long words are searched.

use std::ops::Range;

use memchr::memchr_iter;

use super::formats::{FORMATS, KeyFormat};
use super::hit::{Hit, JWT};
use super::text::{is_alphanumeric, is_digit, is_dotted, is_url_safe, run, seek, starts_word, tail};
use super::value::{has_filler, is_phrase, is_random};

/// Every key has this many letters, digits, `_` or `-` in a row, and few paths or URLs do.
const LONG_WORD: usize = 20;

/// A header with a certificate chain is longer, and rare; the bound keeps a word of many `eyJ` linear.
const JWT_HEADER_BYTES: usize = 512;

pub(super) const TELEGRAM: &str = "telegram-token";
pub(super) const AZURE: &str = "azure-secret";

/// The lookup tables of the search for keys.
pub(super) struct KeyScanner {
    /// The formats with a prefix that starts with each byte.
    by_first_byte: Vec<Vec<(&'static [u8], &'static KeyFormat)>>,
    /// A table, because this is asked of most bytes.
    is_in_word: [bool; 256],
}

impl KeyScanner {
    pub(super) fn new() -> Self {
        let mut by_first_byte = vec![Vec::new(); 256];
        for format in FORMATS {
            for prefix in format.prefixes.iter().map(|prefix| prefix.as_bytes()) {
                by_first_byte[usize::from(prefix[0])].push((prefix, format));
            }
        }
        let is_in_word = std::array::from_fn(|byte| is_url_safe(byte as u8));
        Self { by_first_byte, is_in_word }
    }

    pub(super) fn find(&self, text: &[u8], hits: &mut Vec<Hit>) {
        hits.extend(
            memchr_iter(b'~', text)
                .filter_map(|mark| azure(text, mark))
                .map(|span| Hit { rule: AZURE, span }),
        );
        let mut at = 0;
        while let Some(word) = self.long_word(text, at) {
            at = word.start;
            while at < word.end {
                match starts_word(text, at).then(|| self.key_at(text, at)).flatten() {
                    Some(hit) => {
                        at = hit.span.end;
                        hits.push(hit);
                    }
                    None => at = next_start(text, at),
                }
            }
        }
    }

    /// The next long word, with whatever dots and slashes join to it: a key's prefix may be there. Each window is
    /// read from its end, so that most bytes of ordinary text are never read.
    fn long_word(&self, text: &[u8], from: usize) -> Option<Range<usize>> {
        let is_break = |&byte: &u8| !self.is_in_word[usize::from(byte)];
        let mut start = from;
        while let Some(last) = text.get(start..start + LONG_WORD)?.iter().rposition(is_break) {
            start += last + 1;
        }
        let is_joined = |byte: u8| {
            is_alphanumeric(byte) | (b'-'..=b'/').contains(&byte) | (byte == b'_') | (byte == b'+')
        };
        Some(
            start - tail(&text[from..start], usize::MAX, is_joined).len()..seek(text, start, |byte| {
                !is_joined(byte)
            }),
        )
    }

    fn key_at(&self, text: &[u8], start: usize) -> Option<Hit<'static>> {
        let rest = &text[start..];
        let (rule, length) = self.by_first_byte[usize::from(rest[0])]
            .iter()
            .filter(|(prefix, _)| rest.get(1) == prefix.get(1))
            .find_map(|(prefix, format)| {
                Some((format.rule, prefix.len() + body(rest.strip_prefix(*prefix)?, format)?))
            })
            .or_else(|| Some((JWT, jwt(rest)?)))
            .or_else(|| Some((TELEGRAM, telegram(text, start)?)))?;
        // A full stop after a key ends the sentence.
        let length = length - tail(&rest[..length], length, |byte| byte == b'.').len();
        Some(Hit { rule, span: start..start + length })
    }
}

/// The next place after `at` where a word may start.
fn next_start(text: &[u8], at: usize) -> usize {
    match text[..at] {
        [.., b'\\' | b'%'] | [.., b'%', _] => at + 1,
        _ => seek(text, at, |byte| !is_alphanumeric(byte)) + 1,
    }
}

/// The length of what follows the prefix, if that is a key's.
fn body(rest: &[u8], format: &KeyFormat) -> Option<usize> {
    // Enough to get past the account numbers that some keys start with.
    let start = run(
        rest,
        0,
        if format.is_exact { format.min_length } else { format.min_length.max(64) },
        format.alphabet,
    );
    if start.len() < format.min_length || has_filler(start) || is_phrase(start) {
        return None;
    }
    if format.is_exact {
        return rest
            .get(format.min_length)
            .is_none_or(|&next| !is_alphanumeric(next))
            .then_some(format.min_length);
    }
    Some(run(rest, 0, usize::MAX, format.alphabet).len())
}

/// A JSON header in base64url and at least two more parts, of which a signature may be empty.
fn jwt(rest: &[u8]) -> Option<usize> {
    let header = run(rest.strip_prefix(b"eyJ")?, 0, JWT_HEADER_BYTES, is_url_safe).len() + 3;
    let after = rest[header..].strip_prefix(b".")?;
    let is_whole = after.starts_with(b"eyJ") || run(after, 0, 40, is_dotted).len() == 40;
    (header >= 15 && is_whole).then(|| run(rest, 0, usize::MAX, is_dotted).len())
}

/// An Entra client secret has its mark, a digit and `Q~`, after three of its at most 40 bytes.
fn azure(text: &[u8], mark: usize) -> Option<Range<usize>> {
    let [.., _, _, _, b'7' | b'8', b'Q'] = text[..mark] else { return None };
    let start = mark - 5;
    let secret = run(text, start, 48, |byte| is_dotted(byte) || byte == b'~');
    (secret.len() >= 37).then_some(start..start + secret.len().min(40))
}

/// The part after a bot's number and a colon.
fn telegram(text: &[u8], start: usize) -> Option<usize> {
    let number = tail(text[..start].strip_suffix(b":")?, 16, is_digit);
    let secret = run(text, start, 37, is_url_safe);
    let fits = number.len() >= 8 && secret.starts_with(b"AA") && (34..=36).contains(&secret.len());
    (fits && is_random(secret)).then_some(secret.len())
}
