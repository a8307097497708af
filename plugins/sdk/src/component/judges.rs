//! Exports the four interfaces that judge calls.

use super::bindings::wardpost::plugin::types;
use super::convert::{finding, threat_match, verdict};
use super::host_call::{borrow, leaves};
use super::lifecycle::{Exports, plugin, reads_packed_texts};
use super::worlds::DelegationRules::exports::wardpost::plugin::delegation_rules;
use super::worlds::InjectionGuard::exports::wardpost::plugin::injection_guard;
use super::worlds::Policy::exports::wardpost::plugin::policy;
use super::worlds::ThreatFeed::exports::wardpost::plugin::threat_feed;
use crate::packed::PackedLeaves;
use crate::{DelegationRules, InjectionGuard, Origin, Policy, ThreatFeed};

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
        let findings = match reads_packed_texts() {
            true => plugin::<P>().scan_packed(&borrow(call), origin, &PackedLeaves(call.packed_texts())),
            false => plugin::<P>().scan(&borrow(call), origin, &leaves(texts)),
        };
        findings.into_iter().map(finding).collect()
    }
}
