//! A word after expansion, and the operations on its text.

use std::rc::Rc;

/// More than anyone writes `{a,b}` to get.
const MAX_BRACE_WORDS: usize = 256;

/// A longer word is no path.
const MAX_BRACE_BYTES: usize = 4096;

/// One field that a program is given, or text that one prints.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Word {
    pub(crate) text: Rc<str>,
    /// Whether it stands for the names that its wildcards match.
    pub(crate) is_glob: bool,
}

impl Word {
    pub(crate) fn literal(text: &str) -> Self {
        Self { text: text.into(), is_glob: false }
    }

    /// Other text that was made from this word.
    pub(crate) fn with_text(&self, text: &str) -> Self {
        Self { text: text.into(), is_glob: self.is_glob }
    }

    /// The shell's globs for a pattern of `find` or `grep`, where a leading `*` also matches a name's first dot.
    pub(crate) fn name_globs(&self) -> impl Iterator<Item = Self> {
        let hidden = self.text.strip_prefix('*').filter(|rest| rest.starts_with('.') && *rest != ".*");
        [&*self.text].into_iter().chain(hidden).map(|text| Self { text: text.into(), is_glob: true })
    }

    /// What listing this path may print: some file in it, and the path itself if its name could be a file's.
    pub(crate) fn with_children(&self) -> impl Iterator<Item = Self> + use<> {
        let name = file_name(&self.text);
        let itself = (name.contains('.') && !matches!(name, "." | "..")).then(|| self.clone());
        [self.with_text(&format!("{}/$", self.text))].into_iter().chain(itself)
    }

    pub(crate) fn has_space(&self) -> bool {
        self.text.contains(char::is_whitespace)
    }
}

/// `words` as one line.
pub(crate) fn joined(words: &[Word]) -> Word {
    let text = Vec::from_iter(words.iter().map(|word| &*word.text)).join(" ");
    Word { text: text.into(), is_glob: words.iter().any(|word| word.is_glob) }
}

pub(crate) fn is_option(word: &str) -> bool {
    word.starts_with('-') && word != "-"
}

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub(crate) fn is_separator(character: char) -> bool {
    character.is_whitespace() || "\"'`;|&<>()=,".contains(character)
}

/// Every run of characters between white space, quotes and operators. This finds a path inside a quoted script too.
pub fn fragments(text: &str) -> impl Iterator<Item = &str> {
    text.split(is_separator)
}

/// The words that each `{a,b}` in `text` stands for, in order. `None` if they are too many or too long.
pub fn expand_braces(text: &str) -> Option<Vec<String>> {
    let (mut done, mut pending) = (Vec::new(), vec![text.to_owned()]);
    while let Some(word) = pending.pop() {
        let Some((before, choices, after)) = innermost_list(&word) else {
            done.push(word);
            continue;
        };
        let count = done.len() + pending.len() + choices.split(',').count();
        if count > MAX_BRACE_WORDS || word.len() > MAX_BRACE_BYTES {
            return None;
        }
        pending.extend(choices.rsplit(',').map(|choice| [before, choice, after].concat()));
    }
    Some(done)
}

/// The text before, inside and after the first pair of braces that has a comma and no other brace in it.
fn innermost_list(text: &str) -> Option<(&str, &str, &str)> {
    text.match_indices('{').find_map(|(start, _)| {
        let (before, rest) = (text.get(..start)?, text.get(start + 1..)?);
        let (choices, after) = rest.split_at_checked(rest.find(['{', '}'])?)?;
        choices.contains(',').then_some((before, choices, after.strip_prefix('}')?))
    })
}
