//! Reads a heading as words, for the columns that a form names in its author's own way.

use unicode_normalization::UnicodeNormalization;

/// How much of a heading is read. A form's longest question is shorter.
const LABEL_BYTES: usize = 300;

/// Words that say nothing of what a column holds, in English, Spanish, French and Tagalog.
const FILLERS: &str = "a an the of in at on to for by and or is are was were been has have did do does it there this \
    that what which how your you please select enter give s de del la el los las al en y o u es son fue fueron hay \
    cual cuales que se su le les du des d l et ou au est sont ont ete il quel quelle quels votre ng ang mga na sa";

/// Lower-case words without accents or punctuation, by which names are compared.
pub(crate) fn folded(text: &str) -> String {
    let plain = text.nfkd().filter(|letter| !('\u{300}'..='\u{36f}').contains(letter));
    let plain: String = plain.flat_map(char::to_lowercase).collect();
    let is_gap = |letter: char| {
        letter.is_whitespace()
            || (letter.is_ascii() && !letter.is_alphanumeric())
            || matches!(letter, '¿' | '¡')
    };
    let words = plain.split(|letter| is_gap(letter) || ('\u{2000}'..='\u{206f}').contains(&letter));
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// The words of a short text, in lower case and without accents.
///
/// They are compared with lists of words between spaces, in which `*` stands for any start or ending.
#[derive(Clone, Default)]
pub(crate) struct Words(Vec<String>);

fn is_listed(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|known| match known.strip_suffix('*') {
        Some(start) => start.strip_prefix('*').map_or(word.starts_with(start), |part| word.contains(part)),
        None => word == known,
    })
}

impl Words {
    pub(crate) fn of(text: &str) -> Self {
        let (mut spaced, mut follows_lower_case) = (String::new(), false);
        for letter in wardpost_model::cut(text, LABEL_BYTES).chars() {
            if follows_lower_case && letter.is_uppercase() {
                spaced.push(' ');
            }
            spaced.push(letter);
            follows_lower_case = letter.is_lowercase();
        }
        let plain = folded(&spaced);
        let words = plain.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
        Self(words.map(str::to_owned).collect())
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    pub(crate) fn has(&self, list: &str) -> bool {
        self.iter().any(|word| is_listed(word, list))
    }

    pub(crate) fn starts_with(&self, list: &str) -> bool {
        self.iter().next().is_some_and(|word| is_listed(word, list))
    }

    /// How many words are in none of `lists`, leaving out fillers and a question's number such as `q12`.
    pub(crate) fn others(&self, lists: &[&str]) -> usize {
        let is_number = |word: &str| word.len() <= 3 && word.contains(|letter: char| letter.is_ascii_digit());
        let is_known = |word| lists.iter().chain([&FILLERS]).any(|list| is_listed(word, list));
        self.iter().filter(|word| !is_number(word) && !is_known(word)).count()
    }

    pub(crate) fn and(&self, more: &Self) -> Self {
        Self([&self.0[..], &more.0[..]].concat())
    }
}

/// A heading such as `group/question`, as KoboToolbox and ODK write it. Most have no group.
pub(crate) struct Label {
    /// The innermost group. For one option of a question with several answers, this is that question.
    pub(crate) group: Words,
    pub(crate) question: Words,
    /// The HXL tag and its attributes.
    pub(crate) tag: Words,
}

/// Splits a heading at its last slash that is not in brackets.
pub(super) fn split_group(heading: &str) -> Option<(&str, &str)> {
    let mut depth = 0;
    let mut is_separator = |letter| {
        depth += i32::from(matches!(letter, ')' | ']')) - i32::from(matches!(letter, '(' | '['));
        letter == '/' && depth <= 0
    };
    let (index, _) = heading.char_indices().rev().find(|(_, letter)| is_separator(*letter))?;
    Some((heading.get(..index)?, heading.get(index + 1..)?))
}

impl Label {
    pub(super) fn new(heading: &str, tag: &str) -> Self {
        let (groups, question) = split_group(heading).unwrap_or(("", heading));
        let group = split_group(groups).map_or(groups, |(_, innermost)| innermost);
        Self { group: Words::of(group), question: Words::of(question), tag: Words::of(tag) }
    }

    pub(crate) fn whole(&self) -> Words {
        self.group.and(&self.question).and(&self.tag)
    }

    /// Whether it is about an account, as `user.location` and `user.created_at` are, and not about the row.
    pub(crate) fn is_of_account(&self) -> bool {
        self.whole().starts_with("user author account profile owner usuario utilisateur")
    }
}
