//! The part of a message that is judged: one JSON value, its strings, and their redaction.

mod walk;

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::json::{Json, JsonError, Limits, Node, quote};
pub use walk::Reading;
use walk::{Found, Role, Walk};

/// Shorter texts are cheap to scan again, and the field that each stands in may matter to a guard.
const SHARED_FROM_BYTES: usize = 128;

/// Stands for absent arguments.
static EMPTY: LazyLock<Json> = LazyLock::new(|| Json::from_value(&serde_json::json!({})));

/// Arguments or a result, in place inside the message that carries them.
#[derive(Debug)]
pub struct Payload {
    message: Json,
    /// None for a call that has no arguments.
    root: Option<u32>,
    /// Every leaf's path, end to end.
    paths: String,
    strings: Vec<Located>,
    /// The first of `strings` that has each text that guards are given.
    texts: Vec<usize>,
}

#[derive(Debug)]
struct Located {
    position: u32,
    path: Range<usize>,
    /// Only for a string with escapes or in base64; any other is read from the message.
    decoded: Option<Box<str>>,
    role: Role,
    /// An index into `texts`.
    text: usize,
}

/// A decoded string, and where it is as a JSON Pointer from the payload's root.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Leaf<'a> {
    /// For example `/content/0/text`.
    pub path: &'a str,
    /// The string without its escapes.
    pub text: &'a str,
}

/// A span of one of [`Payload::texts`], and what to put there.
#[derive(Clone, Debug)]
pub struct Redaction {
    /// An index into [`Payload::texts`].
    pub text: usize,
    /// UTF-8 bytes of that text.
    pub span: Range<usize>,
    /// What stands in for them.
    pub replacement: String,
}

impl Payload {
    /// The value `root` with all its strings.
    pub fn new(root: Node<'_>, limits: Limits) -> Result<Self, JsonError> {
        Self::reading(root, limits, |_, _, _| Reading::Text)
    }

    /// The value `root`, with each string taken as `read(path, parent, string)` says.
    pub fn reading(
        root: Node<'_>,
        limits: Limits,
        read: impl Fn(&str, Node<'_>, Node<'_>) -> Reading,
    ) -> Result<Self, JsonError> {
        let mut walk = Walk::new(limits);
        walk.visit(root, root, &read)?;
        Ok(Self::of(root.document(), Some(root), walk))
    }

    /// A call's `arguments`, and the strings of `extras`: other keys and values of its `message`, which have
    /// paths as if they were arguments. `read` and `read_extra` say how the strings of each are taken.
    pub fn with_extras<'a>(
        message: &'a Json,
        arguments: Option<Node<'a>>,
        limits: Limits,
        read: impl Fn(&str, Node<'_>, Node<'_>) -> Reading,
        extras: impl Iterator<Item = (Node<'a>, Node<'a>)>,
        read_extra: impl Fn(&str, Node<'_>, Node<'_>) -> Reading,
    ) -> Result<Self, JsonError> {
        let mut walk = Walk::new(limits);
        if let Some(arguments) = arguments {
            walk.visit(arguments, arguments, &read)?;
        }
        for (key, value) in extras {
            walk.visit_member(message.root(), key, value, &read_extra)?;
        }
        Ok(Self::of(message, arguments, walk))
    }

    fn of(message: &Json, root: Option<Node<'_>>, walk: Walk<'_>) -> Self {
        let mut texts = Vec::new();
        let mut seen: HashMap<(&str, Role), usize> = HashMap::new();
        let mut strings = Vec::with_capacity(walk.found.len());
        for Found { node, path, role, decoded } in walk.found {
            let known = (role == Role::Key || node.raw().len() >= SHARED_FROM_BYTES)
                .then(|| *seen.entry((node.raw(), role)).or_insert(texts.len()))
                .filter(|&text| text < texts.len());
            let text = known.unwrap_or(texts.len());
            let decoded = match known.is_none().then(|| decoded.map(Cow::Owned).or_else(|| node.as_str())) {
                Some(Some(Cow::Owned(decoded))) => Some(decoded.into_boxed_str()),
                _ => None,
            };
            if known.is_none() {
                texts.push(strings.len());
            }
            strings.push(Located { position: node.position(), path, decoded, role, text });
        }
        Self { message: message.clone(), root: root.map(Node::position), paths: walk.paths, strings, texts }
    }

    /// A payload with no strings that stands for absent arguments: `{}`.
    pub fn empty() -> Self {
        Self::of(&EMPTY, None, Walk::new(Limits::NONE))
    }

    /// The whole message that carries this payload.
    pub fn message(&self) -> &Json {
        &self.message
    }

    /// The payload's own value.
    pub fn root(&self) -> Node<'_> {
        self.root_in(&self.message)
    }

    /// The same place in `message`, which [`Payload::redact`] made from this payload.
    pub fn root_in<'a>(&self, message: &'a Json) -> Node<'a> {
        self.root.map_or_else(|| EMPTY.root(), |root| Node::new(message, root))
    }

    /// Every string value, in order.
    pub fn leaves(&self) -> impl Iterator<Item = Leaf<'_>> {
        let is_value = |string: &&Located| matches!(string.role, Role::Value | Role::Base64);
        self.strings.iter().filter(is_value).map(|string| self.leaf(string))
    }

    /// Every key that is not a short plain word, with the path of its object.
    pub fn unusual_keys(&self) -> impl Iterator<Item = Leaf<'_>> {
        self.strings.iter().filter(|string| string.role == Role::Key).map(|string| self.leaf(string))
    }

    /// What guards scan: string values, identifiers and unusual keys, with a repeated long text given once.
    pub fn texts(&self) -> impl ExactSizeIterator<Item = Leaf<'_>> {
        self.texts.iter().map(|&string| self.leaf(&self.strings[string]))
    }

    /// One of [`Payload::texts`].
    pub fn text(&self, index: usize) -> Option<Leaf<'_>> {
        self.texts.get(index).map(|&string| self.leaf(&self.strings[string]))
    }

    /// Whether one of [`Payload::texts`] is in base64 in the message.
    pub fn is_encoded(&self, index: usize) -> bool {
        self.texts.get(index).is_some_and(|&string| self.strings[string].role == Role::Base64)
    }

    fn leaf<'a>(&'a self, string: &Located) -> Leaf<'a> {
        let first = &self.strings[self.texts[string.text]];
        let raw = Node::new(&self.message, first.position).raw();
        Leaf {
            path: self.paths.get(string.path.clone()).unwrap_or_default(),
            text: first.decoded.as_deref().or(raw.get(1..raw.len() - 1)).unwrap_or_default(),
        }
    }

    /// The whole message with each string value as `change` gives it, unless that refuses one.
    pub fn rewrite<E>(
        &self,
        mut change: impl FnMut(Leaf<'_>) -> Result<String, E>,
    ) -> Result<Result<Json, JsonError>, E> {
        let mut edit = self.message.edit();
        for string in self.strings.iter().filter(|string| string.role == Role::Value) {
            let leaf = self.leaf(string);
            let text = change(leaf)?;
            if text != leaf.text {
                edit.replace(Node::new(&self.message, string.position), quote(&text));
            }
        }
        Ok(edit.finish())
    }

    /// The whole message with these spans replaced wherever their text occurs. Overlapping spans merge, and take
    /// the replacement of the one that starts first.
    pub fn redact(&self, redactions: &[Redaction]) -> Result<Json, JsonError> {
        let mut sorted: Vec<&Redaction> = redactions.iter().collect();
        sorted.sort_by_key(|one| (one.text, one.span.start, std::cmp::Reverse(one.span.end)));
        let cleaned: HashMap<usize, String> = sorted
            .chunk_by(|one, other| one.text == other.text)
            .filter_map(|spans| Some((spans[0].text, splice(self.text(spans[0].text)?.text, spans))))
            .collect();

        let mut edit = self.message.edit();
        for string in &self.strings {
            let Some(text) = cleaned.get(&string.text) else { continue };
            let raw = match string.role {
                // Two keys of one object must not become the same.
                Role::Key => quote(&format!("{text} #{}", string.text)),
                Role::Base64 => quote(&BASE64_STANDARD.encode(text)),
                Role::Value | Role::Identifier => quote(text),
            };
            edit.replace(Node::new(&self.message, string.position), raw);
        }
        edit.finish()
    }
}

/// `text` with the sorted `redactions` applied.
fn splice(text: &str, redactions: &[&Redaction]) -> String {
    let mut cleaned = String::with_capacity(text.len());
    let mut copied = 0;
    for redaction in redactions {
        if let Some(kept) = text.get(copied..redaction.span.start) {
            cleaned.extend([kept, &redaction.replacement]);
        }
        copied = copied.max(redaction.span.end);
    }
    cleaned + text.get(copied..).unwrap_or_default()
}
