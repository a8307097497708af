//! The `dlp` plugin in a gateway: what is stopped, and that the audit log holds none of it.

use std::fs;

use serde_json::json;

use crate::support::{Era, Fixture, Project, Route, Transport, Upstream, rule, text_result};

const DLP: &str = "[[plugins]]\nname = \"dlp\"\nsource = \"builtin:dlp\"\n";
const MASKED: &str = "use [REDACTED — github-token] today";

/// Put together here, so that no file holds a key.
fn token() -> String {
    format!("ghp_{}", "aB3dE7gH1jK9".repeat(3))
}

fn sentence() -> String {
    format!("use {} today", token())
}

fn assert_nothing_keeps_the_token(stage: &mut Fixture) {
    assert!(!stage.process().stderr().contains(&token()));
    for file in fs::read_dir(stage.project.state()).unwrap() {
        let path = file.unwrap().path();
        assert!(
            path.is_dir() || !String::from_utf8_lossy(&fs::read(&path).unwrap()).contains(&token()),
            "{path:?}"
        );
    }
}

on_routes!(a_secret_is_denied_in_arguments_and_redacted_in_a_result: [wrap, direct_http, merged_http_newer]);
async fn a_secret_is_denied_in_arguments_and_redacted_in_a_result(route: Route) {
    let mut stage = Fixture::open(route, DLP).await;

    let denied = stage.call("echo", json!({"text": sentence()})).await;
    let decision = denied.refusal();
    assert_eq!(
        [&decision["reason"], &decision["rule"], &decision["detail"]["field"]],
        ["dlp", "github-token", "/text"]
    );
    assert!(denied.failure().contains("`text`") && !denied.raw.contains(&token()), "{denied:?}");
    assert!(stage.upstream.calls().is_empty());

    let mut result = text_result(&sentence());
    result["structuredContent"] = json!({"note": sentence()});
    let cleaned = stage.relay_result(result).await;
    assert_eq!(cleaned.text(), MASKED);
    assert_eq!(cleaned["result"]["structuredContent"]["note"], MASKED);

    assert_eq!(stage.project.audit("call").await[0]["arguments"]["text"], MASKED);
    let finding = stage.project.audit("result").await[0]["findings"][0].clone();
    assert_eq!([&finding["rule"], &finding["field"]], ["github-token", "/content/0/text"]);
    assert!(finding["fragment"].is_null() && finding["payload_sha256"].is_null(), "{finding}");
    assert_nothing_keeps_the_token(&mut stage);
}

#[tokio::test]
async fn a_secret_is_masked_when_the_host_or_an_earlier_plugin_denies() {
    let tables = Project::agents(&["up__echo"]) + &rule("no-echo", "up__echo", "deny") + DLP;
    let mut stage = Fixture::open(Route::named("wrap"), &tables).await;

    for (tool, reason) in [("erase", "not_granted"), ("echo", "rule_denied")] {
        assert_eq!(stage.call(tool, json!({"text": sentence()})).await.refusal()["reason"], reason);
        assert_eq!(stage.project.audit("call").await.pop().unwrap()["arguments"]["text"], MASKED);
    }
    assert_nothing_keeps_the_token(&mut stage);
}

#[tokio::test]
async fn an_exception_lets_a_secret_pass_and_still_masks_it() {
    let tables = format!("{DLP}[[plugins.settings.exception]]\ntools = [\"up__echo\"]\n");
    let mut stage = Fixture::open(Route::named("merged_http"), &tables).await;

    assert_eq!(stage.call("echo", json!({"text": sentence()})).await.text(), sentence());
    assert_eq!(stage.call("erase", json!({"text": sentence()})).await.refusal()["reason"], "dlp");

    assert_eq!(stage.project.audit("result").await[0]["arguments"]["text"], MASKED);
    assert_nothing_keeps_the_token(&mut stage);
}

#[tokio::test]
async fn an_agent_keeps_to_its_destinations() {
    let tables = format!(
        "{DLP}[[plugins.settings.destinations]]\nagents = [\"assistant\"]\nallow = [\"example.com\"]\n"
    );
    let stage = Fixture::open(Route::named("direct_http"), &tables).await;
    let to = |address| json!({"to": address, "text": "sent"});

    assert_eq!(stage.call("echo", to("ann@example.com")).await.text(), "sent");
    assert_eq!(stage.call("echo", to("ann@other.test")).await.refusal()["rule"], "destination");
    assert_eq!(stage.other_client().await.call("echo", to("ann@other.test")).await.text(), "sent");
    assert_eq!(stage.project.audit("call").await[1]["arguments"]["to"], "ann@other.test");
}

#[tokio::test]
async fn wrap_has_it_on_with_no_configuration() {
    let (project, upstream) = (Project::new(), Upstream::start(Transport::Stdio, Era::Older).await);
    let (process, client) = project.wrap(&[], &upstream.command(), Era::Older).await;

    process.says("threat-feed, injection-guard, dlp").await;
    assert_eq!(client.call("echo", json!({"text": sentence()})).await.refusal()["reason"], "dlp");
}

#[tokio::test]
async fn a_secret_that_is_a_key_does_not_show_in_the_name_of_a_field() {
    let stage = Fixture::open(Route::named("wrap"), DLP).await;
    let key_id = format!("AKIA{}", "QWZT7RLM".repeat(2));
    stage.call("echo", json!({ "keys": { &key_id: sentence() } })).await.refusal();
    let record = stage.project.audit("call").await[0].to_string();
    assert!(record.contains("/keys/…") && !record.contains(&key_id), "{record}");
}
