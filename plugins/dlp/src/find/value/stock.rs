//! Recognises the words that people reach for when they need a value and no secret.

use super::grade::Strength;
use super::randomness::has_sequence;
use crate::find::text::{is_digit, mentions, run};
use crate::find::words::{LONGEST_WORD, WordSet, words};

/// Any of these says that a value is made up, or that the reader is to put in their own.
static SAMPLE_WORDS: WordSet = WordSet::new(
    "your example placeholder changeme changeit change here redacted masked dummy sample fake mock stub todo tbd
     replace insert test testing dev development local localhost demo insecure unsafe invalid wrong synthetic unused
     foo xxx",
);

/// A value made of these alone is a default, or says what belongs there.
static STOCK_WORDS: WordSet = WordSet::new(
    "my the some any not no real very super top strong secure long random new old other another me please set it this
     is user username db api key token secret secrets password passwd passphrase pass pwd pw word phrase admin root
     guest default app client server access auth jwt session value string bar baz abc def xyz qwerty asdf letmein
     hunter hello world welcome null none nil true false undefined required optional empty postgres postgresql pg mysql
     mariadb mongo mongodb redis rabbit rabbitmq minio elastic keycloak grafana oracle docker vagrant wordpress airflow
     django flask rails cassandra tiger masterkey keyboard cat sekret sekrit",
);

/// A longer value is no default.
const STOCK_BYTES: usize = 48;

pub(in crate::find) fn has_sample_word(value: &[u8]) -> bool {
    // A random string has short words by chance, but not between separators.
    let is_sample = |word: &[u8]| word.len() > 3 && SAMPLE_WORDS.contains(word);
    words(value).any(is_sample)
        || value.split(|byte| b"-_. ".contains(byte)).any(|word| SAMPLE_WORDS.contains(word))
        || mentions(value, &["example", "changeme", "dummy"])
}

/// None unless `value` is stock words, with at most signs and a few digits between them.
pub(super) fn strength(value: &[u8]) -> Option<Strength> {
    if value.len() > STOCK_BYTES || !value.iter().any(u8::is_ascii_alphabetic) {
        return None;
    }
    let (is_sample, is_disguised) = match spell(value, |byte| byte) {
        Some(is_sample) => (is_sample, false),
        None => (spell(value, undo_leetspeak)?, true),
    };
    let is_decorated =
        is_disguised || value.iter().any(|byte| byte.is_ascii_digit() || b"!@#$%^&*".contains(byte));
    Some(if is_decorated && !is_sample { Strength::Weak } else { Strength::None })
}

/// Splits `value` into listed words, reading each byte as `letter_of` does. Says whether one is a sample word.
fn spell(value: &[u8], letter_of: impl Fn(u8) -> u8) -> Option<bool> {
    let letters: Vec<u8> = value.iter().map(|&byte| letter_of(byte)).collect();
    let mut reached = [None; STOCK_BYTES + 1];
    reached[0] = Some(false);
    for start in 0..value.len() {
        let Some(is_sample) = reached[start] else { continue };
        let mut reach = |length: usize, found: bool| {
            reached[start + length] = reached[start + length].max(Some(is_sample || found));
        };
        let digits = run(value, start, STOCK_BYTES, is_digit);
        if !digits.is_empty() && (digits.len() <= 4 || has_sequence(digits) || digits == b"12345") {
            reach(digits.len(), false);
        } else if value[start].is_ascii_punctuation() {
            reach(1, false);
        }
        let letters = run(&letters, start, LONGEST_WORD, |byte| byte.is_ascii_alphabetic());
        for word in (2..=letters.len()).map(|length| &letters[..length]) {
            let found = SAMPLE_WORDS.contains(word);
            if found || STOCK_WORDS.contains(word) {
                reach(word.len(), found);
            }
        }
    }
    reached[value.len()]
}

fn undo_leetspeak(byte: u8) -> u8 {
    match byte {
        b'0' => b'o',
        b'1' => b'i',
        b'3' => b'e',
        b'4' | b'@' => b'a',
        b'5' | b'$' => b's',
        b'7' => b't',
        other => other,
    }
}
