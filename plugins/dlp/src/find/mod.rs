//! Finds the secrets in one text.
//!
//! Each built-in search skips to a cheap cue (a long word, a digit, a `:` or `=`) and looks a bounded way around it,
//! so there is nothing to compile and time is linear. Every span starts and ends at an ASCII byte.

mod assigned;
mod formats;
mod hit;
mod iban;
mod keys;
mod numbers;
mod patterns;
mod pem;
mod text;
mod urls;
mod value;

use wardpost_sdk::packed::LeafRef;
use wardpost_sdk::{Rejection, Severity};

pub(crate) use self::hit::Hit;
use self::hit::{ASSIGNED_SECRET, AUTHORIZATION, CARD, CONNECTION_PASSWORD, IBAN, JWT, PRIVATE_KEY, SSN};
use self::keys::KeyScanner;
use self::patterns::{OPTIONAL, Patterns};
use crate::settings::Settings;

/// No built-in search finds anything in a shorter text. This is the shortest password.
const MIN_SECRET_BYTES: usize = 6;

/// Runs every search that the settings enable.
pub(crate) struct SecretScanner {
    keys: KeyScanner,
    patterns: Patterns,
    disabled: Vec<String>,
}

impl SecretScanner {
    pub(crate) fn new(settings: &Settings) -> Result<Self, Rejection> {
        let scanner = Self {
            keys: KeyScanner::new(),
            patterns: Patterns::new(settings, &Vec::from_iter(built_in()))?,
            disabled: settings.disable.clone(),
        };
        for (index, rule) in settings.disable.iter().enumerate() {
            scanner.known(rule).map_err(|fault| Rejection::at(format!("/disable/{index}"), fault))?;
        }
        Ok(scanner)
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
        if text.len() >= MIN_SECRET_BYTES {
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
