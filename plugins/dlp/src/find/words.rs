//! Splits names into words, and looks words up in fixed lists.

use std::sync::OnceLock;

use super::text::tail;

/// No list has a longer word.
pub(super) const LONGEST_WORD: usize = 16;

/// A list of words in small letters, written with white space between them.
pub(super) struct WordSet {
    words: &'static str,
    sorted: OnceLock<Vec<u128>>,
}

impl WordSet {
    pub(super) const fn new(words: &'static str) -> Self {
        Self { words, sorted: OnceLock::new() }
    }

    /// Whether it has `word`, in any letter case.
    pub(super) fn contains(&self, word: &[u8]) -> bool {
        let sorted = self.sorted.get_or_init(|| {
            let mut sorted: Vec<_> =
                self.words.split_whitespace().map(|word| pack(word.as_bytes())).collect();
            sorted.sort_unstable();
            sorted
        });
        word.len() <= LONGEST_WORD && sorted.binary_search(&pack(word)).is_ok()
    }

    /// Whether it has one of the [`words`] of `name`.
    pub(super) fn has_word_of(&self, name: &[u8]) -> bool {
        words(name).any(|word| self.contains(word))
    }
}

fn pack(word: &[u8]) -> u128 {
    word.iter().fold(0, |packed, byte| packed << 8 | u128::from(byte.to_ascii_lowercase()))
}

/// What stands before the last word of `name`, and that word. Digits belong to no word.
pub(super) fn split_last_word(name: &[u8]) -> (&[u8], &[u8]) {
    let name = &name[..name.len() - tail(name, usize::MAX, |byte| !byte.is_ascii_alphabetic()).len()];
    let small = tail(name, usize::MAX, |byte| byte.is_ascii_lowercase()).len();
    let most_capitals = if small == 0 { usize::MAX } else { 1 };
    let capitals = tail(&name[..name.len() - small], most_capitals, |byte| byte.is_ascii_uppercase()).len();
    name.split_at(name.len() - small - capitals)
}

/// The words of a name in `snake_case`, `kebab-case` or `camelCase`, from the last to the first.
pub(super) fn words(mut name: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let word;
        (name, word) = split_last_word(name);
        (!word.is_empty()).then_some(word)
    })
}
