//! Reads one value of a [`Json`] in place.

use std::borrow::Cow;
use std::ops::Range;

use super::document::Json;
use super::index::Slot;
use super::string::{decode, unquoted};

/// The type of a JSON value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "these are JSON's own names")]
pub enum Kind {
    Null,
    Bool,
    Number,
    String,
    Array,
    Object,
}

/// A value or an object's key inside a [`Json`].
#[derive(Clone, Copy)]
pub struct Node<'a> {
    json: &'a Json,
    position: u32,
}

/// The place of a [`Node`] in its [`Json`], for keeping without a borrow. It outlasts an edit that only replaces scalars.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position(u32);

impl Position {
    /// The place of the key whose value is here.
    pub(crate) fn of_key(self) -> Self {
        Self(self.0 - 1)
    }
}

impl Json {
    /// The outermost value.
    pub fn root(&self) -> Node<'_> {
        self.node(Position(0))
    }

    /// The value or key at `position`.
    pub fn node(&self, position: Position) -> Node<'_> {
        Node { json: self, position: position.0 }
    }
}

impl<'a> Node<'a> {
    /// Its place, by which [`Json::node`] finds it again.
    pub fn position(self) -> Position {
        Position(self.position)
    }

    /// How many string values it has at any depth, itself included.
    pub(crate) fn string_count(self) -> usize {
        let nodes = (self.position..self.slot().next).map(|position| Self { position, ..self });
        nodes.filter(|node| node.kind() == Kind::String && !node.is_key()).count()
    }

    /// Whether this is an object's key.
    pub(super) fn is_key(self) -> bool {
        let after = self.json.as_str().as_bytes().get(self.slot().end as usize..).unwrap_or_default();
        after.trim_ascii_start().starts_with(b":")
    }

    fn slot(self) -> Slot {
        self.json.index().slots.get(self.position as usize).copied().unwrap_or_default()
    }

    /// The whole text that this is part of.
    pub fn document(self) -> &'a Json {
        self.json
    }

    /// The value at the same place in `edited`, which must differ from this one's document only inside this value.
    pub fn in_edited(self, edited: &Json) -> Node<'_> {
        edited.node(self.position())
    }

    /// Where this is in that text.
    pub fn range(self) -> Range<usize> {
        let slot = self.slot();
        slot.start as usize..slot.end as usize
    }

    /// This value's JSON text, exactly as it was given.
    pub fn raw(self) -> &'a str {
        self.slot().text(self.json.as_str())
    }

    /// This value's type.
    pub fn kind(self) -> Kind {
        match self.json.as_str().as_bytes().get(self.slot().start as usize) {
            Some(b'{') => Kind::Object,
            Some(b'[') => Kind::Array,
            Some(b'"') => Kind::String,
            Some(b't' | b'f') => Kind::Bool,
            Some(b'n') | None => Kind::Null,
            Some(_) => Kind::Number,
        }
    }

    /// The decoded text, if this is a string.
    pub fn as_str(self) -> Option<Cow<'a, str>> {
        (self.kind() == Kind::String).then(|| decode(self.raw()))
    }

    /// The member called `key`, if this is an object that has one.
    pub fn get(self, key: &str) -> Option<Self> {
        let is_escaped = self.json.index().has_escaped_keys;
        let is_wanted = |name: Self| match is_escaped {
            true => decode(name.raw()) == key,
            false => name.range().len() == key.len() + 2 && unquoted(name.raw()) == key,
        };
        self.members().find(|(name, _)| is_wanted(*name)).map(|(_, value)| value)
    }

    /// The value reached through objects by these keys.
    pub fn at(self, keys: &[&str]) -> Option<Self> {
        keys.iter().try_fold(self, |node, key| node.get(key))
    }

    /// An object's keys and values in order; nothing for any other type.
    pub fn members(self) -> impl Iterator<Item = (Self, Self)> {
        let mut children = self.children(Kind::Object);
        std::iter::from_fn(move || children.next().zip(children.next()))
    }

    /// An array's items in order; nothing for any other type.
    pub fn items(self) -> impl Iterator<Item = Self> {
        self.children(Kind::Array)
    }

    fn children(self, of: Kind) -> impl Iterator<Item = Self> {
        let end = if self.kind() == of { self.slot().next } else { 0 };
        let within = move |position| (position < end).then_some(Self { position, ..self });
        std::iter::successors(within(self.position + 1), move |child| within(child.slot().next))
    }
}

impl std::fmt::Debug for Node<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.raw())
    }
}
