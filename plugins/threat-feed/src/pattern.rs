//! Command and text patterns: runs of words, with `*` for any words between them.

use crate::{normalize, shell};

/// A compiled command or text indicator.
#[derive(Clone, Hash)]
pub(crate) struct Pattern {
    pub(crate) is_command: bool,
    phrases: Vec<Vec<String>>,
}

impl Pattern {
    /// A pattern of shell words. `None` if it has no letter or digit, by which a search could find it.
    pub(crate) fn command(value: &str) -> Option<Self> {
        let words = command_words(&shell::split(value));
        Self::new(true, words.split(|word| word == "*").map(<[_]>::to_vec))
    }

    /// A pattern of words in prose, likewise.
    pub(crate) fn text(value: &str) -> Option<Self> {
        Self::new(false, normalize::fold_width(value).split('*').map(text_words))
    }

    fn new(is_command: bool, phrases: impl Iterator<Item = Vec<String>>) -> Option<Self> {
        let phrases = phrases.filter(|phrase| !phrase.is_empty()).collect();
        Some(Self { is_command, phrases }).filter(|pattern| pattern.anchor().is_some())
    }

    /// A word that every match has: a command's program, or a text's longest and so probably rarest.
    pub(crate) fn anchor(&self) -> Option<&str> {
        let mut parts = self.phrases.iter().flatten().flat_map(|word| plain_words(word));
        if self.is_command { parts.next() } else { parts.max_by_key(|part| part.len()) }
    }

    pub(crate) fn is_in(&self, words: &[String]) -> bool {
        let find = |mut rest: &[String]| {
            self.phrases.iter().all(|phrase| {
                let start = rest.windows(phrase.len()).position(|window| window == phrase);
                start.map(|start| rest = &rest[start + phrase.len()..]).is_some()
            })
        };
        if self.is_command { words.split(|word| shell::ends_command(word)).any(find) } else { find(words) }
    }
}

pub(crate) fn plain_words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty())
}

pub(crate) fn text_words(text: &str) -> Vec<String> {
    plain_words(text).map(str::to_lowercase).collect()
}

/// `/bin/rm -r -f ~/` and `rm -fr $HOME` become the same words.
pub(crate) fn command_words(words: &[String]) -> Vec<String> {
    let is_flags = |word: &str| {
        word.strip_prefix('-')
            .is_some_and(|rest| !rest.is_empty() && rest.bytes().all(|byte| byte.is_ascii_alphabetic()))
    };
    let group = |group: &[String]| {
        let word = normalize::lower(&group.concat()).into_owned();
        if is_flags(&group[0]) {
            let mut letters: Vec<char> = word.chars().collect();
            letters.sort_unstable();
            letters.dedup();
            return letters.into_iter().collect();
        }
        match word.rsplit_once("/bin/").map_or(&*word, |(_, program)| program) {
            "~/" | "~/*" | "$home" | "$home/*" | "$home/" | "${home}" | "${home}/" => "~".to_owned(),
            word => word.to_owned(),
        }
    };
    words
        .chunk_by(|one, next| is_flags(one) && is_flags(next))
        .map(group)
        .filter(|word| word != "--")
        .collect()
}
