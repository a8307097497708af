//! The frozen component loads, and each of its exports and imports still works.

use std::path::Path;
use std::sync::Arc;

use serde_json::{Value, json};
use wardpost_model::logistics::Shipment;
use wardpost_model::sha256_hex;
use wardpost_runtime::{Plugin, Runtime, Setup};

use super::FROZEN;
use crate::support::{AGENT, OTHER_AGENT, Project};

fn project() -> Project {
    let project =
        Project::with("[[plugins]]\nname = \"frozen\"\nsource = \"frozen.wasm\"\nsettings = { year = 1 }\n");
    project.write("frozen.wasm", FROZEN);
    project
}

fn alert<'a>(decision: &'a Value, rule: &str) -> &'a Value {
    let found = decision["alerts"].as_array().unwrap().iter().find(|alert| alert["rule"] == rule);
    found.unwrap_or_else(|| panic!("no alert by {rule} in {decision}"))
}

#[test]
fn it_has_not_been_rebuilt() {
    assert_eq!(sha256_hex(FROZEN), "62c0bc9cdbdb1fe865e1cc5c4f282dcdb7f7ebd1ffbc0d9ce1001e57e704cd5b");
}

#[tokio::test]
async fn it_judges_calls_and_results() {
    let project = project();
    let gateway = project.serve().await;
    gateway.process.says(r#"plugin frozen: {\"year\":1}"#).await;
    let call = json!({"tool": "mail__send", "arguments": {"to": "ops"}});

    let decision = gateway.evaluate(call.clone()).await;
    assert_eq!(
        alert(&decision, "judge-call")["message"],
        format!(r#"{AGENT}|mail__send|write|{{"to":"ops"}}|"#)
    );
    assert_eq!(
        alert(&decision, "match-call")["detail"],
        json!({"indicator": "ops", "feed": "frozen", "severity": "critical"})
    );

    let decision = gateway.evaluate(call).await;
    assert_eq!([&decision["verdict"], &decision["rule"]], ["deny", "judge-call"], "its budget is one call");

    let decision = gateway.evaluate(json!({"tool": "mail__send", "arguments": {}, "result": "!sent"})).await;
    assert_eq!(alert(&decision, "judge-result")["message"], r#""!sent"|seen|"#);
    assert_eq!(alert(&decision, "match-result")["detail"]["indicator"], "!sent");
    assert_eq!(alert(&decision, "scan")["message"], "result|");
    assert_eq!(decision["result"], "[REDACTED mark]sent");
}

#[tokio::test]
async fn it_judges_delegation() {
    let project = project();
    let cases = format!(
        r#"
        version = 1
        [[case]]
        name = "hop"
        agent = "{AGENT}"
        tool = "delegate_to"
        arguments = {{ agent = "{OTHER_AGENT}", task = "sort" }}
        expect = {{ verdict = "deny", reason = "unauthorized_delegate", rule = "judge-hop" }}
        [[case]]
        name = "chain"
        agent = "{AGENT}"
        delegated_by = ["{OTHER_AGENT}"]
        tool = "mail__send"
        expect = {{ verdict = "deny", reason = "privilege_escalation", rule = "{OTHER_AGENT}" }}
        "#
    );
    project.write("wardpost.cases.toml", cases);
    assert!(project.run(&["check"]).await.exits(0).stderr.contains("cases passed: 2"));
}

/// No command asks an allocator, so this drives the runtime itself.
#[tokio::test]
async fn it_allocates() {
    let runtime = Runtime::new(Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache/wardpost")).unwrap();
    let setup = Setup {
        name: "frozen".into(),
        settings: "{}".into(),
        files: Vec::new(),
        timeout: Setup::TIMEOUT,
        memory: Setup::MEMORY,
        fresh: false,
    };
    let plugin = Plugin::start(runtime.compile(FROZEN).await.unwrap(), setup).await.unwrap();
    let problem = json!({
        "policy": {"floor_steps_pct": [25, 100]},
        "resources": ["water", "tents"],
        "depots": [{"id": "west", "stock": [0, 0]}, {"id": "east", "stock": [1, 90]}],
        "incidents": [{"id": "flood", "severity": "high", "need": [2, 200]}],
        "lanes": [[1, 0, 12]],
    });

    let plan = plugin.allocate(Arc::new(serde_json::from_value(problem).unwrap())).await.unwrap();

    assert_eq!(plan.shipments, [Shipment(1, 0, 1, 50)]);
    assert_eq!((plan.reasoning[0].incident, plan.reasoning[0].text.as_str()), (Some(0), "first"));
}
