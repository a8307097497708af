//! Keeps secrets and personal numbers from leaving through arguments, and from reaching a model through results.
//!
//! `find` locates them, `scope` and `destinations` apply the operator's tables, and this file decides what happens.

mod destinations;
mod find;
mod scope;
mod settings;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;

use wardpost_sdk::packed::{LeafRef, PackedLeaves};
use wardpost_sdk::{
    Call, Configure, Finding, Hook, InjectionGuard, Leaf, Origin, Policy, Rejection, Remedy, Setup, Verdict,
};

use crate::destinations::Destinations;
use crate::find::{COMMAND_PASSWORD, CallPlace, Fields, Hit, SecretScanner};
use crate::scope::{Exception, describe_field};
use crate::settings::Settings;

const REASON: &str = "dlp";

/// Each finding costs the host memory and time. A message with more than this is a dump of secrets, and is refused.
const MAX_FINDINGS: usize = 10_000;

/// The `builtin:dlp` plugin.
pub struct Dlp {
    scanner: SecretScanner,
    in_arguments: Remedy,
    in_results: Remedy,
    exceptions: Vec<Exception>,
    destinations: Vec<Destinations>,
}

impl Configure for Dlp {
    type Settings = Settings;

    fn configure(settings: Settings, setup: &mut Setup) -> Result<Self, Rejection> {
        (setup.masks, setup.reads_packed_texts) = (true, true);
        setup.unused_hooks.push(Hook::JudgeResult);
        setup.unused_hooks.extend(settings.destinations.is_empty().then_some(Hook::JudgeCall));
        if settings.results == Remedy::Hold {
            return Err(Rejection::at(
                "/results",
                "a result cannot be held; use `redact`, `deny` or `alert`",
            ));
        }
        let scanner = SecretScanner::new(&settings)?;
        let exceptions = (settings.exception.iter().enumerate())
            .map(|(index, table)| Exception::new(table, &format!("/exception/{index}"), &scanner, setup))
            .collect::<Result<_, _>>()?;
        let destinations = (settings.destinations.iter().enumerate())
            .map(|(index, table)| Destinations::new(table, &format!("/destinations/{index}"), setup))
            .collect::<Result<_, _>>()?;
        Ok(Self {
            scanner,
            in_arguments: settings.arguments,
            in_results: settings.results,
            exceptions,
            destinations,
        })
    }
}

impl InjectionGuard for Dlp {
    fn scan(&self, call: &Call, origin: Origin, texts: &[Leaf]) -> Vec<Finding> {
        self.scan_packed(call, origin, &texts.into())
    }

    fn scan_packed(&self, call: &Call, origin: Origin, texts: &PackedLeaves) -> Vec<Finding> {
        let usual = if origin == Origin::Arguments { self.in_arguments } else { self.in_results };
        let exceptions: Vec<_> = self.exceptions.iter().filter(|one| one.covers(call)).collect();
        let (mut findings, mut cursor) = (Vec::new(), texts.cursor());
        let (place, mut fields) = (CallPlace::new(call, origin), Fields::new(texts));
        for index in 0.. {
            let Some(leaf) = cursor.advance() else { break };
            // An exception still yields a finding, or the audit log would keep the secret.
            let remedy = |hit: &Hit| {
                let is_excepted = exceptions.iter().any(|one| one.exempts(hit.rule));
                let is_fixture = origin == Origin::Arguments && find::is_fixture(hit, leaf, &place);
                if is_excepted || is_fixture { Remedy::Alert } else { usual }
            };
            let hits = outermost(self.scanner.find(leaf, &mut fields, &place), remedy);
            if findings.len() + hits.len() <= MAX_FINDINGS {
                findings.extend(hits.into_iter().map(|(hit, remedy)| finding(index, leaf, hit, remedy)));
            } else if !hits.is_empty() {
                let passes = hits.iter().all(|(_, remedy)| *remedy == Remedy::Alert);
                let whole = Hit { rule: "too-many", span: 0..leaf.text.len() };
                findings.push(
                    finding(index, leaf, whole, if passes { Remedy::Alert } else { Remedy::Deny })
                        .with_message(format!("The message holds more than {MAX_FINDINGS} secrets.")),
                );
            }
        }
        findings
    }
}

/// Checks destinations. That gives a verdict and not a finding, so that the audit log shows where the call was going.
impl Policy for Dlp {
    fn judge_call(&self, call: &Call) -> Verdict {
        let field = self.destinations.iter().find_map(|list| list.field_with_unlisted(call));
        field.map_or_else(Verdict::allow, |field| {
            Verdict::deny(format!("{field} names a destination that this agent may not use."))
                .with_reason(REASON)
                .with_rule("destination")
        })
    }
}

/// Removes duplicate hits, and pairs the rest with their remedies. Of hits with one span the first is the most
/// specific. One inside another is kept only if their remedies differ.
fn outermost<'a>(mut hits: Vec<Hit<'a>>, remedy: impl Fn(&Hit) -> Remedy) -> Vec<(Hit<'a>, Remedy)> {
    hits.sort_by_key(|hit| (hit.span.start, Reverse(hit.span.end)));
    hits.dedup_by(|later, earlier| later.span == earlier.span);
    let mut kept: Vec<_> = hits.into_iter().map(|hit| (hit.clone(), remedy(&hit))).collect();
    kept.dedup_by(|(inner, its), (outer, remedy)| inner.span.end <= outer.span.end && its == remedy);
    kept
}

fn finding(index: usize, leaf: LeafRef, Hit { rule, span }: Hit, remedy: Remedy) -> Finding {
    let advice = match remedy {
        Remedy::Deny if rule == COMMAND_PASSWORD => {
            ", which must not pass; have the command read it from an environment variable or a file"
        }
        Remedy::Deny => ", which must not pass",
        _ => "",
    };
    Finding::new(index, span, find::severity(rule), remedy)
        .with_replacement(format!("[REDACTED — {rule}]"))
        .with_reason(REASON)
        .with_rule(rule)
        .with_message(format!("{} holds sensitive data (rule `{rule}`){advice}.", describe_field(leaf)))
}

wardpost_sdk::export!(Dlp: Policy + InjectionGuard);
