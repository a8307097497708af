//! The source of `frozen-0.1.0-groups.wasm`: it names the caller's groups, takes 3 from a budget of 7 for each call,
//! declares a group, and rejects any settings but none.
#![cfg(target_arch = "wasm32")]
#![no_std]
#![allow(missing_docs, unsafe_code, reason = "generated bindings, and memory without std")]

extern crate alloc;

mod memory;

use alloc::string::String;
use alloc::vec::Vec;

use exports::wardpost::plugin::{lifecycle, policy};
use wardpost::plugin::counters::{Window, reserve_amount};
use wardpost::plugin::diagnostics::{declare_group, point_at};
use wardpost::plugin::types::{Action, Call, Grounds, Verdict};

wit_bindgen::generate!({ path: "../../../wit", world: "policy-plugin" });

struct Frozen;

export!(Frozen);

fn verdict(action: Action, message: String) -> Verdict {
    let (reason, labels, detail) = Default::default();
    Verdict { action, grounds: Grounds { reason, rule: "groups".into(), message, labels, detail } }
}

impl lifecycle::Guest for Frozen {
    fn configure(
        settings: String,
        _: Vec<lifecycle::File>,
    ) -> Result<lifecycle::Ready, lifecycle::Rejection> {
        if settings.len() > "{}".len() {
            point_at(2);
            return Err(lifecycle::Rejection { message: "its third byte".into(), setting: "/text".into() });
        }
        declare_group("", "staff");
        let (warnings, tool_patterns, detail) = Default::default();
        Ok(lifecycle::Ready { masks: false, warnings, tool_patterns, detail })
    }
}

impl policy::Guest for Frozen {
    fn judge_call(call: &Call) -> Verdict {
        let action = if reserve_amount("sum", 3, 7, Window::Run) { Action::Alert } else { Action::Deny };
        verdict(action, call.groups().into_iter().collect())
    }

    fn judge_result(_: &Call) -> Verdict {
        verdict(Action::Allow, String::new())
    }
}
