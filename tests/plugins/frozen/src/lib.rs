//! The source of `frozen-0.1.0.wasm`: it exports every judging interface, and repeats what each import tells it.
#![cfg(target_arch = "wasm32")]
#![no_std]
#![allow(missing_docs, unsafe_code, reason = "generated bindings, and memory without std")]

extern crate alloc;

mod memory;

use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use exports::wardpost::plugin::{
    allocator, delegation_rules, injection_guard, lifecycle, policy, threat_feed,
};
use wardpost::plugin::counters::{Window, reserve};
use wardpost::plugin::log;
use wardpost::plugin::logistics::Problem;
use wardpost::plugin::types::{Action, Call, Grounds, Leaf, Severity, Verdict};

// The world `full-plugin` as it was in the first release.
wit_bindgen::generate!({
    path: "../../../wit",
    inline: "package wardpost:frozen; world first-release {
        include wardpost:plugin/base@0.1.0;
        export wardpost:plugin/policy@0.1.0;
        export wardpost:plugin/delegation-rules@0.1.0;
        export wardpost:plugin/threat-feed@0.1.0;
        export wardpost:plugin/injection-guard@0.1.0;
        export wardpost:plugin/allocator@0.1.0;
    }",
    generate_all,
});

struct Frozen;

export!(Frozen);

fn grounds(rule: &str, words: &[&str]) -> Grounds {
    let mut message = String::new();
    for word in words {
        message.push_str(word);
        message.push('|');
    }
    Grounds { reason: String::new(), rule: rule.into(), message, labels: Vec::new(), detail: String::new() }
}

fn first_text(leaves: &[Leaf]) -> &str {
    leaves.first().map_or("", |leaf| &leaf.text)
}

fn threat(rule: &str, leaves: &[Leaf]) -> Vec<threat_feed::ThreatMatch> {
    vec![threat_feed::ThreatMatch {
        indicator: first_text(leaves).into(),
        feed: "frozen".into(),
        severity: Severity::Critical,
        action: Action::Alert,
        grounds: grounds(rule, &[]),
    }]
}

impl lifecycle::Guest for Frozen {
    fn configure(
        settings: String,
        _: Vec<lifecycle::File>,
    ) -> Result<lifecycle::Ready, lifecycle::Rejection> {
        log::write(log::Level::Warn, &settings);
        Ok(lifecycle::Ready {
            masks: false,
            warnings: Vec::new(),
            tool_patterns: Vec::new(),
            detail: settings,
        })
    }
}

impl policy::Guest for Frozen {
    /// Lets each run make one call.
    fn judge_call(call: &Call) -> Verdict {
        let allowed = call.time() > 0 && reserve(&call.run(), 1, Window::Run);
        let mut grounds =
            grounds("judge-call", &[&call.agent(), &call.tool(), &call.operation(), &call.arguments()]);
        grounds.labels = vec!["seen".into()];
        Verdict { action: if allowed { Action::Alert } else { Action::Deny }, grounds }
    }

    fn judge_result(call: &Call) -> Verdict {
        let (result, label) = (call.result().unwrap_or_default(), call.labels().pop().unwrap_or_default());
        Verdict { action: Action::Alert, grounds: grounds("judge-result", &[&result, &label]) }
    }
}

impl delegation_rules::Guest for Frozen {
    fn judge_hop(_: &Call, delegate: String, task: String) -> Verdict {
        Verdict { action: Action::Deny, grounds: grounds("judge-hop", &[&delegate, &task]) }
    }

    fn judge_chained_call(call: &Call) -> Verdict {
        let chain = call.chain();
        let first = chain.first().map_or("", |hop| &hop.agent);
        Verdict { action: Action::Deny, grounds: grounds(first, &[]) }
    }
}

impl threat_feed::Guest for Frozen {
    fn match_call(call: &Call) -> Vec<threat_feed::ThreatMatch> {
        threat("match-call", &call.argument_leaves())
    }

    fn match_result(call: &Call) -> Vec<threat_feed::ThreatMatch> {
        threat("match-result", &call.result_leaves())
    }
}

impl injection_guard::Guest for Frozen {
    /// Redacts the `!` that the first text starts with.
    fn scan(_: &Call, origin: String, texts: Vec<Leaf>) -> Vec<injection_guard::Finding> {
        if first_text(&texts).as_bytes().first() != Some(&b'!') {
            return Vec::new();
        }
        vec![injection_guard::Finding {
            text: 0,
            start: 0,
            end: 1,
            severity: Severity::Low,
            remedy: injection_guard::Remedy::Redact,
            replacement: "[REDACTED mark]".into(),
            grounds: grounds("scan", &[&origin]),
        }]
    }
}

impl allocator::Guest for Frozen {
    /// Ships the first step of the last resource along the first lane.
    fn allocate(problem: &Problem) -> Result<allocator::Plan, String> {
        let plan = || {
            let (lane, resource) = (*problem.lanes().first()?, problem.resource_count().checked_sub(1)?);
            let stock = *problem.depots().get(lane.depot as usize)?.stock.get(resource as usize)?;
            let need = *problem.incidents().get(lane.incident as usize)?.need.get(resource as usize)?;
            let quantity = stock.min(need * u64::from(*problem.floor_steps_pct().first()?) / 100);
            let (depot, incident) = (lane.depot, lane.incident);
            Some(allocator::Plan {
                shipments: vec![allocator::Shipment { depot, incident, resource, quantity }],
                reasoning: vec![allocator::Step {
                    incident: Some(incident),
                    resource: None,
                    text: "first".into(),
                }],
            })
        };
        plan().ok_or_else(|| "nothing to ship".into())
    }
}
