//! `/metrics`, and the log as JSON.

use reqwest::Method;
use serde_json::{Value, json};

use crate::containment::faulty_plugin::{project, question, table};
use crate::support::{AGENT, Gateway, Project};

async fn assert_metrics(gateway: &Gateway, lines: &[&str]) -> String {
    let metrics = gateway.answer(gateway.request(Method::GET, "/metrics")).await.raw;
    for line in lines {
        assert!(metrics.lines().any(|shown| shown == *line), "no {line} in:\n{metrics}");
    }
    metrics
}

#[tokio::test]
async fn metrics_count_decisions_and_show_nothing_that_an_agent_or_plugin_chose() {
    let project = project(&(Project::agents(&["up__*"]) + &table("timeout_ms = 60000")));
    let gateway = project.serve().await;
    for behaviour in ["echo", "echo", "panic", "own_reason"] {
        gateway.evaluate(question(behaviour)).await;
    }
    gateway.evaluate(json!({"tool": "private__tool", "arguments": {}})).await;
    gateway.evaluate(json!({"tool": "up__echo", "result": "private"})).await;

    let lines = [
        r#"wardpost_calls_total{verdict="allow",reason="none"} 2"#,
        r#"wardpost_calls_total{verdict="deny",reason="plugin_failure"} 1"#,
        r#"wardpost_calls_total{verdict="deny",reason="not_granted"} 1"#,
        r#"wardpost_calls_total{verdict="deny",reason="other"} 1"#,
        r#"wardpost_results_total{verdict="allow",reason="none"} 1"#,
        "wardpost_call_judging_seconds_count 5",
        "wardpost_result_judging_seconds_count 1",
        r#"wardpost_plugin_seconds_count{plugin="faulty-plugin"} 5"#,
        r#"wardpost_plugin_failures_total{plugin="faulty-plugin"} 1"#,
        "# EOF",
    ];
    let metrics = assert_metrics(&gateway, &lines).await;
    for chosen in [AGENT, "up__", "private", "made_up"] {
        assert!(!metrics.contains(chosen), "{metrics}");
    }
}

#[tokio::test]
async fn the_bundled_guards_are_entered_only_through_the_hooks_that_they_use() {
    let project = Project::with(include_str!("../../benches/guards.toml"));
    let gateway = project.serve().await;
    let entries = async || {
        let metrics = assert_metrics(&gateway, &[]).await;
        let count = metrics.lines().find_map(|line| line.strip_prefix("wardpost_plugin_entries_total "));
        count.unwrap().parse::<u64>().unwrap()
    };
    let before = entries().await;

    // The threat feed, the rules and both scanners.
    gateway.evaluate(json!({"tool": "up__read", "arguments": {"path": "/workspace/a"}})).await;
    assert_eq!(entries().await - before, 4);

    // The same without the rules.
    gateway.evaluate(json!({"tool": "up__read", "arguments": {}, "result": "text"})).await;
    assert_eq!(entries().await - before, 4 + 3);
}

#[tokio::test]
async fn metrics_count_the_work_of_the_store() {
    let project = Project::with("");
    let gateway = project.serve().await;
    let counts = async || {
        let metrics = assert_metrics(&gateway, &[]).await;
        ["wardpost_store_statements_total ", "wardpost_store_commits_total "].map(|name| {
            metrics.lines().find_map(|line| line.strip_prefix(name)).unwrap().parse::<u64>().unwrap()
        })
    };
    let before = counts().await;
    for _ in 0..10 {
        gateway.evaluate(json!({"tool": "a__b", "arguments": {}})).await;
    }
    let after = counts().await;
    assert!(after[0] >= before[0] + 30 && after[1] >= before[1] + 10, "{before:?} {after:?}");
}

#[tokio::test]
async fn metrics_follow_reloads() {
    let project = Project::with("");
    let gateway = project.serve().await;
    assert_metrics(&gateway, &["wardpost_generation 1", "wardpost_reload_refused 0"]).await;

    project.configure(&Project::agents(&["up__*"]));
    gateway.reaches_generation(2).await;
    project.replace("wardpost.toml", "not a configuration");
    gateway.refuses_reload().await;

    let lines = [
        "wardpost_generation 2",
        "wardpost_reload_refused 1",
        r#"wardpost_reloads_total{outcome="accepted"} 1"#,
        r#"wardpost_reloads_total{outcome="refused"} 1"#,
    ];
    assert_metrics(&gateway, &lines).await;
}

#[tokio::test]
async fn every_line_of_the_log_is_json_on_request() {
    let project = Project::with("");
    let gateway =
        Gateway::start(&mut project.command(&["serve", "--listen", "127.0.0.1:0", "--log-format", "json"]))
            .await;
    project.configure("\"a \\\"key\\\"\\n\\u009b\" = 1\n");
    gateway.refuses_reload().await;

    let stderr = gateway.process.stderr();
    let lines: Vec<Value> = stderr.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let level = |start| {
        &lines.iter().find(|line| line["message"].as_str().unwrap().starts_with(start)).unwrap()["level"]
    };
    assert_eq!([level("listening on"), level("reload refused")], ["info", "error"]);
    assert!(lines.iter().all(|line| line["time"].as_str().unwrap().parse::<jiff::Timestamp>().is_ok()));
    assert!(!stderr.contains('\u{9b}'));

    let failed = project.run(&["--log-format", "json", "check"]).await.exits(2);
    assert_eq!(serde_json::from_str::<Value>(&failed.stderr).unwrap()["level"], "error");
}
