//! Rules mean what they say.

mod conditions;
mod holds;
mod manual;
mod paths;
mod values;
mod warnings;
mod working_folder;

use serde_json::{Value, json};

use crate::support::Gateway;

/// Configuration for the `rules` plugin. Each rule is its name, its action and the lines of its other keys.
pub(crate) fn rules(rules: &[(&str, &str, &str)]) -> String {
    let table = |(name, action, keys): &(&str, &str, &str)| {
        format!("[[plugins.settings.rule]]\nname = {name:?}\naction = {action:?}\n{keys}\n")
    };
    "[[plugins]]\nname = \"rules\"\nsource = \"builtin:rules\"\n".to_owned()
        + &String::from_iter(rules.iter().map(table))
}

/// The rule that stops a call, or nothing if it is allowed.
async fn stopper(gateway: &Gateway, tool: &str, arguments: Value) -> String {
    let decision = gateway.evaluate(json!({"tool": tool, "arguments": arguments})).await;
    assert_eq!(decision["verdict"] == "allow", decision["rule"].is_null(), "{decision}");
    decision["rule"].as_str().unwrap_or_default().to_owned()
}
