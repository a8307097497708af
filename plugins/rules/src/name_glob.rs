//! The globs of a rule's `tools` and `agents`.

use std::cell::LazyCell;

use globset::{Glob, GlobMatcher};

/// The characters that are not literal in a glob.
const SPECIAL: [char; 7] = ['*', '?', '[', ']', '{', '}', '\\'];

type LazyMatcher = LazyCell<GlobMatcher, Box<dyn FnOnce() -> GlobMatcher>>;

/// A glob for a name. Compiling a regex for each would be most of the time that a long list of rules takes to load.
pub(crate) struct NameGlob {
    text: String,
    /// `None` if it has no wildcard but `*`.
    matcher: Option<Box<LazyMatcher>>,
}

impl NameGlob {
    pub(crate) fn new(text: &str) -> Result<Self, String> {
        if !text.contains(|it| it != '*' && SPECIAL.contains(&it)) && !text.contains("**") {
            return Ok(Self { text: text.into(), matcher: None });
        }
        let glob =
            Glob::new(text).map_err(|error| format!("`{text}` is not a valid glob: {}", error.kind()))?;
        let matcher = LazyMatcher::new(Box::new(move || glob.compile_matcher()));
        Ok(Self { text: text.into(), matcher: Some(Box::new(matcher)) })
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.text
    }

    pub(crate) fn is_literal(&self) -> bool {
        !self.text.contains(SPECIAL)
    }

    /// What every name that it matches starts with. A `**` may take the slash beside it.
    pub(crate) fn prefix(&self) -> &str {
        self.text.split(SPECIAL).next().unwrap_or_default().trim_end_matches('/')
    }

    /// What every name that it matches ends with.
    pub(crate) fn suffix(&self) -> &str {
        self.text.rsplit(SPECIAL).next().unwrap_or_default().trim_start_matches('/')
    }

    pub(crate) fn is_match(&self, name: &str) -> bool {
        if let Some(matcher) = &self.matcher {
            return name.starts_with(self.prefix()) && matcher.is_match(name);
        }
        let mut parts = self.text.split('*');
        let rest = parts.next().and_then(|first| name.strip_prefix(first));
        let Some(last) = parts.next_back() else { return rest == Some("") };
        let inner = rest.and_then(|rest| rest.strip_suffix(last));
        inner.and_then(|inner| parts.try_fold(inner, |rest, part| Some(rest.split_once(part)?.1))).is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_matches_what_globset_matches_and_knows_both_ends() {
        let globs = [
            "", "a", "*", "a*", "*a", "a*a", "*a*b*", "a*b*a", "a?", "{a,b}a", "**/a", "a/**", "\\*a", "[ab]",
        ];
        let names = ["", "a", "b", "aa", "ab", "ba", "aba", "abba", "a/b", "b/a", "a/", "*a", "a\nb"];
        for (text, name) in globs.into_iter().flat_map(|text| names.map(|name| (text, name))) {
            let (ours, theirs) = (NameGlob::new(text).unwrap(), Glob::new(text).unwrap().compile_matcher());
            assert_eq!(ours.is_match(name), theirs.is_match(name), "{text} on {name}");
            let has_ends = name.starts_with(ours.prefix()) && name.ends_with(ours.suffix());
            assert!(has_ends || !theirs.is_match(name), "{text} on {name}");
        }
    }
}
