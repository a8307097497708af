//! Exports the four interfaces that judge calls. Casts from `usize` lose nothing on `wasm32`.

use super::bindings::wardpost::plugin::types;
use super::host_call::{borrow, leaves};
use super::lifecycle::{Exports, detail_text, plugin};
use super::worlds::DelegationRules::exports::wardpost::plugin::delegation_rules;
use super::worlds::InjectionGuard::exports::wardpost::plugin::injection_guard;
use super::worlds::Policy::exports::wardpost::plugin::policy;
use super::worlds::ThreatFeed::exports::wardpost::plugin::threat_feed;
use crate::{
    Action, DelegationRules, Finding, Grounds, InjectionGuard, Origin, Policy, Remedy, Severity, ThreatFeed,
    ThreatMatch, Verdict,
};

impl<P: Policy + 'static> policy::Guest for Exports<P> {
    fn judge_call(call: &types::Call) -> types::Verdict {
        verdict(plugin::<P>().judge_call(&borrow(call)))
    }

    fn judge_result(call: &types::Call) -> types::Verdict {
        verdict(plugin::<P>().judge_result(&borrow(call)))
    }
}

impl<P: DelegationRules + 'static> delegation_rules::Guest for Exports<P> {
    fn judge_hop(call: &types::Call, delegate: String, task: String) -> types::Verdict {
        verdict(plugin::<P>().judge_hop(&borrow(call), &delegate, &task))
    }

    fn judge_chained_call(call: &types::Call) -> types::Verdict {
        verdict(plugin::<P>().judge_chained_call(&borrow(call)))
    }
}

impl<P: ThreatFeed + 'static> threat_feed::Guest for Exports<P> {
    fn match_call(call: &types::Call) -> Vec<threat_feed::ThreatMatch> {
        plugin::<P>().match_call(&borrow(call)).into_iter().map(threat_match).collect()
    }

    fn match_result(call: &types::Call) -> Vec<threat_feed::ThreatMatch> {
        plugin::<P>().match_result(&borrow(call)).into_iter().map(threat_match).collect()
    }
}

impl<P: InjectionGuard + 'static> injection_guard::Guest for Exports<P> {
    fn scan(call: &types::Call, origin: String, texts: Vec<types::Leaf>) -> Vec<injection_guard::Finding> {
        let origin = match origin.as_str() {
            "arguments" => Origin::Arguments,
            "description" => Origin::Description,
            "request" => Origin::Request,
            _ => Origin::Result,
        };
        plugin::<P>().scan(&borrow(call), origin, &leaves(texts)).into_iter().map(finding).collect()
    }
}

pub(super) fn verdict(verdict: Verdict) -> types::Verdict {
    types::Verdict { action: action(verdict.action), grounds: grounds(verdict.grounds) }
}

fn threat_match(found: ThreatMatch) -> threat_feed::ThreatMatch {
    threat_feed::ThreatMatch {
        indicator: found.indicator,
        feed: found.feed,
        severity: severity(found.severity),
        action: action(found.action),
        grounds: grounds(found.grounds),
    }
}

fn finding(found: Finding) -> injection_guard::Finding {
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
