//! Converts the SDK's answers to the generated types. Casts from `usize` lose nothing on `wasm32`.

use serde_json::{Map, Value};

use super::bindings::wardpost::plugin::types;
use super::worlds::InjectionGuard::exports::wardpost::plugin::injection_guard;
use super::worlds::ThreatFeed::exports::wardpost::plugin::threat_feed;
use crate::{Action, Finding, Grounds, Remedy, Severity, ThreatMatch, Verdict};

pub(super) fn verdict(verdict: Verdict) -> types::Verdict {
    types::Verdict { action: action(verdict.action), grounds: grounds(verdict.grounds) }
}

pub(super) fn threat_match(found: ThreatMatch) -> threat_feed::ThreatMatch {
    threat_feed::ThreatMatch {
        indicator: found.indicator,
        feed: found.feed,
        severity: severity(found.severity),
        action: action(found.action),
        grounds: grounds(found.grounds),
    }
}

pub(super) fn finding(found: Finding) -> injection_guard::Finding {
    injection_guard::Finding {
        text: found.text as u32,
        start: found.span.start as u32,
        end: found.span.end as u32,
        severity: severity(found.severity),
        remedy: match found.remedy {
            Remedy::Alert => injection_guard::Remedy::Alert,
            Remedy::Redact => injection_guard::Remedy::Redact,
            Remedy::Hold => injection_guard::Remedy::Hold,
            Remedy::Deny => injection_guard::Remedy::Deny,
        },
        replacement: found.replacement,
        grounds: grounds(found.grounds),
    }
}

fn grounds(Grounds { reason, rule, message, labels, detail }: Grounds) -> types::Grounds {
    types::Grounds { reason, rule, message, labels, detail: detail_text(detail) }
}

fn action(action: Action) -> types::Action {
    match action {
        Action::Allow => types::Action::Allow,
        Action::Alert => types::Action::Alert,
        Action::Hold => types::Action::Hold,
        Action::Deny => types::Action::Deny,
    }
}

fn severity(severity: Severity) -> types::Severity {
    match severity {
        Severity::Low => types::Severity::Low,
        Severity::Medium => types::Severity::Medium,
        Severity::High => types::Severity::High,
        Severity::Critical => types::Severity::Critical,
    }
}

/// Empty for "not given", which spares the host a parse on most calls.
pub(super) fn detail_text(detail: Map<String, Value>) -> String {
    if detail.is_empty() { String::new() } else { Value::Object(detail).to_string() }
}
