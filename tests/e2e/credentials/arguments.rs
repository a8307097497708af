//! Placeholders in a call's arguments.

use jiff::Timestamp;
use serde_json::json;

use super::{PLACEHOLDER, ROTATED, SECRET, assert_unresolvable, echo, grant, sent, set};
use crate::support::{AGENT, Fixture, GUARD, OTHER_AGENT, Route, rule};

const DLP: &str = "[[plugins]]\nname = \"dlp\"\nsource = \"builtin:dlp\"\n";

async fn granted(tables: &str) -> Fixture {
    let stage = Fixture::open(Route::named("direct_http"), tables).await;
    grant(&stage.project).await;
    stage
}

on_routes!(the_upstream_gets_the_value_and_the_agent_the_placeholder: all);
async fn the_upstream_gets_the_value_and_the_agent_the_placeholder(route: Route) {
    let stage = Fixture::open(route, &format!("{GUARD}{DLP}")).await;
    grant(&stage.project).await;
    let text = format!("Authorization: Bearer {PLACEHOLDER}");
    assert_eq!(echo(&stage, &text).await.text(), text);
    assert_eq!(sent(&stage), format!("Authorization: Bearer {SECRET}"));
    assert_eq!(stage.project.audit("call").await[0]["arguments"]["text"], text);
}

#[tokio::test]
async fn plugins_judge_the_placeholder_and_not_the_value() {
    let stage = granted(&(rule("no-value", "*", "deny") + "matches = 'tK9'\n")).await;
    assert_eq!(echo(&stage, PLACEHOLDER).await.text(), PLACEHOLDER);
    assert_eq!(echo(&stage, "tK9").await.refusal()["rule"], "no-value");
}

#[tokio::test]
async fn a_grant_is_for_one_agent_tool_and_argument() {
    let stage = granted("").await;
    let other = stage.other_client().await;
    let refused = [
        other.call("echo", json!({ "text": PLACEHOLDER })).await,
        stage.call("puppet", json!({ "text": PLACEHOLDER })).await,
        stage.call("echo", json!({ "text": PLACEHOLDER, "body": PLACEHOLDER })).await,
        stage.call("echo", json!({ "body": { "text": PLACEHOLDER } })).await,
        stage.call("echo", json!({ "text2": PLACEHOLDER })).await,
        echo(&stage, "${credential:unknown}").await,
        echo(&stage, "${credential:token").await,
    ];
    refused.iter().for_each(assert_unresolvable);
    assert_eq!(refused[2].refusal()["detail"]["field"], "/body");
    assert!(stage.upstream.calls().is_empty());
    let records = stage.project.audit("call").await;
    assert_eq!(
        records.iter().filter(|record| record["reason"] == "credential_unresolvable").count(),
        refused.len()
    );
}

#[tokio::test]
async fn a_pointer_grants_one_nested_field_and_keys_are_never_filled() {
    let stage = Fixture::open(Route::named("wrap"), "").await;
    set(
        &stage.project,
        "token",
        SECRET,
        &["--agent", AGENT, "--tool", "up__*", "--arg", "/headers/Authorization"],
    )
    .await;
    assert_unresolvable(&stage.call("echo", json!({ "headers": { "Referer": PLACEHOLDER } })).await);
    stage.call("echo", json!({ "headers": { "Authorization": PLACEHOLDER, PLACEHOLDER: 1 } })).await.text();
    assert_eq!(
        stage.upstream.calls()[0]["params"]["arguments"]["headers"],
        json!({ "Authorization": SECRET, PLACEHOLDER: 1 })
    );
}

#[tokio::test]
async fn an_escaped_placeholder_is_text_and_a_value_is_not_filled_in_again() {
    let stage = granted("").await;
    echo(&stage, "$${credential:token} $${credential:nobody's} $${HOME} ${HOME}").await.text();
    assert_eq!(sent(&stage), "${credential:token} ${credential:nobody's} $${HOME} ${HOME}");

    set(&stage.project, "outer", PLACEHOLDER, &["--agent", AGENT, "--tool", "up__echo", "--arg", "text"])
        .await;
    echo(&stage, "${credential:outer}").await.text();
    assert_eq!(sent(&stage), PLACEHOLDER);
}

#[tokio::test]
async fn rotation_and_revocation_take_effect_at_the_next_call_and_spare_others() {
    let stage = granted("").await;
    let for_other = ["--agent", OTHER_AGENT, "--tool", "up__echo", "--arg", "text"];
    set(&stage.project, "theirs", "the-neighbours-value", &for_other).await;
    stage.project.run(&[&["credential", "grant", "token"], &for_other[..]].concat()).await.exits(0);
    let other = stage.other_client().await;

    set(&stage.project, "token", ROTATED, &[]).await;
    echo(&stage, PLACEHOLDER).await.text();
    assert_eq!(sent(&stage), ROTATED);

    stage.project.run(&["credential", "revoke", "token", "--agent", AGENT]).await.exits(0);
    assert_unresolvable(&echo(&stage, PLACEHOLDER).await);
    other.call("echo", json!({ "text": PLACEHOLDER })).await.text();
    assert_eq!(sent(&stage), ROTATED);

    stage.project.run(&["credential", "revoke", "token"]).await.exits(0);
    assert_unresolvable(&other.call("echo", json!({ "text": PLACEHOLDER })).await);
    other.call("echo", json!({ "text": "${credential:theirs}" })).await.text();
    assert_eq!(sent(&stage), "the-neighbours-value");
}

#[tokio::test]
async fn an_expired_credential_is_refused_until_it_is_rotated() {
    let stage = granted("").await;
    set(&stage.project, "token", ROTATED, &["--expires", "1h"]).await;
    echo(&stage, PLACEHOLDER).await.text();

    set(&stage.project, "token", ROTATED, &["--expires", "1ms"]).await;
    let listed = stage.project.run(&["credential", "list", "--json"]).await.json_lines();
    assert!(listed[0]["expires"].as_str().unwrap().parse::<Timestamp>().unwrap() < Timestamp::now());
    let answer = echo(&stage, PLACEHOLDER).await;
    assert_unresolvable(&answer);
    assert!(answer.failure().contains("has expired"), "{answer:?}");

    set(&stage.project, "token", ROTATED, &["--expires", "never"]).await;
    echo(&stage, PLACEHOLDER).await.text();
    assert_eq!(stage.upstream.calls().len(), 2);
}

#[tokio::test]
async fn the_decision_api_never_fills_one_in_and_scrubs_a_result() {
    let stage = granted("").await;
    echo(&stage, PLACEHOLDER).await.text();
    let call = json!({ "tool": "up__echo", "arguments": { "text": PLACEHOLDER } });
    let decision = stage.gateway().evaluate(call.clone()).await;
    assert_eq!(decision["verdict"], "allow");
    assert!(!decision.to_string().contains("tK9"), "{decision}");

    let mut answered = call;
    answered["result"] = json!({ "said": SECRET });
    assert_eq!(stage.gateway().evaluate(answered).await["result"], json!({ "said": PLACEHOLDER }));
}
