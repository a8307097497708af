//! Grades a value by its own bytes: from a placeholder, through a password that a person chose, to a random key.

mod escapes;
mod grade;
mod placeholder;
mod randomness;
mod samples;
mod stock;

use self::escapes::unescaped;
pub(super) use self::grade::Strength;
pub(super) use self::placeholder::has_filler;
use self::placeholder::{is_hash, is_placeholder, is_reference};
pub(super) use self::randomness::{has_sequence, is_phrase, is_random};
pub(super) use self::samples::{is_published, is_test_number, is_test_only_card};
pub(super) use self::stock::has_sample_word;
use super::text::{decode_base64, is_base64, is_digit, mentions};
use super::words::WordSet;

/// How much of a value is examined. One that is a secret is taken whole, however long.
pub(super) const EXAMINED_BYTES: usize = 144;

/// A sentence has one of these, and a passphrase seldom does.
static GRAMMAR: WordSet = WordSet::new(
    "a an the is are was be been to of for in on at by or and not no if it this that with from as must should can
     cannot will has have do does you please enter required invalid wrong incorrect missing optional none string str
     de la le du des di del der die das",
);

static SECRET_WORDS: WordSet =
    WordSet::new("pass pw pwd key keys token tokens auth credential credentials env");

pub(super) fn strength(value: &[u8]) -> Strength {
    let value = &value[..value.len().min(EXAMINED_BYTES)];
    if value.len() < 4
        || is_placeholder(value)
        || is_reference(value)
        || is_hash(value)
        || is_published(value)
    {
        return Strength::None;
    }
    if let Some(plain) = unescaped(value).filter(|plain| !is_generated(plain)) {
        return strength(&plain);
    }
    if value.contains(&b' ') {
        return strength_of_passphrase(value);
    }
    if let Some(decoded) = decoded_text(value) {
        let password = decoded.splitn(2, |&byte| byte == b':').last().unwrap_or_default();
        // What is in base64 may be `key:` or `key:x`, as for services that take a key in the user's place.
        return match strength(password) {
            _ if is_random(&decoded[..decoded.len() - password.len()]) && password.len() < 4 => {
                Strength::Random
            }
            strength => strength,
        };
    }
    if let Some(strength) = stock::strength(value) {
        return strength;
    }
    let has_random_part =
        value.split(|byte| b"-_.:".contains(byte)).any(|part| part.len() >= 16 && is_random(part));
    if has_random_part || is_generated(value) {
        return if has_sequence(value) { Strength::Chosen } else { Strength::Random };
    }
    strength_of_words(value)
}

/// Whether it is random, and no variation on a word that says otherwise.
fn is_generated(value: &[u8]) -> bool {
    is_random(value) && !has_sample_word(value) && !(value.len() < 16 && mentions(value, &["p@ss", "passw"]))
}

/// The text that `value` encodes, if it is the base64 of one.
pub(super) fn decoded_text(value: &[u8]) -> Option<Vec<u8>> {
    let is_encoded =
        value.len() >= 8 && value.len().is_multiple_of(4) && value.iter().all(|&byte| is_base64(byte));
    let decoded = is_encoded.then(|| decode_base64(value))?;
    let text = decoded.trim_ascii_end();
    (text.len() >= 4 && text.iter().all(|&byte| (b' '..=b'~').contains(&byte) || byte == b'\n'))
        .then(|| text.to_vec())
}

/// Whether it has letters, and also the digits or signs that a word or a path lacks.
pub(super) fn is_mixed(value: &[u8]) -> bool {
    value.iter().any(u8::is_ascii_alphabetic)
        && value.iter().any(|byte| byte.is_ascii_digit() || b"!@#$%^&*+".contains(byte))
}

fn names_a_secret(value: &[u8]) -> bool {
    mentions(value, &["passw", "passphrase", "secret"]) || SECRET_WORDS.has_word_of(value)
}

/// More than `camelCase` has, among small letters.
fn has_scattered_capitals(value: &[u8]) -> bool {
    let capitals = value.iter().filter(|byte| byte.is_ascii_uppercase()).count();
    value.iter().all(u8::is_ascii_alphabetic) && capitals * 3 > value.len() && capitals + 3 <= value.len()
}

fn strength_of_words(value: &[u8]) -> Strength {
    let is_constant = value.contains(&b'_') && !value.iter().any(u8::is_ascii_lowercase);
    let is_one_word = value.iter().all(u8::is_ascii_lowercase);
    if value.iter().all(|&byte| is_digit(byte)) {
        if value.len() < 6 || has_sequence(value) { Strength::None } else { Strength::Words }
    } else if is_constant || has_sample_word(value) || !value.iter().any(u8::is_ascii_alphabetic) {
        Strength::None
    } else if names_a_secret(value) {
        if is_mixed(value) || is_one_word { Strength::Weak } else { Strength::None }
    } else if value.len() < 7 || value.strip_suffix(b"123").is_some_and(|word| word.len() < 9) {
        Strength::Weak
    } else if is_mixed(value) || has_scattered_capitals(value) {
        Strength::Chosen
    } else if value.split(|byte| b"-_".contains(byte)).count() == 2 {
        Strength::Weak
    } else {
        Strength::Words
    }
}

/// Tells `rdsj rvfd ssug ldrw` and `marble otter violin cloud` from a label or a sentence.
fn strength_of_passphrase(value: &[u8]) -> Strength {
    let words = || value.split(|&byte| byte == b' ');
    let is_word = |word: &[u8]| {
        !word.is_empty() && word.iter().all(|byte| byte.is_ascii_alphanumeric() || b"!@#$%&*-".contains(byte))
    };
    let is_app_password = words().count() >= 4 && words().all(|word| word.len() == 4 && is_word(word));
    if is_app_password && is_random(&words().collect::<Vec<_>>().concat()) && !value.starts_with(b"abcd") {
        Strength::Random
    } else if value.len() >= 48
        && words().any(|word| word.len() >= 20 && is_random(word))
        && words().count() < 6
    {
        // A generator that draws from all printable characters, such as WordPress's, draws spaces too.
        Strength::Random
    } else if words().count() < 3 && !words().any(is_mixed)
        || !words().all(is_word)
        || names_a_secret(value)
        || has_sample_word(value)
    {
        Strength::None
    } else if words().any(|word| GRAMMAR.contains(word)) {
        Strength::Weak
    } else {
        Strength::Words
    }
}
