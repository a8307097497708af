//! Changes parts of a [`Json`] and copies every other byte.

use std::ops::Range;

use super::document::{Json, validate};
use super::limits::{JsonError, Limits};
use super::node::{Kind, Node};
use super::string::quote;

/// Changes to one [`Json`], made together by [`Edit::finish`]. A change inside a replaced value is dropped,
/// and so is a second change to one value or key.
pub struct Edit<'a> {
    json: &'a Json,
    splices: Vec<(Range<usize>, String)>,
    /// Each new key, and where its object ends.
    added: Vec<(usize, String)>,
    /// Whether each change puts a scalar value in the place of another, so that the index need only be shifted.
    keeps_shape: bool,
}

impl Json {
    /// Starts a set of changes.
    pub fn edit(&self) -> Edit<'_> {
        Edit { json: self, splices: Vec::new(), added: Vec::new(), keeps_shape: true }
    }
}

impl<'a> Edit<'a> {
    /// Puts the JSON text `raw` in the place of `node`.
    pub fn replace(&mut self, node: Node<'a>, raw: impl Into<String>) -> &mut Self {
        let raw = raw.into();
        self.keeps_shape &= !matches!(node.kind(), Kind::Array | Kind::Object)
            && node.document().is_same(self.json)
            && !node.is_key()
            && !raw.starts_with(['[', '{'])
            && raw.trim_ascii().len() == raw.len();
        self.splices.push((node.range(), raw));
        self
    }

    /// Gives `object` the member `key` with the JSON text `raw`, in its old place or at the end.
    pub fn set(&mut self, object: Node<'a>, key: &str, raw: &str) -> &mut Self {
        if let Some(old) = object.get(key) {
            return self.replace(old, raw);
        }
        let brace = object.range().end.saturating_sub(1);
        let beside = || self.added.iter().filter(|(end, _)| *end == brace);
        if beside().any(|(_, added)| added == key) {
            return self;
        }
        let first = object.members().next().is_none() && beside().next().is_none();
        self.keeps_shape = false;
        self.added.push((brace, key.to_owned()));
        self.splices.push((brace..brace, format!("{}{}:{raw}", if first { "" } else { "," }, quote(key))));
        self
    }

    /// Rewrites `object` with only the members whose key `keep` accepts.
    pub fn retain(&mut self, object: Node<'a>, mut keep: impl FnMut(&str) -> bool) -> &mut Self {
        let members: Vec<String> = object
            .members()
            .filter(|(key, _)| keep(&key.as_str().unwrap_or_default()))
            .map(|(key, value)| format!("{}:{}", key.raw(), value.raw()))
            .collect();
        self.replace(object, format!("{{{}}}", members.join(",")))
    }

    /// The changed text, for when it is only to be sent.
    pub fn finish_text(&mut self) -> String {
        let old = self.json.as_str();
        self.splices.sort_by_key(|(range, _)| range.start);
        let added: usize =
            self.splices.iter().map(|(range, raw)| raw.len().saturating_sub(range.len())).sum();
        let mut new = String::with_capacity(old.len() + added);
        let mut copied = 0;
        for (range, raw) in &self.splices {
            let Some(unchanged) = old.get(copied..range.start) else { continue };
            new.extend([unchanged, raw]);
            copied = range.end;
        }
        new.push_str(old.get(copied..).unwrap_or_default());
        new
    }

    /// The changed value. If only scalars changed, only they are checked; otherwise all of it is parsed again.
    pub fn finish(&mut self) -> Result<Json, JsonError> {
        if self.splices.is_empty() {
            return Ok(self.json.clone());
        }
        let edited = self.build()?;
        if let Some(guard) = self.json.guard() {
            edited.attach(guard.clone());
        }
        Ok(edited)
    }

    fn build(&mut self) -> Result<Json, JsonError> {
        let text = self.finish_text();
        if !self.keeps_shape
            || text.len() > Limits::NONE.bytes
            || self.splices.iter().any(|(_, raw)| validate(raw).is_err())
        {
            return Json::parse(text, Limits::NONE);
        }
        self.splices.dedup_by_key(|(range, _)| range.start);
        let index = self.json.index().shifted(self.splices.iter().map(|(range, raw)| (range, raw.len())));
        Ok(Json::from_parts(text, index))
    }
}
