//! Finds the secrets in one text.
//!
//! Each built-in search skips to a cheap cue (a long word, a digit, a `:` or `=`) and looks a bounded way around it,
//! so there is nothing to compile and time is linear. Every span starts and ends at an ASCII byte.

mod assigned;
mod formats;
mod iban;
mod keys;
mod numbers;
mod patterns;
mod pem;
mod text;
mod urls;
mod value;

use std::ops::Range;

use wardpost_sdk::packed::LeafRef;
use wardpost_sdk::{Rejection, Severity};

use self::keys::Keys;
use self::patterns::{OPTIONAL, Patterns};
use crate::settings::Settings;

const PRIVATE_KEY: &str = "private-key";
const JWT: &str = "jwt";
const AUTHORIZATION: &str = "authorization";
const CONNECTION_PASSWORD: &str = "connection-password";
const ASSIGNED_SECRET: &str = "assigned-secret";
const CARD: &str = "card";
const IBAN: &str = "iban";
const SSN: &str = "ssn";

/// No built-in search finds anything in a shorter text. This is the shortest password.
const SHORTEST_BUILT_IN: usize = 6;

#[derive(Clone, Debug)]
pub(crate) struct Hit<'a> {
    pub(crate) rule: &'a str,
    pub(crate) span: Range<usize>,
}

pub(crate) struct Finder {
    keys: Keys,
    patterns: Patterns,
    disabled: Vec<String>,
}

impl Finder {
    pub(crate) fn new(settings: &Settings) -> Result<Self, Rejection> {
        let finder = Self {
            keys: Keys::new(),
            patterns: Patterns::new(settings)?,
            disabled: settings.disable.clone(),
        };
        for (index, rule) in settings.disable.iter().enumerate() {
            finder.known(rule).map_err(|fault| Rejection::at(format!("/disable/{index}"), fault))?;
        }
        Ok(finder)
    }

    /// `rule`, if there is one of that name.
    pub(crate) fn known(&self, rule: &str) -> Result<String, String> {
        let mut names: Vec<&str> = built_in().collect();
        names.extend(self.patterns.names());
        if names.contains(&rule) {
            return Ok(rule.to_owned());
        }
        names.sort_unstable();
        names.dedup();
        Err(format!("there is no rule `{rule}`; the rules are {}", names.join(", ")))
    }

    /// The hits of the more specific searches come first.
    pub(crate) fn find(&self, leaf: LeafRef) -> Vec<Hit<'_>> {
        let (text, mut hits) = (leaf.text.as_bytes(), Vec::new());
        if text.len() >= SHORTEST_BUILT_IN {
            let field = leaf.escaped_keys().next().unwrap_or_default().as_bytes();
            pem::find(text, &mut hits);
            self.keys.find(text, &mut hits);
            numbers::find(text, field, &mut hits);
            assigned::find(text, field, &mut hits);
        }
        self.patterns.find(leaf.text, &mut hits);
        hits.retain(|hit| !self.disabled.iter().any(|rule| rule == hit.rule));
        hits
    }
}

fn built_in<'a>() -> impl Iterator<Item = &'a str> {
    let general = [PRIVATE_KEY, JWT, AUTHORIZATION, CONNECTION_PASSWORD, ASSIGNED_SECRET, CARD, IBAN, SSN];
    let names =
        general.into_iter().chain([keys::AZURE, keys::TELEGRAM]).chain(OPTIONAL.map(|(name, _)| name));
    names.chain(formats::FORMATS.iter().map(|format| format.rule)).map(|name| -> &'a str { name })
}

pub(crate) fn severity(rule: &str) -> Severity {
    match rule {
        PRIVATE_KEY => Severity::Critical,
        _ if OPTIONAL.iter().any(|(name, _)| *name == rule) => Severity::Medium,
        _ => Severity::High,
    }
}
