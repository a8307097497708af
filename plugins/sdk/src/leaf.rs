//! A string of a JSON value, with its path.

/// A string inside a JSON value, with its escapes decoded.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Leaf {
    /// Where it is, as a JSON Pointer such as `/paths/0`.
    pub path: String,
    /// The string.
    pub text: String,
}

impl Leaf {
    /// The string `text` at the JSON Pointer `path`.
    pub fn new(path: impl Into<String>, text: impl Into<String>) -> Self {
        Self { path: path.into(), text: text.into() }
    }

    /// The keys and indices that lead to the string, outermost first.
    pub fn keys(&self) -> impl Iterator<Item = String> {
        self.path.split('/').skip(1).map(unescape_key)
    }
}

/// `key` as one step of a JSON Pointer.
pub(crate) fn pointer_step(key: &str) -> String {
    format!("/{}", key.replace('~', "~0").replace('/', "~1"))
}

/// The key that one step of a JSON Pointer, without its slash, stands for.
pub(crate) fn unescape_key(step: &str) -> String {
    step.replace("~1", "/").replace("~0", "~")
}
