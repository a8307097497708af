//! Small readings of bytes that the searches share.

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

/// The bytes from `start` on for which `holds`, at most `max_length` of them.
pub(super) fn run(text: &[u8], start: usize, max_length: usize, holds: impl Fn(u8) -> bool) -> &[u8] {
    let rest = text.get(start..).unwrap_or_default();
    &rest[..rest.iter().take(max_length).take_while(|&&byte| holds(byte)).count()]
}

/// Where the first byte from `start` on is for which `holds`, or the end. Whole blocks are tested without a branch,
/// which the compiler turns into vector instructions.
pub(super) fn seek(text: &[u8], start: usize, holds: impl Fn(u8) -> bool) -> usize {
    let (blocks, _) = text[start..].as_chunks::<16>();
    let is_clear = |block: &&[u8; 16]| block.iter().fold(0, |any, &byte| any | u8::from(holds(byte))) == 0;
    let start = start + 16 * blocks.iter().take_while(is_clear).count();
    start + run(text, start, 16, |byte| !holds(byte)).len()
}

/// Like [`run`], backwards from the end.
pub(super) fn tail(text: &[u8], max_length: usize, holds: impl Fn(u8) -> bool) -> &[u8] {
    &text[text.len() - text.iter().rev().take(max_length).take_while(|&&byte| holds(byte)).count()..]
}

/// Where the spaces and tabs from `start` on end. Names are padded to line up, and lines are indented.
pub(super) fn skip_blanks(text: &[u8], start: usize) -> usize {
    text.len().min(start + run(text, start, 64, |byte| byte == b' ' || byte == b'\t').len())
}

/// The letters that end at `end`, less that of an escape such as `\n` before them.
pub(super) fn word_before(text: &[u8], end: usize) -> &[u8] {
    let word = tail(&text[..end], 32, |byte| byte.is_ascii_alphabetic());
    if text[..end - word.len()].ends_with(b"\\") { word.get(1..).unwrap_or_default() } else { word }
}

/// The bytes within `reach` of `at`.
pub(super) fn around(text: &[u8], at: usize, reach: usize) -> &[u8] {
    &text[at.saturating_sub(reach)..text.len().min(at + reach)]
}

/// What `encoded` stands for in either alphabet of base64, with or without padding. Empty if it is not base64.
pub(super) fn decode_base64(encoded: &[u8]) -> Vec<u8> {
    const LENIENT: GeneralPurpose = GeneralPurpose::new(
        &STANDARD,
        GeneralPurposeConfig::new()
            .with_decode_allow_trailing_bits(true)
            .with_decode_padding_mode(DecodePaddingMode::Indifferent),
    );
    let standard = encoded.iter().map(|byte| match byte {
        b'-' => b'+',
        b'_' => b'/',
        other => *other,
    });
    LENIENT.decode(Vec::from_iter(standard)).unwrap_or_default()
}

/// Whether a word may begin at `start`. Texts often hold JSON or URLs, where `\n` or `%20` ends the one before.
pub(super) fn starts_word(text: &[u8], start: usize) -> bool {
    match text[..start] {
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', b'0'..=b'3', _] => true,
        [.., last] => !last.is_ascii_alphanumeric(),
        [] => true,
    }
}

/// Whether `text` holds any of `words`, in either case.
pub(super) fn mentions(text: &[u8], words: &[&str]) -> bool {
    words.iter().map(|word| word.as_bytes()).any(|word| {
        let mut starts =
            memchr::memchr2_iter(word[0].to_ascii_lowercase(), word[0].to_ascii_uppercase(), text);
        starts.any(|start| {
            text.get(start..start + word.len()).is_some_and(|part| part.eq_ignore_ascii_case(word))
        })
    })
}

pub(super) fn ends_with(text: &[u8], word: &str) -> bool {
    text.len()
        .checked_sub(word.len())
        .is_some_and(|start| text[start..].eq_ignore_ascii_case(word.as_bytes()))
}

pub(super) fn is_one_of(text: &[u8], words: &[&str]) -> bool {
    words.iter().any(|word| text.eq_ignore_ascii_case(word.as_bytes()))
}

/// It has no branch, which the letters and digits of a hash would keep mispredicting.
pub(super) const fn is_alphanumeric(byte: u8) -> bool {
    is_digit(byte) | ((byte | 0x20).wrapping_sub(b'a') < 26)
}

pub(super) const fn is_digit(byte: u8) -> bool {
    byte.is_ascii_digit()
}

pub(super) const fn is_url_safe(byte: u8) -> bool {
    is_alphanumeric(byte) || matches!(byte, b'_' | b'-')
}

pub(super) const fn is_dotted(byte: u8) -> bool {
    is_url_safe(byte) || byte == b'.'
}

pub(super) const fn is_base64(byte: u8) -> bool {
    is_alphanumeric(byte) || matches!(byte, b'+' | b'/' | b'=')
}
