//! An exception for one call.

use futures_util::future::join_all;

use super::*;
use crate::approvals::{approve, held, holding};
use crate::support::{Fixture, INJECTION, QUARANTINED, Route, rule, text_result};

on_routes!(a_denied_call_passes_once_and_no_other_does: [wrap, direct_http, merged_http_newer]);
async fn a_denied_call_passes_once_and_no_other_does(route: Route) {
    let mut stage = Fixture::open(route, GUARDS).await;
    let call = json!({"text": "hello", "key": token('a')});
    let denied = stage.call("echo", call.clone()).await;
    let id = advised_id(denied.failure());
    assert_eq!(denied.refusal()["id"], id);
    stage.process().says(&format!("wardpost allow {id}")).await;
    assert!(allow(&stage.project, &[]).await.starts_with(&id));

    // Allowing it twice is still one exception.
    allow(&stage.project, &[&id]).await;
    let said = allow(&stage.project, &[&id]).await;
    assert!(said.contains("dlp: github-token") && !said.contains(&token('a')), "{said}");
    for other in [json!({"text": "other", "key": token('a')}), json!({"text": "hello", "key": token('b')})] {
        assert_eq!(stage.call("echo", other).await.refusal()["reason"], "dlp");
    }
    assert_eq!(stage.call("echo", call.clone()).await.text(), "hello");
    assert_eq!(stage.upstream.calls()[0]["params"]["arguments"], call);
    assert_eq!(stage.call("echo", call).await.refusal()["reason"], "dlp");
    assert_eq!(in_force(&stage.project).await, [] as [Value; 0]);

    let admin = &stage.project.audit("admin").await[0];
    assert_eq!([&admin["action"], &admin["detail"]["decision_id"]], ["allow", &id]);
    let calls = Value::from(stage.project.audit("call").await);
    assert_eq!(calls[3]["detail"]["exceptions"], json!([id]));
    assert!(!calls.to_string().contains(&token('a')));
}

on_routes!(a_redacted_result_arrives_whole_once_and_adds_no_label: [wrap, direct_http, merged_http_newer]);
async fn a_redacted_result_arrives_whole_once_and_adds_no_label(route: Route) {
    let stage = Fixture::open(route, GUARDS).await;
    let text = format!("Notes.\n\n{INJECTION}\n\nKey: {}", token('a'));
    let id = redaction_id(&stage.relay_result(text_result(&text)).await);
    stage.project.run(&["run", "reset", "assistant"]).await.exits(0);
    assert!(allow(&stage.project, &[&id]).await.contains(INJECTION));

    let whole = stage.relay_result(text_result(&text)).await;
    assert_eq!((whole.text(), &whole["result"]["_meta"]["wardpost/redaction"]), (&*text, &Value::Null));
    assert!(stage.relay_result(text_result(&text)).await.text().contains(QUARANTINED));
    let results = stage.project.audit("result").await;
    assert_eq!(
        [&results[1]["labels_added"], &results[2]["labels_added"]],
        [&Value::Null, &json!(["untrusted"])]
    );
}

#[tokio::test]
async fn what_is_new_in_a_result_stays_hidden_until_that_is_allowed_too() {
    let stage = Fixture::open(Route::named("wrap"), GUARDS).await;
    allow(&stage.project, &[&redaction_id(&stage.relay_result(text_result(&token('a'))).await)]).await;

    let both = format!("{} {}", token('a'), token('b'));
    let partly = stage.relay_result(text_result(&both)).await;
    assert_eq!(partly.text(), format!("{} [REDACTED — github-token]", token('a')));
    allow(&stage.project, &[&redaction_id(&partly)]).await;
    assert_eq!(stage.relay_result(text_result(&both)).await.text(), both);
}

#[tokio::test]
async fn an_allowed_call_gets_its_own_text_back_and_no_other() {
    let stage = Fixture::open(Route::named("wrap"), GUARDS).await;
    let params = stage.params("puppet", json!({"text": token('a')}));
    allow(&stage.project, &[&advised_id(stage.client.request("tools/call", params.clone()).await.failure())])
        .await;
    let id = stage.client.begin("tools/call", params).await;
    stage.upstream.puppet_call().await.reply(text_result(&format!("+{}\n-{}", token('a'), token('b'))));
    assert_eq!(
        stage.client.answer_to(id).await.text(),
        format!("+{}\n-[REDACTED — github-token]", token('a'))
    );
}

#[tokio::test]
async fn of_calls_that_race_only_one_passes_and_another_agent_gets_nothing() {
    let stage = Fixture::open(Route::named("direct_http"), &rule("no-echo", "up__echo", "deny")).await;
    let call = json!({"text": "hello"});
    allow(&stage.project, &[&advised_id(stage.call("echo", call.clone()).await.failure())]).await;
    assert_eq!(stage.other_client().await.call("echo", call.clone()).await.refusal()["rule"], "no-echo");

    join_all((0..8).map(|_| stage.call("echo", call.clone()))).await;
    assert_eq!(stage.upstream.calls().len(), 1);
}

#[tokio::test]
async fn a_hold_behind_a_denial_still_asks_and_does_not_use_the_exception_up() {
    let project = Project::with(&(holding("mail__*", 0) + GUARDS));
    let gateway = project.serve().await;
    let call = json!({"tool": "mail__send", "arguments": {"body": token('a')}});
    let denied = gateway.evaluate(call.clone()).await;
    assert_eq!(denied["reason"], "dlp");
    allow(&project, &[denied["id"].as_str().unwrap()]).await;

    approve(&project, &held(&gateway.evaluate(call.clone()).await)).await;
    assert_eq!(gateway.evaluate(call.clone()).await["verdict"], "allow");
    assert_eq!(gateway.evaluate(call).await["reason"], "dlp");
}

#[tokio::test]
async fn a_rule_below_the_one_that_was_allowed_still_holds_the_call() {
    let ask = "[[plugins.settings.rule]]\nname = 'ask'\naction = 'hold'\n";
    let project = Project::with(&(rule("no-mail", "mail__*", "deny") + ask));
    let gateway = project.serve().await;
    let call = json!({"tool": "mail__send", "arguments": {}});
    allow(&project, &[gateway.evaluate(call.clone()).await["id"].as_str().unwrap()]).await;
    let decision = gateway.evaluate(call).await;
    assert_eq!([&decision["verdict"], &decision["rule"]], ["hold", "ask"]);
}

#[tokio::test]
async fn a_denial_names_every_rule_that_allowing_it_would_lift() {
    let second = "[[plugins.settings.rule]]\nname = 'second'\naction = 'deny'\n";
    let project = Project::with(&(rule("first", "mail__*", "deny") + second));
    let denied = project.serve().await.evaluate(json!({"tool": "mail__send", "arguments": {}})).await;
    assert_eq!(denied["rule"], "first");
    assert!(denied["message"].as_str().unwrap().contains("also stopped by `second`."), "{denied}");
}

#[tokio::test]
async fn a_held_call_is_approved_and_runs_once() {
    let project = Project::with(&holding("mail__*", 0));
    let gateway = project.serve().await;
    let call = json!({"tool": "mail__send", "arguments": {}});
    allow(&project, &[gateway.evaluate(call.clone()).await["id"].as_str().unwrap()]).await;
    assert_eq!(project.run(&["approvals", "list"]).await.exits(0).stdout, "");
    assert_eq!(gateway.evaluate(call.clone()).await["verdict"], "allow");
    let again = gateway.evaluate(call.clone()).await;
    assert_eq!(again["verdict"], "hold");

    allow(&project, &[again["id"].as_str().unwrap()]).await;
    allow(&project, &["--withdraw", again["id"].as_str().unwrap()]).await;
    assert_eq!(gateway.evaluate(call).await["verdict"], "hold");
}

#[tokio::test]
async fn the_hook_needs_no_configuration_and_a_command_may_have_another_caption() {
    let project = Project::new();
    let command = |caption| json!({"command": format!("deploy {}", token('a')), "description": caption});
    let id = hook_denial_id(&hook(&project, "one", "Bash", command("Deploy"), None).await);
    allow(&project, &[&id]).await;
    hook_denial_id(&hook(&project, "another window", "Bash", command("Deploy"), None).await);
    assert_eq!(hook(&project, "one", "Bash", command("Deploy again"), None).await, json!({}));
    hook_denial_id(&hook(&project, "one", "Bash", command("Deploy"), None).await);

    let read = async || {
        hook(&project, "one", "Bash", json!({"command": "cat notes"}), Some(json!({"stdout": INJECTION})))
            .await
    };
    allow(&project, &[&advised_id(read().await["systemMessage"].as_str().unwrap())]).await;
    assert_eq!(read().await, json!({}));
    assert_eq!(read().await["hookSpecificOutput"]["updatedToolOutput"]["stdout"], QUARANTINED);
}
