//! The JSON Schema keywords that lead to a string and constrain it. The rest of a result is as its server made it.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use regex::{Regex, RegexBuilder};
use serde_json::Value;

use crate::output_schema::stand_in::{Candidate, is_checked_format};

/// A schema is a server's own text, and its references may loop or multiply. Real ones take a few steps a string.
const STEPS: usize = 1_000_000;
const DEPTH: usize = 32;
const PATTERNS: usize = 64;
const PATTERN_BYTES: usize = 1 << 20;

const COMBINATORS: [&str; 3] = ["allOf", "anyOf", "oneOf"];

/// A whole schema, against which references are resolved.
pub(super) struct Schema<'a> {
    root: &'a Value,
    steps_left: Cell<usize>,
    /// None for one that uses what only JavaScript's expressions have.
    patterns: RefCell<HashMap<String, Option<Regex>>>,
}

/// The schema of an array's item.
pub(super) fn item(schema: &Value, index: usize) -> Option<&Value> {
    let in_tuple =
        ["prefixItems", "items"].into_iter().find_map(|key| schema.get(key)?.as_array()?.get(index));
    in_tuple.or_else(|| schema.get("items").filter(|items| items.is_object()))
}

/// Whether an object would not fit once one of its keys has changed.
pub(super) fn restricts_keys(schema: &Value) -> bool {
    let names = &schema["propertyNames"];
    schema["additionalProperties"] == false
        || names.as_object().is_some_and(|names| names.keys().any(|key| key != "type"))
}

fn list<'a>(schema: &'a Value, key: &str) -> &'a [Value] {
    schema[key].as_array().map_or(&[], Vec::as_slice)
}

impl<'a> Schema<'a> {
    pub(super) fn new(root: &'a Value) -> Self {
        Self { root, steps_left: Cell::new(STEPS), patterns: RefCell::default() }
    }

    fn step(&self) -> bool {
        self.steps_left.replace(self.steps_left.get().saturating_sub(1)) > 0
    }

    fn referenced(&self, schema: &Value) -> Option<&'a Value> {
        self.root.pointer(schema["$ref"].as_str()?.strip_prefix('#')?)
    }

    /// None if it cannot be told.
    fn is_match(&self, pattern: &str, text: &str) -> Option<bool> {
        let mut patterns = self.patterns.borrow_mut();
        if !patterns.contains_key(pattern) && patterns.len() < PATTERNS {
            patterns.insert(
                pattern.to_owned(),
                RegexBuilder::new(pattern).size_limit(PATTERN_BYTES).build().ok(),
            );
        }
        Some(patterns.get(pattern)?.as_ref()?.is_match(text))
    }

    /// `schemas`, and all that they refer to or combine.
    pub(super) fn branches<'b>(&self, schemas: &[&'b Value]) -> Vec<&'b Value>
    where
        'a: 'b,
    {
        let (mut found, mut waiting): (Vec<&Value>, _) = (Vec::new(), schemas.to_vec());
        while let Some(schema) = waiting.pop().filter(|_| self.step() && found.len() < DEPTH * DEPTH) {
            if !found.iter().any(|known| std::ptr::eq(*known, schema)) {
                found.push(schema);
                waiting.extend(
                    COMBINATORS.iter().flat_map(|key| list(schema, key)).chain(self.referenced(schema)),
                );
            }
        }
        found
    }

    /// The schemas of an object's member.
    pub(super) fn member<'b>(&self, schema: &'b Value, name: &str) -> Vec<&'b Value> {
        let by_pattern = schema["patternProperties"].as_object().into_iter().flatten();
        let by_pattern =
            by_pattern.filter(|(pattern, _)| self.step() && self.is_match(pattern, name) == Some(true));
        let mut found: Vec<_> =
            schema["properties"].get(name).into_iter().chain(by_pattern.map(|(_, it)| it)).collect();
        if found.is_empty() {
            found.extend(schema.get("additionalProperties").filter(|rest| rest.is_object()));
        }
        found
    }

    /// Whether the string `candidate` is certain to be valid under `schema`.
    pub(super) fn accepts(&self, schema: &Value, candidate: &Candidate) -> bool {
        self.accepts_within(schema, candidate, DEPTH)
    }

    fn accepts_within(&self, schema: &Value, candidate: &Candidate, depth: usize) -> bool {
        if depth == 0 || !self.step() || *schema == false {
            return false;
        }
        let (text, inner) =
            (candidate.text.as_str(), |it: &Value| self.accepts_within(it, candidate, depth - 1));
        let length = text.chars().count() as u64;
        let format = schema["format"].as_str().filter(|format| is_checked_format(format));
        let has_format = format.is_some() && format == candidate.format.as_deref();
        let one_of = |key, wanted: &str| {
            schema.get(key).is_none_or(|it| *it == wanted || list(schema, key).iter().any(|it| *it == wanted))
        };
        one_of("type", "string")
            && one_of("enum", text)
            && one_of("const", text)
            && schema["minLength"].as_u64().is_none_or(|least| length >= least)
            && schema["maxLength"].as_u64().is_none_or(|most| length <= most)
            && (format.is_none() || has_format)
            // Zod spells out a format as a pattern too, with look-aheads.
            && schema["pattern"].as_str().is_none_or(|pattern| self.is_match(pattern, text).unwrap_or(has_format))
            && self.referenced(schema).is_none_or(inner)
            && list(schema, "allOf").iter().all(inner)
            && ["anyOf", "oneOf"].iter().all(|key| schema.get(key).is_none() || list(schema, key).iter().any(inner))
    }
}
