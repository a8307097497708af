//! Numbers, booleans, operations and hosts, as they arrive on the wire.

use serde_json::json;

use super::{rules, stopper};
use crate::support::{AGENT_KEY, Fixture, Project, Route, tool};

#[tokio::test]
async fn a_pattern_tests_numbers_by_their_value_and_booleans() {
    let project = Project::with(&rules(&[
        ("large", "deny", "args = ['amount']\nmatches = '^[0-9]{4,}$'"),
        ("forced", "deny", "args = ['force']\nmatches = '^true$'"),
        ("few", "allow", "args = ['count']\nmatches = '^.$|^.e.$'"),
        ("many", "deny", "args = ['count']\nmatches = ''"),
    ]));
    let gateway = project.serve().await;
    for (arguments, rule) in [
        (r#"{"amount": 50000}"#, Some("large")),
        (r#"{"amount": 5e4}"#, Some("large")),
        (r#"{"amount": 50000.0}"#, Some("large")),
        (r#"{"amount": "50000"}"#, Some("large")),
        (r#"{"items": [{"Amount": [1, 123456789012345678901234567890]}]}"#, Some("large")),
        (r#"{"amount": 999, "other": 50000}"#, None),
        (r#"{"force": true}"#, Some("forced")),
        (r#"{"force": false}"#, None),
        (r#"{"count": 5.0}"#, None),
        (r#"{"count": 5e9}"#, Some("many")),
        (r#"{"count": ["5", 50]}"#, Some("many")),
    ] {
        let question = format!(r#"{{"tool": "bank__pay", "arguments": {arguments}}}"#);
        let decision = gateway.answer(gateway.post("/v1/evaluate", question).bearer_auth(AGENT_KEY)).await;
        assert_eq!((decision.status, decision["rule"].as_str()), (Some(200), rule), "{arguments}");
    }
}

on_routes!(a_rule_on_deleting_stops_a_tool_that_is_named_so: [wrap, merged_http]);
async fn a_rule_on_deleting_stops_a_tool_that_is_named_so(route: Route) {
    let upstream = route.upstream().await;
    upstream.offer(["delete_entities", "write_file", "remove_padding"].map(|name| {
        let mut tool = tool(name);
        tool["annotations"] = json!({"readOnlyHint": false, "destructiveHint": true});
        tool
    }));
    let settings = "trust_annotations = true\noperations = { remove_padding = 'write' }\n".to_owned();
    let stage = Fixture::with_upstream(
        upstream,
        route,
        &(settings + &rules(&[("keep", "deny", "operations = ['delete']")])),
    )
    .await;

    assert_eq!(stage.call("delete_entities", json!({})).await.refusal()["rule"], "keep");
    for tool in ["write_file", "remove_padding"] {
        assert_eq!(stage.call(tool, json!({"text": "ran"})).await.text(), "ran");
    }
}

#[tokio::test]
async fn a_host_is_read_as_a_url_parser_reads_it() {
    let project = Project::with(
        "[[plugins]]\nname = 'dlp'\nsource = 'builtin:dlp'\nsettings.destinations = [{ allow = ['good.example'] }]\n",
    );
    let gateway = project.serve().await;
    for (url, rule) in [("https://good.example @bad.test/", "destination"), ("https://ｇood.example/a", "")]
    {
        assert_eq!(stopper(&gateway, "web__fetch", json!({"url": url})).await, rule, "{url}");
    }
}
