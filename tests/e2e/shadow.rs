//! Plugins in shadow mode: recorded, and without effect.

use serde_json::json;

use crate::support::{GUARD, INJECTION, Project, rule};

fn in_shadow(table: &str) -> String {
    table.replacen("name = \"rules\"", "name = \"candidate\"", 1).replacen(
        "source",
        "mode = \"shadow\"\nsource",
        1,
    )
}

#[tokio::test]
async fn a_candidate_changes_nothing_and_its_disagreements_are_listed() {
    let candidate = in_shadow(&rule("new", "{both,stricter}", "deny"));
    let project = Project::with(&(rule("old", "{both,milder}", "deny") + &candidate + &in_shadow(GUARD)));
    let gateway = project.serve().await;
    for (tool, verdict) in [("neither", "allow"), ("both", "deny"), ("stricter", "allow"), ("milder", "deny")]
    {
        let decision =
            gateway.evaluate(json!({"tool": tool, "arguments": {"note": "\"disagrees\":true"}})).await;
        assert_eq!((&decision["verdict"], &decision["alerts"]), (&json!(verdict), &json!([])), "{tool}");
    }
    let passed = gateway.evaluate(json!({"tool": "poisoned", "result": INJECTION})).await;
    assert_eq!(passed["result"], INJECTION);
    gateway.evaluate(json!({"tool": "afterwards", "arguments": {}})).await;
    assert_eq!(project.audit("call").await.last().unwrap()["labels"], json!([]));
    assert_eq!(gateway.status().await["plugins"][1]["mode"], "shadow");

    let disagreed = project.run(&["audit", "list", "--disagreed", "--json"]).await.exits(0).json_lines();
    let tools: Vec<_> = disagreed.iter().map(|record| &record["tool"]).collect();
    assert_eq!(tools, ["stricter", "milder", "poisoned"]);
    assert_eq!(disagreed[2]["findings"][0]["shadow"], true);
    let table = project.run(&["audit", "list", "--disagreed"]).await.exits(0).stdout;
    assert!(
        table.contains("shadow: deny (candidate: new)") && table.contains("shadow: allow (candidate)"),
        "{table}"
    );
}

#[tokio::test]
async fn a_candidate_spends_nothing_of_the_budget_that_it_will_have() {
    let once = rule("once", "*", "deny") + "limit = { calls = 1, per = \"run\" }\n";
    let project = Project::with(&once.replacen("source", "mode = \"shadow\"\nsource", 1));
    let gateway = project.serve().await;
    let verdict =
        async || gateway.evaluate(json!({"tool": "web__get", "arguments": {}})).await["verdict"].clone();
    assert_eq!([verdict().await, verdict().await], ["allow", "allow"]);
    assert_eq!(project.run(&["audit", "list", "--disagreed", "--json"]).await.json_lines().len(), 1);

    project.configure(&once);
    gateway.reaches_generation(2).await;
    assert_eq!([verdict().await, verdict().await], ["allow", "deny"]);
}
