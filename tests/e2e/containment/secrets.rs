//! What a plugin that masks finds is kept out of the audit log, whatever else happens to the call.

use std::fs;

use serde_json::{Value, json};
use wardpost_model::sha256_hex;

use super::faulty_plugin::{project, table};
use crate::support::{Project, rule};

const SECRET: &str = "secret-7c1e94b0";
const MASKS: &str = "settings = { masks = true }\n";

fn arguments() -> Value {
    json!({"token": SECRET, "note": "plain"})
}

/// The call's record, and whether the secret is anywhere in the state folder.
async fn recorded(tables: &str, tool: &str) -> (Value, bool) {
    let project = project(tables);
    let gateway = project.serve().await;
    gateway.evaluate(json!({"tool": tool, "arguments": arguments()})).await;
    (project.audit("call").await.remove(0), holds_secret(&project))
}

fn holds_secret(project: &Project) -> bool {
    let files = fs::read_dir(project.state()).unwrap().map(|entry| entry.unwrap().path());
    files
        .filter(|path| path.is_file())
        .any(|path| String::from_utf8_lossy(&fs::read(path).unwrap()).contains(SECRET))
}

#[tokio::test]
async fn only_a_plugin_that_says_so_masks() {
    let (record, stored) = recorded(&table(""), "up__echo").await;
    assert!(stored && record["arguments"] == arguments(), "{record}");
}

#[tokio::test]
async fn a_secret_is_masked_whoever_decides() {
    for (tables, reason) in [
        (table(MASKS), None),
        (table(MASKS) + "mode = \"shadow\"\n", None),
        (rule("earlier", "up__echo", "deny") + &table(MASKS), Some("rule_denied")),
        (rule("earlier", "up__echo", "hold") + &table(MASKS), Some("approval_pending")),
        (Project::agents(&[]) + &table(MASKS), Some("not_granted")),
    ] {
        let (record, stored) = recorded(&tables, "up__echo").await;

        assert_eq!(record["reason"].as_str(), reason);
        assert_eq!(record["arguments"], json!({"token": "[REDACTED]", "note": "plain"}));
        assert!(!stored && record["arguments_altered"] == "masked", "{record}");
    }
}

#[tokio::test]
async fn only_a_hash_is_kept_if_the_plugin_fails() {
    for (tables, tool) in [
        (table(MASKS), "up__panic"),
        (table(MASKS) + "on_error = \"allow\"\n", "up__panic"),
        (rule("earlier", "up__*", "deny") + &table(MASKS), "up__span_empty"),
    ] {
        let (record, stored) = recorded(&tables, tool).await;

        assert!(
            !stored && record["arguments"].is_null() && record["arguments_altered"] == "withheld",
            "{record}"
        );
        assert_eq!(record["arguments_sha256"], sha256_hex(arguments().to_string()));
    }
}
