//! A rollback is of the policy. Which agents exist, and everybody's keys, stay as they are.

use std::fs;

use reqwest::Method;
use serde_json::{Value, json};
use wardpost_model::sha256_hex;

use super::{admin, change, pipeline, serving};
use crate::admin::{ask_as, named_key};
use crate::support::{ADMIN_KEY, AGENT_KEY, Gateway, OTHER_KEY, Project, rule};

pub(crate) fn agent(id: &str, key: &str, grant: &str) -> String {
    format!("[agents.{id}]\nkey_sha256 = {:?}\nmay_call = [{grant:?}]\n", sha256_hex(key))
}

/// The verdict on a call of `tool`, or null if the key is refused.
pub(crate) async fn verdict(gateway: &Gateway, key: &str, tool: &str) -> Value {
    let question = gateway.post("/v1/evaluate", json!({"tool": tool}).to_string());
    gateway.answer(question.bearer_auth(key)).await["verdict"].clone()
}

#[tokio::test]
async fn grants_go_back_and_keys_new_agents_and_removals_stay() {
    let project = Project::with(&(agent("kept", "old-key", "web__*") + &agent("gone", "gone-key", "*")));
    project.write(
        "wardpost.cases.toml",
        "[[case]]\nname = \"it may call\"\nagent = \"gone\"\ntool = \"web__get\"\nexpect.verdict = \"allow\"\n",
    );
    let gateway = project.serve().await;
    fs::remove_file(project.path("wardpost.cases.toml")).unwrap();
    project.configure(&(agent("kept", "new-key", "*") + &agent("added", "added-key", "*")));
    gateway.reaches_generation(2).await;
    // Its key has never worked, so it is not the one that stays.
    project.configure(&(agent("kept", "refused-key", "*") + &rule("typo", "*", "dney")));
    gateway.refuses_reload().await;

    let said = project.run(&["rollback"]).await.exits(0).stderr;

    assert!(said.contains("changes `agents.kept.may_call`") && !said.contains("key_sha256"), "{said}");
    gateway.reaches_generation(3).await;
    for gateway in [&gateway, &project.serve().await] {
        for key in ["old-key", "gone-key", "refused-key"] {
            assert_eq!(verdict(gateway, key, "web__get").await, Value::Null, "{key}");
        }
        assert_eq!(verdict(gateway, "new-key", "web__get").await, "allow");
        assert_eq!(verdict(gateway, "new-key", "mail__send").await, "deny");
        assert_eq!(verdict(gateway, "added-key", "mail__send").await, "allow");
    }
}

#[tokio::test]
async fn a_replaced_admin_key_and_a_key_rotated_by_the_api_stay_replaced() {
    let project = Project::with("").with_variable("NEW_ADMIN_KEY", "the-new-admin-key");
    let gateway = project.serve().await;
    let rotated = admin(&gateway, Method::POST, "/api/agents/assistant/key", json!({})).await;
    let text = fs::read_to_string(project.path("wardpost.toml")).unwrap();
    project.replace("wardpost.toml", text.replace("WARDPOST_ADMIN_KEY", "NEW_ADMIN_KEY"));
    gateway.reaches_generation(3).await;

    for generation in [4, 5] {
        project.run(&["rollback"]).await.exits(0);
        gateway.reaches_generation(generation).await;
        for (key, status) in [(ADMIN_KEY, 401), ("the-new-admin-key", 200)] {
            let answer = gateway.answer(gateway.request(Method::GET, "/api/status").bearer_auth(key)).await;
            assert_eq!(answer.status, Some(status));
        }
        assert_eq!(verdict(&gateway, AGENT_KEY, "web__get").await, Value::Null);
        assert_eq!(verdict(&gateway, rotated["key"].as_str().unwrap(), "web__get").await, "allow");
    }
}

#[tokio::test]
async fn pasting_a_new_agent_or_removing_one_takes_effect_and_does_not_end_a_rollback() {
    let project = Project::with(&rule("good", "mail__*", "deny"));
    let gateway = project.serve().await;
    change(&project, &gateway, "bad", 2).await;
    project.run(&["rollback"]).await.exits(0);

    let offer = admin(&gateway, Method::POST, "/api/agents", json!({"id": "late", "may_call": ["*"]})).await;
    assert!(offer.status == Some(409) && offer.raw.contains("ends the rollback"), "{offer:?}");
    gateway.reaches_generation(3).await;
    let pasted =
        fs::read_to_string(project.path("wardpost.toml")).unwrap() + offer["lines"].as_str().unwrap();
    project.replace("wardpost.toml", &pasted);
    gateway.reaches_generation(4).await;
    let removed = pasted.replace("[agents.neighbour]\nkey_env = \"OTHER_KEY\"\nmay_call = [\"*\"]\n", "");
    project.replace("wardpost.toml", &removed);
    gateway.reaches_generation(5).await;

    for gateway in [&gateway, &project.serve().await] {
        assert_eq!(serving(gateway).await, "good");
        assert_eq!(verdict(gateway, offer["key"].as_str().unwrap(), "web__get").await, "allow");
        assert_eq!(verdict(gateway, OTHER_KEY, "web__get").await, Value::Null);
        assert_eq!(pipeline(gateway).await["rolled_back"], true);
    }

    project.replace("wardpost.toml", removed + "# Wanted after all.\n");
    gateway.reaches_generation(6).await;
    assert_eq!(serving(&gateway).await, "bad");
    assert_eq!(pipeline(&gateway).await["rolled_back"], false);
}

#[tokio::test]
async fn an_agent_that_is_removed_during_a_rollback_loses_its_grants() {
    let tables = |name, b: &str| agent("a", AGENT_KEY, "*") + b + &rule(name, "mail__*", "deny");
    let project = Project::with(&tables("good", &agent("b", "first-key", "*")));
    for id in ["a", "b"] {
        let set = ["credential", "set", "crm", "--agent", id, "--tool", "*", "--arg", "key"];
        project.run_with_input(&set, "value-7c1e09ab").await.exits(0);
    }
    let gateway = project.serve().await;
    project.configure(&tables("bad", &agent("b", "first-key", "*")));
    gateway.reaches_generation(2).await;
    project.run(&["rollback"]).await.exits(0);
    gateway.reaches_generation(3).await;

    project.configure(&tables("bad", ""));
    gateway.reaches_generation(4).await;
    project.configure(&tables("bad", &agent("b", "second-key", "*")));
    gateway.reaches_generation(5).await;

    assert_eq!(serving(&gateway).await, "good");
    assert_eq!(verdict(&gateway, "second-key", "web__get").await, "allow");
    let listed = project.run(&["credential", "list", "--json"]).await.exits(0).json_lines();
    let grantees = listed[0]["grants"].as_array().unwrap().iter().map(|grant| &grant["agent"]);
    assert_eq!(Vec::from_iter(grantees), ["a"]);
}

#[tokio::test]
async fn an_agent_that_was_added_with_a_new_group_keeps_that_group() {
    let kept = agent("kept", "kept-key", "web__get") + "groups = ['old']\n";
    let project = Project::with(&format!("{kept}[groups.old]\n"));
    let gateway = project.serve().await;
    let added =
        agent("added", "added-key", "*") + "groups = ['new']\n[groups.new]\nmay_not_call = ['mail__*']\n";
    project.configure(&format!("{kept}[groups.old]\nmay_call = ['*']\n{added}"));
    gateway.reaches_generation(2).await;
    assert_eq!(verdict(&gateway, "kept-key", "mail__send").await, "allow");

    project.run(&["rollback"]).await.exits(0);

    gateway.reaches_generation(3).await;
    assert_eq!(verdict(&gateway, "kept-key", "mail__send").await, "deny");
    assert_eq!(verdict(&gateway, "added-key", "web__get").await, "allow");
    assert_eq!(verdict(&gateway, "added-key", "mail__send").await, "deny");
}

#[tokio::test]
async fn named_keys_stay_as_they_are_and_removing_one_does_not_end_a_rollback() {
    let before = named_key("demoted", "administer") + &named_key("gone", "administer");
    let project = Project::with(&(before + &rule("first", "mail__*", "deny")));
    let gateway = project.serve().await;
    let (kept, second) = (named_key("demoted", "view"), rule("second", "mail__*", "deny"));
    project.configure(&format!("{kept}{}{second}", named_key("added", "approve")));
    gateway.reaches_generation(2).await;

    let said = project.run(&["rollback"]).await.exits(0).stderr;

    assert!(!said.contains("admins"), "{said}");
    gateway.reaches_generation(3).await;
    assert_eq!(ask_as(&gateway, "gone", "GET /api/me").await.status, Some(401));
    assert_eq!(ask_as(&gateway, "demoted", "GET /api/me").await["role"], "view");
    assert_eq!(ask_as(&gateway, "added", "GET /api/me").await["role"], "approve");

    project.configure(&(kept + &second));
    gateway.reaches_generation(4).await;
    assert_eq!(ask_as(&gateway, "added", "GET /api/me").await.status, Some(401));
    assert_eq!(serving(&gateway).await, "first");
}
