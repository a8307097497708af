//! The third frozen component loads, its unused hooks are skipped, and it is given packed leaves.

use serde_json::{Value, json};
use wardpost_model::sha256_hex;

use super::FROZEN_HOOKS;
use crate::support::Project;

/// The rule and message of each alert.
fn alerts(decision: &Value) -> Vec<[&str; 2]> {
    let alerts = decision["alerts"].as_array().unwrap().iter();
    alerts.map(|alert| ["rule", "message"].map(|key| alert[key].as_str().unwrap())).collect()
}

#[test]
fn it_has_not_been_rebuilt() {
    assert_eq!(sha256_hex(FROZEN_HOOKS), "dd93c7c63de395a9ec87f0cbb51094a851e2b05e633f75ddce495182f7a96bc0");
}

/// The component denies in each function that it has declared unused.
#[tokio::test]
async fn it_is_entered_only_through_the_hooks_that_it_uses() {
    let project = Project::with("[[plugins]]\nname = \"frozen\"\nsource = \"frozen.wasm\"\n");
    project.write("frozen.wasm", FROZEN_HOOKS);
    let gateway = project.serve().await;

    let decision = gateway.evaluate(json!({"tool": "mail__send", "arguments": {"to": ["a", "bc"]}})).await;
    assert_eq!(decision["verdict"], "allow");
    assert_eq!(alerts(&decision), [["judge-call", "0:5:1:/to/0a4:1:2:1bc"]]);

    let decision =
        gateway.evaluate(json!({"tool": "mail__send", "arguments": {}, "result": {"id-1": "ok"}})).await;
    assert_eq!(decision["verdict"], "allow");
    // Only a guard is given the unusual key.
    assert_eq!(alerts(&decision), [["match-result", "0:5:2:/id-1ok"], ["scan", "0:0:4:id-10:5:2:/id-1ok"]]);
}

#[tokio::test]
async fn a_plugin_that_is_skipped_is_still_in_the_record() {
    let project = Project::with("[[plugins]]\nname = \"idle\"\nsource = \"builtin:rules\"\n");
    project.serve().await.evaluate(json!({"tool": "mail__send", "arguments": {}})).await;

    let record = project.audit("call").await.remove(0);
    assert_eq!([&record["plugins"][0]["name"], &record["plugins"][0]["answer"]], ["idle", "allow"]);
}
