//! A JSON text together with its index.

use std::any::Any;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;

use super::index::Index;
use super::limits::{JsonError, Limits};

/// One valid JSON value with no duplicate keys. Clones share its memory.
#[derive(Clone)]
pub struct Json(Arc<Document>);

struct Document {
    text: String,
    index: Index,
    guard: OnceLock<Guard>,
}

/// A value that is kept for as long as a [`Json`] is in memory, such as a permit for that memory.
pub type Guard = Arc<dyn Any + Send + Sync>;

impl Json {
    /// Checks and indexes `bytes`, without copying them if they are a `Vec` or a `String`.
    pub fn parse(bytes: impl Into<Vec<u8>>, limits: Limits) -> Result<Self, JsonError> {
        Self::parse_or_return(bytes.into(), limits).map_err(|(error, _)| error)
    }

    /// The same as [`Json::parse`], but an error comes with the bytes.
    pub fn parse_or_return(bytes: Vec<u8>, limits: Limits) -> Result<Self, (JsonError, Vec<u8>)> {
        if bytes.len() > limits.bytes.min(Limits::NONE.bytes) {
            return Err((JsonError::TooLarge(limits.bytes), bytes));
        }
        let text = String::from_utf8(bytes)
            .map_err(|error| (JsonError::NotUtf8(error.utf8_error().valid_up_to()), error.into_bytes()))?;
        match validate(&text).and_then(|()| Index::build(&text, limits.depth)) {
            Ok(index) => Ok(Self::from_parts(text, index)),
            Err(error) => Err((error, text.into_bytes())),
        }
    }

    /// The compact text of a value that Wardpost made.
    pub fn from_value(value: &serde_json::Value) -> Self {
        let text = value.to_string();
        // A `Value` has no duplicate keys, which is all that indexing without limits can object to.
        let index = Index::build(&text, usize::MAX).unwrap_or_default();
        Self::from_parts(text, index)
    }

    pub(super) fn from_parts(text: String, index: Index) -> Self {
        Self(Arc::new(Document { text, index, guard: OnceLock::new() }))
    }

    pub(super) fn index(&self) -> &Index {
        &self.0.index
    }

    /// The text, exactly as it was given.
    pub fn as_str(&self) -> &str {
        &self.0.text
    }

    /// The text as a buffer that shares this value's memory.
    pub fn to_bytes(&self) -> Bytes {
        Bytes::from_owner(self.clone())
    }

    /// Keeps `guard` until this value, and every edit and buffer made from it, has been dropped. It takes only one.
    pub fn attach(&self, guard: Guard) {
        let _ = self.0.guard.set(guard);
    }

    /// The guard that is attached to it, if any.
    pub fn guard(&self) -> Option<&Guard> {
        self.0.guard.get()
    }

    /// Turns `copy`, which was made from this value, into a buffer that keeps this value's guard.
    pub fn guarded(&self, copy: Vec<u8>) -> Bytes {
        match self.guard() {
            Some(guard) => Bytes::from_owner(Guarded { copy, _guard: guard.clone() }),
            None => copy.into(),
        }
    }

    /// How many values and keys it has, at any depth.
    pub fn node_count(&self) -> usize {
        self.0.index.slots.len()
    }

    /// Whether the two are clones of one another.
    pub fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

struct Guarded {
    copy: Vec<u8>,
    _guard: Guard,
}

impl AsRef<[u8]> for Guarded {
    fn as_ref(&self) -> &[u8] {
        &self.copy
    }
}

/// Checks that `text` is one JSON value.
pub(super) fn validate(text: &str) -> Result<(), JsonError> {
    match serde_json::from_str(text) {
        Ok(serde::de::IgnoredAny) => Ok(()),
        Err(error) => Err(JsonError::Malformed(error.to_string())),
    }
}

impl AsRef<[u8]> for Json {
    fn as_ref(&self) -> &[u8] {
        self.as_str().as_bytes()
    }
}

impl std::fmt::Debug for Json {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.as_str())
    }
}
