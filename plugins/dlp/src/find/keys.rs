//! Finds keys by their form. Only the surroundings of long words are searched.

use std::ops::Range;

use super::formats::{FORMATS, KeyFormat};
use super::hit::{Hit, JWT};
use super::scan::Scan;
use super::text::{is_alphanumeric, is_digit, is_dotted, is_url_safe, run, seek, starts_word, tail};
use super::value::{has_filler, has_sample_word, has_sequence, is_phrase, is_published, is_random};
use super::{blocks, fragments, jwt};

/// Every key has this many letters, digits, `_` or `-` in a row, and few paths or URLs do.
const LONG_WORD: usize = 20;

pub(super) const TELEGRAM: &str = "telegram-token";
pub(super) const AZURE: &str = "azure-secret";

/// The lookup tables of the search for keys.
pub(super) struct KeyScanner {
    /// The formats with a prefix that starts with each byte.
    by_first_byte: Vec<Vec<(&'static [u8], &'static KeyFormat)>>,
}

impl KeyScanner {
    pub(super) fn new() -> Self {
        let mut by_first_byte = vec![Vec::new(); 256];
        for format in FORMATS {
            for prefix in format.prefixes.iter().map(|prefix| prefix.as_bytes()) {
                by_first_byte[usize::from(prefix[0])].push((prefix, format));
            }
        }
        Self { by_first_byte }
    }

    pub(super) fn find(&self, scan: &mut Scan) {
        let (text, mut at, mut end_of_base64) = (scan.text, 0, 0);
        let secrets = memchr::memchr_iter(b'~', text).filter_map(|mark| azure(text, mark));
        scan.hits.extend(secrets.map(|span| Hit { rule: AZURE, span }));
        while let Some(word) = long_word(text, at) {
            if word.start >= end_of_base64 {
                end_of_base64 = fragments::find(scan, word.clone(), end_of_base64).unwrap_or(end_of_base64);
            }
            at = word.start;
            while at < word.end {
                match starts_word(text, at).then(|| self.key_at(text, at)).flatten() {
                    Some(hit) => {
                        at = hit.span.end;
                        if is_sample(scan, &hit) {
                            scan.samples.push(hit.span.start);
                        } else {
                            scan.hits.push(hit);
                        }
                    }
                    None => at = next_start(text, at),
                }
            }
        }
    }

    fn key_at(&self, text: &[u8], start: usize) -> Option<Hit<'static>> {
        let rest = &text[start..];
        let (rule, length) = self.by_first_byte[usize::from(rest[0])]
            .iter()
            .filter(|(prefix, _)| rest.get(1) == prefix.get(1))
            .find_map(|(prefix, format)| {
                Some((format.rule, prefix.len() + body(rest.strip_prefix(*prefix)?, format)?))
            })
            .or_else(|| Some((JWT, jwt::length(rest)?)))
            .or_else(|| Some((TELEGRAM, telegram(text, start)?)))?;
        // A full stop after a key ends the sentence.
        let length = length - tail(&rest[..length], length, |byte| byte == b'.').len();
        Some(Hit { rule, span: start..start + length })
    }
}

/// The next long word, with whatever dots and slashes join to it: a key's prefix may be there.
fn long_word(text: &[u8], from: usize) -> Option<Range<usize>> {
    let start = blocks::long_word(text, from, LONG_WORD)?;
    let is_joined =
        |byte: u8| is_alphanumeric(byte) | (b'-'..=b'/').contains(&byte) | (byte == b'_') | (byte == b'+');
    Some(
        start - tail(&text[from..start], usize::MAX, is_joined).len()..seek(text, start, |byte| {
            !is_joined(byte)
        }),
    )
}

/// Whether the key is published, or is plainly made up and stands in a test or in documentation.
fn is_sample(scan: &Scan, Hit { rule, span }: &Hit) -> bool {
    if *rule == JWT {
        return jwt::is_sample(scan, span.clone());
    }
    let key = &scan.text[span.start..span.end.min(span.start + 128)];
    let body = key.rsplit(|&byte| byte == b'_').next().unwrap_or(key);
    let is_made_up = || has_sequence(key) || has_sample_word(&key[key.len().min(8)..]) || !is_random(key);
    is_published(key) || is_published(body) || is_made_up() && scan.place(span.start).has_samples()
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
