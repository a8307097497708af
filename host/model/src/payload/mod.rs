//! The part of a message that is judged: one JSON value, its strings, and their redaction.

mod pointer;
mod strings;
mod walk;

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

pub use self::pointer::{Pointer, PointerBuffer};
use self::strings::{Entry, Role, Strings};
pub use self::walk::Reading;
use self::walk::Walk;
use crate::json::{Json, JsonError, Limits, Node, Position, quote};

/// Stands for absent arguments.
static EMPTY: LazyLock<Json> = LazyLock::new(|| Json::from_value(&serde_json::json!({})));

/// Arguments or a result, in place inside the message that carries them.
#[derive(Debug)]
pub struct Payload {
    message: Json,
    /// None for a call that has no arguments.
    root: Option<Position>,
    strings: Strings,
}

/// A decoded string, and where it is in its payload.
#[derive(Clone, Copy, Debug)]
pub struct Leaf<'a> {
    /// For example `/content/0/text`.
    pub path: Pointer<'a>,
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
        walk.visit_root(root, &read)?;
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
            walk.visit_root(arguments, &read)?;
        }
        for member in extras {
            walk.visit_extra(message.root(), member, &read_extra)?;
        }
        Ok(Self::of(message, arguments, walk))
    }

    fn of(message: &Json, root: Option<Node<'_>>, walk: Walk<'_>) -> Self {
        Self { message: message.clone(), root: root.map(Node::position), strings: walk.strings }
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
        self.root.map_or_else(|| EMPTY.root(), |root| message.node(root))
    }

    /// Every string value, in order.
    pub fn leaves(&self) -> impl Iterator<Item = Leaf<'_>> {
        let values = self.entries().filter(|(_, entry)| matches!(entry.role, Role::Value | Role::Base64));
        values.map(|(index, _)| self.leaf(index))
    }

    /// Every key that is not a short plain word, with the path of its object.
    pub fn unusual_keys(&self) -> impl Iterator<Item = Leaf<'_>> {
        self.entries().filter(|(_, entry)| entry.role == Role::Key).map(|(index, _)| self.leaf(index))
    }

    /// What guards scan: string values, identifiers and unusual keys, with a repeated long text given once.
    pub fn texts(&self) -> impl ExactSizeIterator<Item = Leaf<'_>> {
        (0..self.strings.text_count()).map(|index| self.leaf(self.strings.entry_of(index)))
    }

    /// One of [`Payload::texts`].
    pub fn text(&self, index: usize) -> Option<Leaf<'_>> {
        (index < self.strings.text_count()).then(|| self.leaf(self.strings.entry_of(index)))
    }

    /// Whether one of [`Payload::texts`] is in base64 in the message.
    pub fn is_encoded(&self, index: usize) -> bool {
        index < self.strings.text_count()
            && self.strings.entries[self.strings.entry_of(index)].role == Role::Base64
    }

    fn entries(&self) -> impl Iterator<Item = (usize, &Entry)> {
        self.strings.entries.iter().enumerate()
    }

    fn leaf(&self, entry: usize) -> Leaf<'_> {
        let Self { message, strings, .. } = self;
        let path = Pointer { message, containers: &strings.containers, last: strings.step(entry) };
        Leaf { path, text: strings.read(message, entry) }
    }

    /// The whole message with each string value as `change` gives it, unless that refuses one.
    pub fn rewrite<E>(
        &self,
        mut change: impl FnMut(Leaf<'_>) -> Result<String, E>,
    ) -> Result<Result<Json, JsonError>, E> {
        let mut edit = self.message.edit();
        for (index, entry) in self.entries().filter(|(_, entry)| entry.role == Role::Value) {
            let leaf = self.leaf(index);
            let text = change(leaf)?;
            if text != leaf.text {
                edit.replace(self.message.node(entry.position), quote(&text));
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
        for (index, entry) in self.entries() {
            let index = self.strings.text_of(index);
            let Some(text) = cleaned.get(&index) else { continue };
            let raw = match entry.role {
                // Two keys of one object must not become the same.
                Role::Key => quote(&format!("{text} #{index}")),
                Role::Base64 => quote(&BASE64_STANDARD.encode(text)),
                Role::Value | Role::Identifier => quote(text),
            };
            edit.replace(self.message.node(entry.position), raw);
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
