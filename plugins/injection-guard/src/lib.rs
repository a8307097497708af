//! Finds instructions aimed at an agent inside data.
//!
//! A text becomes a `view` in which its structure is plain; the `detector` finds the `rules` in that; `extent`
//! widens each hit to what must go; and this file decides what happens because of it.

mod detector;
mod encoded;
mod extent;
mod rules;
#[cfg(test)]
mod tests;
mod view;

use wardpost_sdk::{
    Call, Configure, Finding, InjectionGuard, Leaf, NoSettings, Origin, Rejection, Remedy, Setup, Severity,
};

use crate::detector::{Detector, Hit};

/// What stands in for an injection.
pub const QUARANTINED: &str = "[REDACTED — INJECTION QUARANTINED]";

/// Each finding is stored in the audit log. A message with more than this is hostile throughout, and is refused.
const MOST_FINDINGS: usize = 10_000;

/// The `builtin:injection-guard` plugin.
pub struct Guard(Detector);

impl Configure for Guard {
    type Settings = NoSettings;

    fn configure(_: NoSettings, _: &mut Setup) -> Result<Self, Rejection> {
        Detector::new().map(Self).map_err(Rejection::new)
    }
}

impl InjectionGuard for Guard {
    fn scan(&self, _: &Call, origin: Origin, texts: &[Leaf]) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (index, leaf) in texts.iter().enumerate() {
            let hits = self.0.find(&leaf.text, MOST_FINDINGS + 1 - findings.len());
            findings.extend(hits.into_iter().map(|hit| finding(index, hit, origin)));
            if findings.len() > MOST_FINDINGS {
                let mut last = findings.split_off(MOST_FINDINGS);
                for finding in &mut last {
                    finding.remedy = Remedy::Deny;
                    finding.grounds.message = format!("The text has more than {MOST_FINDINGS} injections.");
                }
                return last;
            }
        }
        findings
    }
}

fn finding(text: usize, Hit { rule, span }: Hit, origin: Origin) -> Finding {
    // Rewriting arguments would make a tool do something that nobody asked for.
    let remedy = match (origin, rule.severity) {
        (Origin::Arguments, Severity::Critical) => Remedy::Deny,
        (Origin::Arguments, _) => Remedy::Alert,
        _ => Remedy::Redact,
    };
    Finding::new(text, span, rule.severity, remedy)
        .with_replacement(QUARANTINED)
        .with_reason("prompt_injection")
        .with_rule(rule.name)
        .with_message(format!("The text {}.", rule.does))
        .with_label("untrusted")
}

wardpost_sdk::export!(Guard: InjectionGuard);
