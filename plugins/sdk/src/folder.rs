//! The [`Folder`] type, and the lexical operations on paths that it rests on. `path` has the methods that read a
//! tool's text or ask the host.

use unicode_normalization::UnicodeNormalization;

/// An absolute, normalised path to compare with. It may as well name a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Folder {
    pub(crate) path: String,
    pub(crate) folded: String,
}

impl Folder {
    /// An absolute path that the host gave, in which no character has a second meaning.
    pub(crate) fn from_host(absolute: &str) -> Self {
        let path = normalise("", absolute);
        Self { folded: fold_case(&path), path }
    }

    /// Whether `other` is this folder or inside it, in the same letter case.
    pub fn contains(&self, other: &Self) -> bool {
        contains(&self.path, &other.path)
    }

    /// The path, with no `.`, `..`, doubled slash or trailing slash.
    pub fn as_str(&self) -> &str {
        &self.path
    }
}

/// The same text for any two spellings that differ only in letter case (`S`, `s` and `ſ`) or in how an accent
/// is composed. Some file systems, and some servers, take those for one name.
pub fn fold_case(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    text.nfd().flat_map(char::to_uppercase).flat_map(char::to_lowercase).collect()
}

pub(crate) fn contains(folder: &str, path: &str) -> bool {
    folder == "/" || path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

pub(crate) fn normalise(folder: &str, rest: &str) -> String {
    let mut path = String::with_capacity(folder.len() + 1 + rest.len());
    path.push_str(folder.trim_end_matches('/'));
    for component in rest.split('/') {
        step(&mut path, component);
    }
    or_root(path)
}

/// Follows one component. The root is the empty string here.
pub(crate) fn step(path: &mut String, component: &str) {
    match component {
        "" | "." => {}
        ".." => path.truncate(path.rfind('/').unwrap_or(0)),
        name => path.extend(["/", name]),
    }
}

pub(crate) fn or_root(path: String) -> String {
    if path.is_empty() { "/".into() } else { path }
}
