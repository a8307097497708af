//! Denies every tool whose name contains `delete`, and allows the rest.

use wardpost_sdk::serde::Deserialize;
use wardpost_sdk::{Call, Policy, Verdict};

/// Fields added here are the settings, which are checked when the plugin loads.
#[derive(Deserialize)]
#[serde(crate = "wardpost_sdk::serde", deny_unknown_fields)]
struct Plugin {}

impl Policy for Plugin {
    fn judge_call(&self, call: &Call) -> Verdict {
        if call.tool().contains("delete") {
            return Verdict::deny("Deleting is switched off.").with_rule("no-delete");
        }
        Verdict::allow()
    }
}

wardpost_sdk::export!(Plugin: Policy);

#[cfg(test)]
mod tests {
    use super::*;
    use wardpost_sdk::{Action, json, testing};

    #[test]
    fn only_deleting_is_denied() {
        let plugin: Plugin = testing::load(json!({})).unwrap();
        let action = |tool| plugin.judge_call(&testing::call(tool).build()).action;
        assert_eq!(action("fs__delete_file"), Action::Deny);
        assert_eq!(action("fs__read_file"), Action::Allow);
    }
}
