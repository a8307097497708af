//! The rules that are regular expressions: the two that are opted into, and the operator's own.

use regex::Regex;
use wardpost_sdk::Rejection;

use super::hit::{Hit, IBAN};
use crate::settings::Settings;

/// A phone number is international, or North American with its punctuation: bare digits could be anything.
pub(super) const OPTIONAL: [(&str, &str); 2] = [
    ("email", r"(?-u)[\w.%+-]+@(?:[A-Za-z0-9-]+\.)+[A-Za-z]{2,}\b"),
    (
        "phone",
        r"(?x-u) \B\+[1-9](?:[\ .-]?\(?\d\)?){8,14}\b
          | (?:\B\([2-9]\d\d\)\ ?|\b[2-9]\d\d[.-]) [2-9]\d\d[.-]\d{4}\b",
    ),
];

/// The name stands in the replacement, which should stay short.
const NAME_BYTES: usize = 64;

/// Room for a credential's id or a rule's name, and what surrounds it.
const PLACEHOLDER_BYTES: usize = 160;

/// Regular expressions, each after its rule's name.
pub(super) struct Patterns(Vec<(String, Regex)>);

impl Patterns {
    /// No pattern may have one of the names in `built_in`.
    pub(super) fn new(settings: &Settings, built_in: &[&str]) -> Result<Self, Rejection> {
        let mut patterns = Vec::new();
        for (index, name) in settings.enable.iter().enumerate().filter(|(_, name)| *name != IBAN) {
            let Some((_, pattern)) = OPTIONAL.iter().find(|(known, _)| known == name) else {
                let fault = format!(
                    "`{name}` cannot be enabled; only `email`, `iban` and `phone` start switched off"
                );
                return Err(Rejection::at(format!("/enable/{index}"), fault));
            };
            patterns.push((name.clone(), Regex::new(pattern).map_err(Rejection::new)?));
        }
        for (name, pattern) in &settings.patterns {
            let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
            if !is_plain || !(1..=NAME_BYTES).contains(&name.len()) {
                let fault =
                    format!("{name:?} cannot name a pattern; use 1 to {NAME_BYTES} letters, digits, - or _");
                return Err(Rejection::at("/patterns", fault));
            }
            let reject = |fault: String| Rejection::at(format!("/patterns/{name}"), fault);
            if built_in.contains(&name.as_str()) {
                return Err(reject(format!("`{name}` is a built-in rule; choose another name")));
            }
            let regex = Regex::new(pattern).map_err(|error| reject(error.to_string()))?;
            if regex.is_match("") {
                return Err(reject("the pattern matches the empty text, and so everywhere".into()));
            }
            patterns.push((name.clone(), regex));
        }
        Ok(Self(patterns))
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(name, _)| name.as_str())
    }

    pub(super) fn find<'a>(&'a self, text: &str, hits: &mut Vec<Hit<'a>>) {
        for (rule, regex) in &self.0 {
            let spans = regex.find_iter(text).map(|found| found.range());
            let spans = spans.filter(|span| !span.is_empty() && !is_in_placeholder(text, span.end - 1));
            hits.extend(spans.map(|span| Hit { rule, span }));
        }
    }
}

/// Whether the byte at `at` belongs to a `${credential:ID}` or a `[REDACTED…]`.
fn is_in_placeholder(text: &str, at: usize) -> bool {
    let (text, first) = (text.as_bytes(), at.saturating_sub(PLACEHOLDER_BYTES));
    let opening = (first..=at).rev().find(|&start| matches!(text[start], b'$' | b'['));
    opening.is_some_and(|start| {
        (text[start..].starts_with(b"${credential:") || text[start..].starts_with(b"[REDACTED"))
            && !text[start..at].iter().any(|byte| b"}]\n".contains(byte))
    })
}
