//! Finds the secrets in one text.
//!
//! Three passes skip to a cheap sign of one: a long word (`keys`), digits (`numbers`), or a few bytes such as `pass`
//! (`cues`). Each then looks a bounded way around it, so there is nothing to compile and time is linear. `value` grades
//! what they find, and `scan` weighs that grade against its surroundings.

mod assigned;
mod authorization;
mod blocks;
mod commands;
mod cookies;
mod cues;
mod fields;
mod fixtures;
mod formats;
mod fragments;
mod harmless;
mod hit;
mod iban;
mod jwt;
mod keys;
mod kubernetes;
mod lines;
mod links;
mod literal;
mod logins;
mod named;
mod names;
mod numbers;
mod pairs;
mod patterns;
mod pem;
mod pgpass;
mod place;
mod scan;
mod text;
mod urls;
mod value;
mod words;

use wardpost_sdk::packed::LeafRef;
use wardpost_sdk::{Rejection, Severity};

use self::assigned::Name;
use self::cues::{Cue, CueFinder};
pub(crate) use self::fields::Fields;
pub(crate) use self::fixtures::is_fixture;
use self::hit::{
    ASSIGNED_SECRET, AUTHORIZATION, CARD, CONNECTION_PASSWORD, COOKIE, IBAN, JWT, KUBERNETES_SECRET,
    PRIVATE_KEY, SSN,
};
pub(crate) use self::hit::{COMMAND_PASSWORD, Hit};
use self::keys::KeyScanner;
use self::patterns::{OPTIONAL, Patterns};
pub(crate) use self::place::CallPlace;
use self::scan::Scan;
use crate::settings::Settings;

/// No built-in search finds anything in a shorter text. This is the shortest password.
const MIN_SECRET_BYTES: usize = 6;

/// Runs every search that the settings enable.
pub(crate) struct SecretScanner {
    cues: CueFinder,
    keys: KeyScanner,
    finds_ibans: bool,
    patterns: Patterns,
    disabled: Vec<String>,
}

impl SecretScanner {
    pub(crate) fn new(settings: &Settings) -> Result<Self, Rejection> {
        let scanner = Self {
            cues: CueFinder::new(),
            keys: KeyScanner::new(),
            finds_ibans: settings.enable.iter().any(|rule| rule == IBAN),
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

    /// The hits of the more specific searches come first. `fields` must be given each leaf of a message, in order.
    pub(crate) fn find(&self, leaf: LeafRef, fields: &mut Fields, origin: &CallPlace) -> Vec<Hit<'_>> {
        let mut scan = Scan::new(leaf.text.as_bytes(), origin);
        fields.advance();
        if scan.text.len() >= MIN_SECRET_BYTES {
            self.keys.find(&mut scan);
            numbers::find(
                &mut scan,
                leaf.escaped_keys().next().unwrap_or_default().as_bytes(),
                self.finds_ibans,
            );
            self.find_by_cues(&mut scan);
            fields.find(&mut scan, leaf);
            scan.remove_samples();
            links::remove_signatures(&mut scan);
        }
        let mut hits = scan.hits;
        self.patterns.find(leaf.text, &mut hits);
        // A span that was cut at a limit takes in the rest of its character.
        for Hit { span, .. } in &mut hits {
            *span = leaf.text.floor_char_boundary(span.start)..leaf.text.ceil_char_boundary(span.end);
        }
        hits.retain(|hit| !self.disabled.iter().any(|rule| rule == hit.rule));
        hits
    }

    fn find_by_cues(&self, scan: &mut Scan) {
        let (text, mut from, mut has_kubernetes_secret) = (scan.text, 0, false);
        while let Some((cue, at)) = self.cues.next(text, from) {
            let end_of_secret = match cue {
                Cue::Name => {
                    let name = Name::around(text, at);
                    has_kubernetes_secret |= name.bytes == b"Secret" && kubernetes::is_kind(text, name.start);
                    let end = match name.bytes {
                        b"htpasswd" => commands::after_htpasswd(scan, name.end),
                        b"chpasswd" => commands::echoed(scan, name.start),
                        _ => assigned::find(scan, &name),
                    };
                    end.max(Some(name.end))
                }
                Cue::Bearer => authorization::after_scheme(scan, at),
                Cue::Identified => assigned::after_identified(scan, at + 4),
                Cue::Option => commands::after_option(scan, at + 1),
                Cue::Url => urls::find(scan, at + 3),
                Cue::AnyPort => pgpass::find(scan, at + 1..at + 2),
                Cue::Boundary => pem::find(scan, at + 3),
                Cue::CookieJar => cookies::in_jar(scan, at),
                Cue::Session => cookies::in_object(scan, at),
                Cue::OracleProgram => logins::after_oracle_program(scan, at),
                Cue::OracleUrl => logins::in_oracle_url(scan, at),
                Cue::GoAddress => logins::before_go_address(scan, at),
            };
            from = end_of_secret.unwrap_or(0).max(at + 1);
        }
        if has_kubernetes_secret {
            kubernetes::find(scan);
        }
    }
}

fn built_in<'a>() -> impl Iterator<Item = &'a str> {
    let general = [
        PRIVATE_KEY,
        JWT,
        AUTHORIZATION,
        CONNECTION_PASSWORD,
        ASSIGNED_SECRET,
        COMMAND_PASSWORD,
        COOKIE,
        KUBERNETES_SECRET,
        CARD,
        IBAN,
        SSN,
    ];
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
