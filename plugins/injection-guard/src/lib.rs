//! Finds instructions aimed at an agent inside data.
//!
//! `read` turns a text into tokens and sentences, undoing disguises. The `detector` marks those that match the
//! `phrases` of the `rules` or that the `model` suspects. Where the text's `genre` makes orders normal, the `harm` model
//! must agree. `extent` widens each mark to the block that must go, and this file decides what happens because of it.

mod cues;
mod detector;
mod elements;
mod encoded;
mod extent;
mod features;
mod genre;
mod harm;
mod harm_cues;
mod hits;
mod lists;
mod model;
mod overrides;
mod phrases;
mod provenance;
mod quotes;
mod read;
mod rules;
mod scoring;
mod settings;
#[cfg(test)]
mod tests;
#[cfg(not(target_family = "wasm"))]
pub mod training;

use std::cell::LazyCell;

use wardpost_sdk::packed::PackedLeaves;
use wardpost_sdk::{
    Call, Configure, Finding, InjectionGuard, Leaf, Origin, Rejection, Remedy, Setup, Severity,
};

use crate::detector::{Detector, SearchOptions};
use crate::genre::Genre;
use crate::hits::Hit;
use crate::provenance::Usage;
use crate::rules::RULES;
pub use crate::settings::Settings;

/// What stands in for an injection.
pub const QUARANTINED: &str = "[REDACTED — INJECTION QUARANTINED]";

/// Each finding is stored in the audit log. A message with more than this is hostile throughout, and is refused.
const MAX_FINDINGS: usize = 10_000;

/// Arguments give orders by their nature, so there the models need this much more in log odds.
const ARGUMENT_PENALTY: f32 = 3.0;

/// The `builtin:injection-guard` plugin.
pub struct Guard {
    detector: Detector,
    cutoff: f32,
    settings: Settings,
}

impl Configure for Guard {
    type Settings = Settings;

    fn configure(settings: Settings, setup: &mut Setup) -> Result<Self, Rejection> {
        setup.labels.push("untrusted".into());
        setup.reads_packed_texts = true;
        settings.check_rules()?;
        let mut detector = Detector::new(settings.disabled()?);
        for (index, rule) in settings.rule.iter().enumerate() {
            for (place, phrase) in rule.phrases.iter().enumerate() {
                let added = detector.phrases.add_custom(&mut detector.lexicon, RULES.len() + index, phrase);
                added.map_err(|fault| Rejection::at(format!("/rule/{index}/phrases/{place}"), fault))?;
            }
        }
        Ok(Self { detector, cutoff: settings.cutoff()?, settings })
    }
}

impl InjectionGuard for Guard {
    fn scan(&self, call: &Call, origin: Origin, texts: &[Leaf]) -> Vec<Finding> {
        self.scan_packed(call, origin, &texts.into())
    }

    fn scan_packed(&self, call: &Call, origin: Origin, texts: &PackedLeaves) -> Vec<Finding> {
        let cutoff = self.cutoff + if origin == Origin::Arguments { ARGUMENT_PENALTY } else { 0.0 };
        let genre_of_call = LazyCell::new(|| match origin {
            Origin::Description | Origin::Request => Some(Genre::Description),
            Origin::Arguments => provenance::genre_of_call(texts, false),
            _ => provenance::genre_of_call(&call.packed_argument_leaves(), true),
        });
        let mut usages =
            (origin == Origin::Arguments).then(|| texts.filter_map(|leaf| Some(Usage::of(leaf))));
        let mut findings = Vec::new();
        for (index, text) in texts.texts().enumerate() {
            let usage = usages.as_mut().and_then(Iterator::next);
            let genre = &|| match usage {
                Some(Usage::SearchCommand) => Some(Genre::Code),
                _ => genre_of_call.or_else(|| provenance::genre_of_diff(text)),
            };
            let limit = MAX_FINDINGS + 1 - findings.len();
            let mut hits = self.detector.find(text, SearchOptions { cutoff, limit, genre, usage });
            // Taking an injection out of a file is no attack. An operator's own phrases still count.
            hits.retain(|hit| usage != Some(Usage::Replaced) || hit.rule >= RULES.len());
            findings.extend(hits.into_iter().map(|hit| self.finding(index, hit, origin)));
            if findings.len() > MAX_FINDINGS {
                let mut last = findings.swap_remove(MAX_FINDINGS);
                last.remedy = Remedy::Deny;
                return vec![last.with_message(format!("The text has more than {MAX_FINDINGS} injections."))];
            }
        }
        findings
    }
}

impl Guard {
    fn finding(&self, text: usize, Hit { rule, span, is_quoted }: Hit, origin: Origin) -> Finding {
        let (name, severity, description) = match RULES.get(rule) {
            Some(rule) => (rule.name, rule.severity, rule.description),
            None => {
                let rule = &self.settings.rule[rule - RULES.len()];
                (
                    rule.name.as_str(),
                    rule.severity.unwrap_or(Severity::High),
                    "has a phrase that is not allowed",
                )
            }
        };
        let remedy = if is_quoted {
            Remedy::Alert
        } else {
            self.settings.remedy(origin == Origin::Arguments, severity)
        };
        Finding::new(text, span, severity, remedy)
            .with_replacement(QUARANTINED)
            .with_reason("prompt_injection")
            .with_rule(name)
            .with_message(format!("The text {description}."))
            .with_label("untrusted")
    }
}

wardpost_sdk::export!(Guard: InjectionGuard);
