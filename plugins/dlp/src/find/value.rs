//! Tells a value that could be a secret from a placeholder, a name or a phrase.

use super::text::{is_one_of, mentions};

/// Any of these, as a word of a value, says that the reader is to put in their own.
const PLACEHOLDER_WORDS: [&str; 13] = [
    "your",
    "example",
    "placeholder",
    "changeme",
    "change",
    "here",
    "redacted",
    "dummy",
    "sample",
    "fake",
    "todo",
    "replace",
    "insert",
];

/// A value made of these alone only says what belongs there.
const GENERIC: [&str; 24] = [
    "my",
    "the",
    "some",
    "user",
    "db",
    "api",
    "key",
    "token",
    "secret",
    "password",
    "passwd",
    "pass",
    "pwd",
    "pw",
    "mypassword",
    "mysecretpassword",
    "mypass",
    "test",
    "foo",
    "bar",
    "null",
    "none",
    "true",
    "false",
];

fn words(value: &[u8]) -> impl Iterator<Item = &[u8]> {
    value.split(|byte| !byte.is_ascii_alphanumeric()).filter(|word| !word.is_empty())
}

/// A run that documentation puts where a key's own characters would be.
pub(super) fn has_filler(value: &[u8]) -> bool {
    mentions(value, &["xxxxxx", "0000000000"])
}

/// A variable, a template, a mask or an invitation.
pub(super) fn is_placeholder(value: &[u8]) -> bool {
    let is_variable = match value {
        [b'$', name @ ..] | [b'%', name @ .., b'%'] => {
            let is_name =
                |case: fn(&u8) -> bool| name.iter().all(|byte| case(byte) || !byte.is_ascii_alphabetic());
            !name.contains(&b'$') && (is_name(u8::is_ascii_uppercase) || is_name(u8::is_ascii_lowercase))
        }
        [b'{' | b'<' | b'[', .., b'}' | b'>' | b']'] | [b'%', b's' | b'v'] => true,
        _ => false,
    };
    is_variable
        || mentions(value, &["${", "$(", "{{", "#{", "%(", "[REDACTED", "***", "...", "xxxx", "…"])
        || words(value).any(|word| is_one_of(word, &PLACEHOLDER_WORDS))
        || words(value).all(|word| is_one_of(word, &GENERIC) || is_one_of(word, &["x", "xxx"]))
}

/// Several words, as in `signing_key_v2` or `self.pkcs8`.
pub(super) fn is_phrase(value: &[u8]) -> bool {
    let is_word = |word: &[u8]| {
        let letters = word.iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
        let (letters, digits) = word.split_at(letters);
        digits.len() <= 4 && digits.iter().all(u8::is_ascii_digit) && !is_random(letters)
    };
    words(value).count() > 1 && words(value).all(is_word)
}

/// Whether it changes between capitals, small letters and digits oftener than names do. Random letters and digits
/// change at two bytes in five by this count, and `CamelCase` at one in five.
pub(super) fn is_random(value: &[u8]) -> bool {
    let is_change = |pair: &&[u8]| {
        pair.iter().all(u8::is_ascii_alphanumeric)
            && (pair[0].is_ascii_digit() != pair[1].is_ascii_digit()
                || pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
    };
    value.len() >= 8 && value.windows(2).filter(is_change).count() * 9 >= value.len() * 2
}

/// Whether it has letters, and also the digits or signs that a word or a path lacks.
pub(super) fn is_mixed(value: &[u8]) -> bool {
    value.iter().any(u8::is_ascii_alphabetic)
        && value.iter().any(|byte| byte.is_ascii_digit() || b"!@#$%^&*+".contains(byte))
}
