//! Keeps delegated work from going round in circles, or beyond what each delegator may hand down.

use wardpost_sdk::serde::Deserialize;
use wardpost_sdk::{Call, DelegationRules, Verdict};

/// Fields added here are the settings, which are checked when the plugin loads.
#[derive(Deserialize)]
#[serde(crate = "wardpost_sdk::serde", deny_unknown_fields)]
struct Plugin {}

impl DelegationRules for Plugin {
    fn judge_hop(&self, call: &Call, delegate: &str, _task: &str) -> Verdict {
        if call.chain().iter().any(|hop| hop.agent == delegate) {
            return Verdict::deny("That agent has had this task.").with_rule("no-circles");
        }
        Verdict::allow()
    }

    fn judge_chained_call(&self, call: &Call) -> Verdict {
        // The last hop is the caller, whose own grants the gateway checks.
        if call.chain().iter().rev().skip(1).any(|hop| !hop.can_delegate) {
            return Verdict::deny("This tool was not handed down.").with_rule("handed-down");
        }
        Verdict::allow()
    }
}

wardpost_sdk::export!(Plugin: DelegationRules);

#[cfg(test)]
mod tests {
    use super::*;
    use wardpost_sdk::{Action, Hop, json, testing};

    #[test]
    fn work_goes_on_but_not_back() {
        let plugin: Plugin = testing::load(json!({})).unwrap();
        let chain = [Hop::new("lead"), Hop::new("worker")];
        let call = testing::call("delegate_to").chain(chain).build();
        let action = |delegate| plugin.judge_hop(&call, delegate, "count").action;
        assert_eq!(action("lead"), Action::Deny);
        assert_eq!(action("helper"), Action::Allow);
    }
}
