//! Named keys, what each role may do, and whose calls nobody lets through themselves.

use std::fs;

use serde_json::{Value, json};
use wardpost_model::sha256_hex;

use super::{ask_as, deeds, get, key_of, named_key, operations, request};
use crate::approvals::{held, holding};
use crate::delegation::{Actor, DELEGATION, agents};
use crate::support::{ADMIN_KEY, AGENT_KEY, Browser, Gateway, Project};

const ROLES: [&str; 3] = ["view", "approve", "administer"];

async fn hold(actor: &Actor<'_>, recipient: &str) -> Value {
    actor.post("/v1/evaluate", json!({"tool": "mail__send", "arguments": {"to": recipient}})).await
}

async fn decide(gateway: &Gateway, name: &str, decision: &Value, verb: &str) -> u16 {
    let line = match verb {
        "allow" => format!("POST /api/decisions/{}/allow", decision["id"].as_str().unwrap()),
        _ => format!("POST /api/approvals/{}/{verb}", held(decision)),
    };
    let answer = ask_as(gateway, name, &line).await;
    assert_eq!(answer.status == Some(403), answer.raw.contains("self_approval"), "{answer:?}");
    answer.status.unwrap()
}

#[tokio::test]
async fn every_route_needs_the_role_that_is_described_and_only_reading_needs_the_lowest() {
    let project = Project::with(&ROLES.map(|role| named_key(role, role)).concat());
    let gateway = project.serve().await;
    let description = get(&gateway, "openapi.json").await;

    for (method, path) in operations(&description) {
        let decides = path.ends_with("/approve") || path.ends_with("/deny");
        let needed = if method == "GET" { 0 } else { 2 - usize::from(decides) };
        let security = &description["paths"][&path][method.to_lowercase()]["security"];
        assert_eq!(*security, json!([{"adminKey": [ROLES[needed]]}]), "{method} {path}");
        for (rank, role) in ROLES.into_iter().enumerate() {
            let answer = ask_as(&gateway, role, &format!("{method} {}", path.replace(['{', '}'], ""))).await;
            assert_eq!(answer.status == Some(403), rank < needed, "{role}: {method} {path}: {answer:?}");
            assert_ne!(answer.status, Some(401));
            let names_role = answer.raw.contains(&format!("this needs the role `{}`", ROLES[needed]));
            assert_eq!(names_role, rank < needed, "{answer:?}");
        }
    }
    assert_eq!(ask_as(&gateway, "administer", "POST /v1/evaluate").await.status, Some(401));
}

#[tokio::test]
async fn a_named_key_lets_through_no_call_of_its_own_agents_or_their_workers_unless_the_policy_says_so() {
    let keys = named_key("boss", "administer") + "agents = [\"helper\"]\n" + &named_key("other", "approve");
    let tables = [&agents(&["boss", "helper", "worker"]), &keys, DELEGATION, &holding("mail__*", 0)].concat();
    let project = Project::with(&tables);
    let gateway = project.serve().await;
    let [boss, helper, worker] = ["boss", "helper", "worker"].map(|id| Actor::new(&gateway, id));
    let own =
        [hold(&boss, "a").await, hold(&helper, "b").await, hold(&boss.hands_to("worker").await, "c").await];

    for decision in &own {
        assert_eq!(decide(&gateway, "boss", decision, "approve").await, 403);
        assert_eq!(decide(&gateway, "boss", decision, "allow").await, 403);
    }
    assert_eq!(get(&gateway, "exceptions").await, json!([]));
    assert_eq!(decide(&gateway, "boss", &hold(&worker, "d").await, "approve").await, 200);
    assert_eq!(decide(&gateway, "other", &own[0], "approve").await, 200);
    assert_eq!(hold(&boss, "a").await["detail"]["approved_by"], "other");
    assert_eq!(decide(&gateway, "boss", &own[1], "deny").await, 200);

    project.configure(&tables.replace("[approvals]\n", "[approvals]\nself_approval = true\n"));
    gateway.reaches_generation(2).await;
    assert_eq!(decide(&gateway, "boss", &own[2], "approve").await, 200);
    assert_eq!(
        deeds(&project).await,
        [
            "boss: approvals approve",
            "other: approvals approve",
            "boss: approvals deny",
            "boss: approvals approve"
        ]
    );
}

#[tokio::test]
async fn a_session_follows_its_keys_role_and_ends_when_the_key_is_changed_or_removed() {
    let names = ["changed", "demoted", "removed"];
    let project = Project::with(&names.map(|name| named_key(name, "administer")).concat());
    let gateway = project.serve().await;
    let mut browsers = Vec::new();
    for name in names {
        let mut browser = Browser::of(name);
        let login = request(&gateway, "POST /login", &json!({"key": key_of(name)}));
        assert_eq!(browser.send(login.header("wardpost-dashboard", "1")).await.status(), 204);
        browsers.push(browser);
    }
    let mut roles = async || {
        let mut roles = Vec::new();
        for browser in &mut browsers {
            let me: Value = browser.visit(&format!("{}/api/me", gateway.url)).await.json().await.unwrap();
            roles.push(me["role"].clone());
        }
        Value::from(roles)
    };
    assert_eq!(roles().await, json!(["administer", "administer", "administer"]));

    let changed =
        format!("[admins.changed]\nrole = \"administer\"\nkey_sha256 = {:?}\n", sha256_hex("another"));
    project.configure(&(changed + &named_key("demoted", "view")));
    gateway.reaches_generation(2).await;

    assert_eq!(roles().await, json!([null, "view", null]));
    assert_eq!(deeds(&project).await, ["changed: login", "demoted: login", "removed: login"]);
}

#[tokio::test]
async fn a_key_that_is_empty_or_somebody_elses_is_refused() {
    for (key, cause) in [
        (ADMIN_KEY, "admin `second` has the key of another admin"),
        (&key_of("first"), "admin `second` has the key of another admin"),
        (AGENT_KEY, "agent `assistant` has the key of the admin, a named key"),
        ("", "empty key"),
    ] {
        let second = format!("[admins.second]\nrole = \"view\"\nkey_sha256 = {:?}\n", sha256_hex(key));
        let said =
            Project::with(&(named_key("first", "view") + &second)).run(&["check"]).await.exits(2).stderr;
        assert!(said.contains(cause), "{said}");
    }
}

#[tokio::test]
async fn a_new_key_works_after_the_reload_and_only_its_hash_is_kept() {
    let project = Project::with("# A comment to keep.\n");
    let gateway = project.serve().await;
    let new = ["keys", "new", "lead", "--role", "approve", "--agent", "assistant"];

    let key = project.run(&new).await.exits(0).stdout;

    gateway.reaches_generation(2).await;
    let me = gateway.answer(request(&gateway, "GET /api/me", &Value::Null).bearer_auth(key.trim())).await;
    assert_eq!(*me, json!({"name": "lead", "role": "approve", "own": ["assistant", "lead"]}));
    let text = fs::read_to_string(project.path("wardpost.toml")).unwrap();
    assert!(text.contains("# A comment to keep.") && !text.contains(key.trim()), "{text}");
    assert!(project.run(&new).await.exits(1).stderr.contains("already"));
    assert!(
        project.run(&["keys", "new", "a b", "--role", "view"]).await.exits(2).stderr.contains("cannot name")
    );
    assert_eq!(fs::read_to_string(project.path("wardpost.toml")).unwrap(), text);
    assert!(matches!(&deeds(&project).await[..], [deed] if deed.ends_with(" (local): keys new")));

    let elsewhere = Project::new().run(&new).await.exits(0);
    assert!(elsewhere.stderr.contains(&sha256_hex(elsewhere.stdout.trim())), "{elsewhere:?}");
}
