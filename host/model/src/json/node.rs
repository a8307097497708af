//! Reads one value of a [`Json`] in place.

use std::borrow::Cow;
use std::ops::Range;

use serde::Deserializer;

use super::Json;
use super::index::Slot;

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

impl<'a> Node<'a> {
    pub(crate) fn new(json: &'a Json, position: u32) -> Self {
        Self { json, position }
    }

    pub(crate) fn position(self) -> u32 {
        self.position
    }

    fn slot(self) -> Slot {
        self.json.0.slots.get(self.position as usize).copied().unwrap_or_default()
    }

    /// The whole text that this is part of.
    pub fn document(self) -> &'a Json {
        self.json
    }

    /// The value at the same place in `edited`, which must differ from this one's document only inside this value.
    pub fn in_edited(self, edited: &Json) -> Node<'_> {
        Node::new(edited, self.position)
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
        match self.raw().as_bytes().first() {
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
        self.members().find(|(name, _)| decode(name.raw()) == key).map(|(_, value)| value)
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
        let within = move |position| (position < end).then(|| Self::new(self.json, position));
        std::iter::successors(within(self.position + 1), move |child| within(child.slot().next))
    }
}

impl std::fmt::Debug for Node<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.raw())
    }
}

/// The text of a valid JSON string. Half a surrogate pair, which JavaScript leaves when it cuts a string,
/// becomes U+FFFD and so does not cost the whole message.
pub(super) fn decode(quoted: &str) -> Cow<'_, str> {
    struct Lossy;
    impl serde::de::Visitor<'_> for Lossy {
        type Value = String;

        fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            formatter.write_str("a string")
        }

        fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
            Ok(str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes).into(), str::to_owned))
        }
    }

    let body = quoted.get(1..quoted.len().saturating_sub(1)).unwrap_or_default();
    if memchr::memchr(b'\\', body.as_bytes()).is_none() {
        return Cow::Borrowed(body);
    }
    serde_json::Deserializer::from_str(quoted)
        .deserialize_bytes(Lossy)
        .map_or(Cow::Borrowed(body), Cow::Owned)
}
