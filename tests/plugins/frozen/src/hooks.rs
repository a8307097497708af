//! The source of `frozen-0.1.0-hooks.wasm`: it exports `hooks`, objects in each function that it declares unused, and
//! repeats the packed leaves in the others.
#![cfg(target_arch = "wasm32")]
#![no_std]
#![allow(missing_docs, unsafe_code, reason = "generated bindings, and memory without std")]

extern crate alloc;

mod memory;

use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use exports::wardpost::plugin::{hooks, injection_guard, lifecycle, policy, threat_feed};
use wardpost::plugin::types::{Action, Call, Grounds, Leaf, Severity, Verdict};

wit_bindgen::generate!({
    path: "../../../wit",
    inline: "package wardpost:frozen; world with-hooks {
        include wardpost:plugin/base@0.1.0;
        export wardpost:plugin/hooks@0.1.0;
        export wardpost:plugin/policy@0.1.0;
        export wardpost:plugin/threat-feed@0.1.0;
        export wardpost:plugin/injection-guard@0.1.0;
    }",
    generate_all,
});

struct Frozen;

export!(Frozen);

fn grounds(rule: &str, message: String) -> Grounds {
    let (reason, labels, detail) = Default::default();
    Grounds { reason, rule: rule.into(), message, labels, detail }
}

fn threat(action: Action, grounds: Grounds) -> Vec<threat_feed::ThreatMatch> {
    let (indicator, feed) = Default::default();
    vec![threat_feed::ThreatMatch { indicator, feed, severity: Severity::Low, action, grounds }]
}

impl lifecycle::Guest for Frozen {
    fn configure(_: String, _: Vec<lifecycle::File>) -> Result<lifecycle::Ready, lifecycle::Rejection> {
        let (warnings, tool_patterns, detail) = Default::default();
        Ok(lifecycle::Ready { masks: false, warnings, tool_patterns, detail })
    }
}

impl hooks::Guest for Frozen {
    fn unused() -> Vec<String> {
        ["judge-result", "match-call", "scan-arguments", "scan-texts", "no-such-hook"]
            .map(String::from)
            .into()
    }
}

impl policy::Guest for Frozen {
    fn judge_call(call: &Call) -> Verdict {
        Verdict { action: Action::Alert, grounds: grounds("judge-call", call.packed_argument_leaves()) }
    }

    fn judge_result(_: &Call) -> Verdict {
        Verdict { action: Action::Deny, grounds: grounds("judge-result", String::new()) }
    }
}

impl threat_feed::Guest for Frozen {
    fn match_call(_: &Call) -> Vec<threat_feed::ThreatMatch> {
        threat(Action::Deny, grounds("match-call", String::new()))
    }

    fn match_result(call: &Call) -> Vec<threat_feed::ThreatMatch> {
        threat(Action::Alert, grounds("match-result", call.packed_result_leaves()))
    }
}

impl injection_guard::Guest for Frozen {
    fn scan(call: &Call, origin: String, texts: Vec<Leaf>) -> Vec<injection_guard::Finding> {
        // Comparing whole strings would need `memcmp`, which comes with `std`.
        let is_expected = matches!(origin.as_bytes(), [b'r', b'e', b's', ..]) && texts.is_empty();
        vec![injection_guard::Finding {
            text: 0,
            start: 0,
            end: 1,
            severity: Severity::Low,
            remedy: if is_expected { injection_guard::Remedy::Alert } else { injection_guard::Remedy::Deny },
            replacement: String::new(),
            grounds: grounds("scan", call.packed_texts()),
        }]
    }
}
