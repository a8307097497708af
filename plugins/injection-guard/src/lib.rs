//! Finds instructions aimed at an agent inside data.
//!
//! `read` turns a text into tokens and sentences, undoing disguises. The `detector` marks those that match the
//! `phrases` of the `rules` or that the `model` suspects, `extent` widens each mark to the block that must go, and
//! this file decides what happens because of it.

mod cues;
mod detector;
mod elements;
mod encoded;
mod extent;
mod features;
mod model;
mod overrides;
mod phrases;
mod read;
mod rules;
mod settings;
#[cfg(test)]
mod tests;
#[cfg(not(target_family = "wasm"))]
pub mod training;

use wardpost_sdk::packed::PackedLeaves;
use wardpost_sdk::{
    Call, Configure, Finding, InjectionGuard, Leaf, Origin, Rejection, Remedy, Setup, Severity,
};

use crate::detector::{Detector, Hit, SearchOptions};
use crate::rules::RULES;
pub use crate::settings::Settings;

/// What stands in for an injection.
pub const QUARANTINED: &str = "[REDACTED — INJECTION QUARANTINED]";

/// Each finding is stored in the audit log. A message with more than this is hostile throughout, and is refused.
const MAX_FINDINGS: usize = 10_000;

/// Arguments, descriptions and prompts give orders by their nature, so there the model needs this much more in log
/// odds.
const NON_RESULT_PENALTY: f32 = 3.0;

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

    fn scan_packed(&self, _: &Call, origin: Origin, texts: &PackedLeaves) -> Vec<Finding> {
        let cutoff = self.cutoff + if origin == Origin::Result { 0.0 } else { NON_RESULT_PENALTY };
        let mut findings = Vec::new();
        for (index, text) in texts.texts().enumerate() {
            let hits =
                self.detector.find(text, SearchOptions { cutoff, limit: MAX_FINDINGS + 1 - findings.len() });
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
    fn finding(&self, text: usize, Hit { rule, span }: Hit, origin: Origin) -> Finding {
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
        Finding::new(text, span, severity, self.settings.remedy(origin == Origin::Arguments, severity))
            .with_replacement(QUARANTINED)
            .with_reason("prompt_injection")
            .with_rule(name)
            .with_message(format!("The text {description}."))
            .with_label("untrusted")
    }
}

wardpost_sdk::export!(Guard: InjectionGuard);
