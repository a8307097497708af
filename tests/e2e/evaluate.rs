//! `/v1/evaluate`, the decision API for tools that are not MCP.

use serde_json::json;

use crate::support::{AGENT, AGENT_KEY, Fixture, GUARD, INJECTION, Project, QUARANTINED, Route, rule};

#[tokio::test]
async fn an_allowed_call_gets_a_whole_decision_that_is_already_in_the_log() {
    let project = Project::with("");
    let gateway = project.serve().await;

    let decision = gateway.evaluate(json!({"tool": "mail__send", "arguments": {"to": "ops"}})).await;

    let expected = json!({
        "id": decision["id"].as_str().unwrap(), "verdict": "allow", "reason": null, "message": null,
        "plugin": null, "rule": null, "generation": 1, "detail": {}, "alerts": [],
    });
    assert_eq!(decision, expected);
    let record = project.audit("call").await.remove(0);
    assert_eq!(record["id"], decision["id"]);
    assert_eq!([&record["agent"], &record["tool"], &record["operation"]], [AGENT, "mail__send", "write"]);
    assert_eq!(record["arguments"], json!({"to": "ops"}));
}

#[tokio::test]
async fn each_action_of_a_rule_has_its_verdict() {
    for (action, verdict) in [("allow", "allow"), ("alert", "allow"), ("hold", "hold"), ("deny", "deny")] {
        let project = Project::with(&rule("mail", "mail__*", action));
        let decision = project.serve().await.evaluate(json!({"tool": "mail__send", "arguments": {}})).await;

        assert_eq!(decision["verdict"], verdict, "{decision}");
        assert_eq!(decision["alerts"][0]["rule"] == "mail", action == "alert", "{decision}");
        if verdict != "allow" {
            assert_eq!([&decision["plugin"], &decision["rule"]], ["rules", "mail"]);
            assert_eq!(decision["reason"], if action == "hold" { "approval_pending" } else { "rule_denied" });
            assert!(decision["message"].is_string());
        }
    }
}

#[tokio::test]
async fn a_configured_operation_wins_over_the_callers() {
    let tables = "operations = { erase = \"delete\" }\n".to_owned() + &Project::agents(&["*:read"]);
    let stage = Fixture::open(Route::named("direct_http"), &tables).await;

    for (question, reason) in [
        (json!({"tool": "mail__list", "arguments": {}, "operation": "read"}), None),
        (json!({"tool": "mail__list", "arguments": {}}), Some("not_granted")),
        (json!({"tool": "up__erase", "arguments": {}, "operation": "read"}), Some("not_granted")),
    ] {
        assert_eq!(stage.gateway().evaluate(question).await["reason"].as_str(), reason);
    }
    assert!(stage.upstream.calls().is_empty());
}

#[tokio::test]
async fn a_result_of_any_shape_is_judged_alone_and_comes_back_cleaned() {
    let project = Project::with(&(rule("no-mail", "mail__*", "deny") + GUARD));
    let gateway = project.serve().await;

    for (result, cleaned) in [
        (json!(INJECTION), json!(QUARANTINED)),
        (
            json!({"rows": [INJECTION, 9_007_199_254_740_993_u64]}),
            json!({"rows": [QUARANTINED, 9_007_199_254_740_993_u64]}),
        ),
        (json!({"type": "image", "data": INJECTION}), json!({"type": "image", "data": QUARANTINED})),
        (json!("Harmless."), json!("Harmless.")),
        (json!(null), json!(null)),
    ] {
        let decision =
            gateway.evaluate(json!({"tool": "mail__read", "arguments": {}, "result": result})).await;
        assert_eq!(
            (&decision["verdict"], decision.get("result")),
            (&json!("allow"), Some(&cleaned)),
            "{decision}"
        );
    }
}

#[tokio::test]
async fn our_own_files_are_protected() {
    let project = Project::with("");
    let gateway = project.serve().await;
    for path in [
        project.path("wardpost.toml"),
        project.path("notes/../wardpost.toml"),
        project.state().join("wardpost.db"),
    ] {
        let decision = gateway.evaluate(json!({"tool": "fs__write", "arguments": {"path": path}})).await;
        assert_eq!(decision["reason"], "protected_path", "{path:?}");
    }
}

#[tokio::test]
async fn a_bad_question_is_refused_with_its_cause() {
    let project = Project::with("[limits]\nmessage_bytes = 65536\n");
    let gateway = project.serve().await;
    let with_arguments =
        |value: String| format!(r#"{{"tool":"a__b","arguments":{{"x":{value}}}}}"#).into_bytes();

    for (body, status, cause) in [
        (b"{\"tool\":".to_vec(), 400, "JSON"),
        (b"{\"tool\":\"\xff\"}".to_vec(), 400, "UTF-8"),
        (br#"{"arguments":{}}"#.to_vec(), 400, "tool"),
        (br#"{"tool":"a__b","arguments":{},"operation":"peek"}"#.to_vec(), 400, "peek"),
        (br#"{"tool":"a__b","argumnets":{}}"#.to_vec(), 400, "argumnets"),
        (with_arguments("1,\"x\":2".into()), 400, "duplicate"),
        (with_arguments("[".repeat(9000) + &"]".repeat(9000)), 400, "128"),
        (with_arguments(format!("{:?}", "x".repeat(70_000))), 413, "message_bytes"),
    ] {
        let answer = gateway.answer(gateway.post("/v1/evaluate", body).bearer_auth(AGENT_KEY)).await;
        assert!(answer.status == Some(status) && answer.raw.contains(cause), "expected {cause}: {answer:?}");
        assert_eq!(gateway.evaluate(json!({"tool": "a__b", "arguments": {}})).await["verdict"], "allow");
    }
}
