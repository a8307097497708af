//! What a person is shown, and how they answer: by the command or the admin API.

use std::collections::HashSet;

use futures_util::future::join_all;
use reqwest::Method;
use serde_json::json;

use super::{held, holding, mail, pending};
use crate::containment::faulty_plugin;
use crate::support::{ADMIN_KEY, AGENT, AGENT_KEY, OTHER_KEY, Project};

#[tokio::test]
async fn the_command_takes_a_prefix_and_records_who_and_why() {
    let project = Project::with(&holding("*", 0));
    let gateway = project.serve().await;
    let hold = mail(&gateway, "ops").await;
    let request = held(&hold);
    let listed = pending(&project).await.remove(0);
    assert_eq!([&listed["id"], &listed["agent"], &listed["tool"]], [&request, AGENT, "mail__send"]);
    assert_eq!((&listed["arguments"], &listed["call_id"]), (&json!({"to": "ops"}), &hold["id"]));

    for wrong in ["", "%", "nothing"] {
        assert!(project.run(&["approvals", "approve", wrong]).await.exits(2).stderr.contains("no request"));
    }
    project.run(&["approvals", "deny", &request, "--note", &"long ".repeat(300)]).await.exits(2);
    let mut command =
        project.command(&["approvals", "approve", request.get(..4).unwrap(), "--note", "expected"]);
    assert!(command.env("USER", "somebody-else").output().await.unwrap().status.success());
    assert!(project.run(&["approvals", "deny", &request]).await.exits(1).stderr.contains("already approved"));
    mail(&gateway, "ops").await;

    let [ruling] = &project.audit("admin").await[..] else { panic!("only one ruling took effect") };
    let account =
        String::from_utf8(std::process::Command::new("id").arg("-un").output().unwrap().stdout).unwrap();
    let by = format!("{} (local)", account.trim());
    assert_eq!([&ruling["action"], &ruling["by"]], ["approvals approve", &by]);
    assert_eq!([&ruling["detail"]["approval_id"], &ruling["detail"]["note"]], [&request, "expected"]);
    let run = project.audit("call").await.pop().unwrap();
    assert_eq!([&run["verdict"], &run["detail"]["approved_by"]], ["allow", &by]);
}

#[tokio::test]
async fn only_the_admin_key_lists_and_decides() {
    let project = Project::with(&holding("*", 0));
    let gateway = project.serve().await;
    let (first, second) = (held(&mail(&gateway, "ops").await), held(&mail(&gateway, "sales").await));
    let list =
        async |key| gateway.answer(gateway.request(Method::GET, "/api/approvals").bearer_auth(key)).await;
    let decide = async |key: &str, id: &str, verb: &str, body: &'static str| {
        gateway.answer(gateway.post(&format!("/api/approvals/{id}/{verb}"), body).bearer_auth(key)).await
    };
    for key in [AGENT_KEY, OTHER_KEY, "wrong"] {
        assert_eq!(list(key).await.status, Some(401));
        assert_eq!(decide(key, &first, "approve", "").await.status, Some(401));
        assert_eq!(decide(key, &first, "deny", "").await.status, Some(401));
    }
    assert_eq!(decide(ADMIN_KEY, "nothing", "approve", "").await.status, Some(404));
    assert_eq!(decide(ADMIN_KEY, &first, "approve", r#"{"notes": ""}"#).await.status, Some(400));
    let listed = list(ADMIN_KEY).await;
    assert_eq!([&listed[0]["id"], &listed[1]["id"]], [&json!(first), &json!(second)]);
    assert_eq!(*listed, json!(pending(&project).await));

    let approved = decide(ADMIN_KEY, &first, "approve", "").await;
    assert_eq!([&approved["state"], &approved["decided_by"]], ["approved", "admin key"]);
    assert_eq!(decide(ADMIN_KEY, &second, "deny", r#"{"note": "not today"}"#).await["state"], "denied");
    assert_eq!(decide(ADMIN_KEY, &second, "approve", "").await.status, Some(409));
    assert_eq!(mail(&gateway, "ops").await["verdict"], "allow");
    assert_eq!(mail(&gateway, "sales").await["detail"]["note"], "not today");
    assert_eq!(project.audit("admin").await.len(), 2);
}

#[tokio::test]
async fn the_list_hides_nothing_silently_and_is_safe_for_a_terminal() {
    let project = Project::with(&holding("*", 0));
    let gateway = project.serve().await;
    let arguments = json!({"to": "a\u{9b}b\u{202e}c\u{e0041}é"});
    held(&gateway.evaluate(json!({"tool": "mail__\u{1b}[2J", "arguments": arguments})).await);
    let shown = project.run(&["approvals", "list"]).await.exits(0).stdout;
    assert!(shown.contains(r"mail__\u{1b}[2J") && shown.contains(r"a\u{9b}b\u{202e}c\u{e0041}é"), "{shown}");
    assert!(shown.contains("rules: ask") && !shown.contains("warning"), "{shown}");
    assert!(!project.run(&["approvals", "list", "--json"]).await.stdout.contains(['\u{1b}', '\u{9b}']));

    let long = "x".repeat(600_000);
    let requests =
        [mail(&gateway, &format!("{long}1{long}")).await, mail(&gateway, &format!("{long}2{long}")).await];
    assert_ne!(held(&requests[0]), held(&requests[1]), "what is cut off counts too");
    assert_eq!(pending(&project).await[1]["arguments_altered"], "cut");
    assert!(project.run(&["approvals", "list"]).await.stdout.contains("LONG VALUES ARE SHORTENED"));
}

#[tokio::test]
async fn secrets_are_masked_in_a_request_and_still_bind_it() {
    let project =
        faulty_plugin::project(&(holding("*", 0) + &faulty_plugin::table("settings = { masks = true }")));
    let gateway = project.serve().await;
    let requests = [mail(&gateway, "secret-7c1e94b0").await, mail(&gateway, "secret-00000000").await];
    assert_ne!(held(&requests[0]), held(&requests[1]));
    assert_eq!(pending(&project).await[0]["arguments"], json!({"to": "[REDACTED]"}));
    assert!(project.run(&["approvals", "list"]).await.stdout.contains("secrets are masked"));
}

#[tokio::test]
async fn an_agent_has_only_so_many_requests() {
    let project = Project::with(&holding("*", 0));
    let gateway = project.serve().await;
    let (mut requests, mut refused) = (HashSet::new(), 0);
    for batch in 0..26 {
        let recipients: Vec<String> = (0..10).map(|number| format!("{batch}.{number}")).collect();
        for decision in join_all(recipients.iter().map(|recipient| mail(&gateway, recipient))).await {
            match decision["reason"] == "rate_limited" {
                true => refused += 1,
                false => drop(requests.insert(held(&decision))),
            }
        }
    }
    assert_eq!((requests.len(), refused), (256, 4));
    let first = held(&mail(&gateway, "0.0").await);
    let other = gateway.post("/v1/evaluate", r#"{"tool": "mail__send"}"#).bearer_auth(OTHER_KEY);
    held(&*gateway.answer(other).await);

    let crowded = (0..16).map(|digit| format!("{digit:x}"));
    let crowded =
        crowded.max_by_key(|digit| requests.iter().filter(|id| id.starts_with(digit)).count()).unwrap();
    assert!(project.run(&["approvals", "approve", &crowded]).await.exits(2).stderr.contains("several"));
    project.run(&["approvals", "deny", &first]).await.exits(0);
    held(&mail(&gateway, "one more").await);
}

#[tokio::test]
async fn wrong_settings_are_refused_by_name() {
    for (settings, fault) in [
        ("wait_seconds = 100000", "`wait_seconds` cannot be 100000"),
        ("expire_seconds = 0", "`expire_seconds` cannot be 0"),
        ("webhook_url = \"chat\"", "`webhook_url` is not"),
        ("webhook_url = \"http://localhost/\"\nwebhook_url_env = \"HOOK\"", "both"),
        ("webhook_url_env = \"http://localhost/\"", "not the name of an environment variable"),
    ] {
        let checked = Project::with(&format!("[approvals]\n{settings}\n")).run(&["check"]).await.exits(2);
        assert!(checked.stderr.contains(fault), "{}", checked.stderr);
    }
}
