//! The source of `frozen-0.1.0-diagnostics.wasm`: a policy that uses each import that the first component lacks.
#![cfg(target_arch = "wasm32")]
#![no_std]
#![allow(missing_docs, unsafe_code, reason = "generated bindings, and memory without std")]

extern crate alloc;

mod memory;

use alloc::string::String;
use alloc::vec::Vec;

use exports::wardpost::plugin::{lifecycle, policy};
use wardpost::plugin::diagnostics::{self, RuleScope};
use wardpost::plugin::types::{Action, Call, Grounds, Verdict};

wit_bindgen::generate!({ path: "../../../wit", world: "policy-plugin" });

struct Frozen;

export!(Frozen);

fn texts(words: &[&str]) -> Vec<String> {
    words.iter().map(|&word| word.into()).collect()
}

fn verdict(action: Action, rule: &str, words: &[String]) -> Verdict {
    let mut message = String::new();
    for word in words {
        message.push_str(word);
        message.push('|');
    }
    let (reason, labels, detail) = Default::default();
    Verdict { action, grounds: Grounds { reason, rule: rule.into(), message, labels, detail } }
}

/// A rule with no condition.
fn rule(name: &str) -> RuleScope {
    let (agents, tools, operations, labels, arguments) = Default::default();
    RuleScope { setting: "/rule".into(), name: name.into(), agents, tools, operations, labels, arguments }
}

impl lifecycle::Guest for Frozen {
    fn configure(_: String, _: Vec<lifecycle::File>) -> Result<lifecycle::Ready, lifecycle::Rejection> {
        diagnostics::warn("/year", "the year is past");
        diagnostics::declare_label("declared");
        for scope in [
            RuleScope { agents: texts(&["nobody"]), ..rule("by-agent") },
            RuleScope { labels: texts(&["declared"]), ..rule("by-declared-label") },
            RuleScope { labels: texts(&["undeclared"]), ..rule("by-label") },
            RuleScope { tools: texts(&["up__*"]), operations: texts(&["execute"]), ..rule("by-operation") },
            RuleScope { tools: texts(&["up__*"]), arguments: texts(&["absent"]), ..rule("by-argument") },
        ] {
            diagnostics::declare_rule(&scope);
        }
        let (warnings, tool_patterns, detail) = Default::default();
        Ok(lifecycle::Ready { masks: false, warnings, tool_patterns, detail })
    }
}

impl policy::Guest for Frozen {
    /// Adds an alert with each method's answer. It follows the links of the first argument.
    fn judge_call(call: &Call) -> Verdict {
        let path = call.argument_leaves().into_iter().next().map(|leaf| leaf.text).unwrap_or_default();
        for (method, answer) in [
            ("operation-is-assumed", texts(&[if call.operation_is_assumed() { "yes" } else { "no" }])),
            ("working-folder", texts(&[call.working_folder().as_deref().unwrap_or("none")])),
            ("server-folders", call.server_folders()),
            ("follow-links", call.follow_links(&path).unwrap_or_else(|| texts(&["none"]))),
        ] {
            call.add_verdict(&verdict(Action::Alert, method, &answer));
        }
        verdict(Action::Alert, "returned", &[])
    }

    fn judge_result(_: &Call) -> Verdict {
        verdict(Action::Allow, "", &[])
    }
}
