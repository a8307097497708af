//! A credential that is set through the API reaches the tool, and never comes back.

use serde_json::{Value, json};

use super::{act, actions, ask, get, operations};
use crate::support::{AGENT, Fixture, Project, Route};

const SECRET: &str = "first-value-7c1e09ab";
const ROTATED: &str = "second-value-52d4f6e8";

#[tokio::test]
async fn a_value_is_filled_in_at_once_and_is_in_no_answer_record_or_log() {
    let stage = Fixture::open(Route::named("merged_http"), "").await;
    let gateway = stage.gateway();
    let call = async || stage.call("echo", json!({"text": "${credential:crm}"})).await;
    let mut seen = String::new();

    for value in [SECRET, ROTATED] {
        seen += &act(gateway, "PUT /api/credentials/crm", json!({"value": value})).await.to_string();
        if value == SECRET {
            let misspelt = json!({"agent": "asistant", "tool": "up__echo", "arg": "text"});
            assert_eq!(ask(gateway, "POST /api/credentials/crm/grants", misspelt).await.status, Some(404));
            let grant = json!({"agent": AGENT, "tool": "up__echo", "arg": "text"});
            act(gateway, "POST /api/credentials/crm/grants", grant).await;
        }
        seen += call().await.text();
        assert_eq!(stage.upstream.calls().pop().unwrap()["params"]["arguments"]["text"], value);
    }
    for misplaced in [
        json!(SECRET),
        json!({"value": [SECRET]}),
        json!({"value": "a", "expires": SECRET}),
        json!({SECRET: 1}),
    ] {
        let answer = ask(gateway, "PUT /api/credentials/crm", misplaced).await;
        assert_eq!(answer.status, Some(400));
        seen += &answer.raw;
    }
    for (method, path) in operations(&get(gateway, "openapi.json").await) {
        if method == "GET" {
            seen += &ask(gateway, &format!("GET {path}"), Value::Null).await.raw;
        }
    }
    assert_eq!(get(gateway, "credentials").await[0]["version"], 2);
    seen += &gateway.process.stderr();
    assert!(seen.contains("credential set") && !seen.contains(SECRET) && !seen.contains(ROTATED));

    act(gateway, "DELETE /api/credentials/crm", Value::Null).await;
    assert_eq!(call().await.refusal()["reason"], "credential_unresolvable");
}

#[tokio::test]
async fn a_rotation_keeps_the_expiry_unless_it_names_another() {
    let project = Project::with("");
    let gateway = project.serve().await;
    let (first, second) = ("2999-01-01T00:00:00Z", "2998-01-01T00:00:00Z");
    let expiry = async || get(&gateway, "credentials").await[0]["expires"].clone();

    for (body, expected) in [
        (json!({"value": SECRET, "expires": first}), json!(first)),
        (json!({"value": ROTATED}), json!(first)),
        (json!({"value": SECRET, "expires": second}), json!(second)),
        (json!({"value": ROTATED, "expires": null}), Value::Null),
    ] {
        assert_eq!(act(&gateway, "PUT /api/credentials/crm", body).await["expires"], expected);
        assert_eq!(expiry().await, expected);
    }
    let set = async |flags: &[&str]| {
        project.run_with_input(&[&["credential", "set", "crm"], flags].concat(), SECRET).await.exits(0).stderr
    };
    for (flags, expected) in [
        (&["--expires", first][..], json!(first)),
        (&[], json!(first)),
        (&["--expires", "never"], Value::Null),
    ] {
        set(flags).await;
        assert_eq!(expiry().await, expected);
        assert_eq!(project.audit("admin").await.pop().unwrap()["detail"]["expires"], expected);
    }
    set(&["--expires", "1ms"]).await;
    assert!(set(&[]).await.contains("stays expired") && expiry().await.is_string());
}

#[tokio::test]
async fn rotating_revives_nothing_and_adding_overwrites_nothing() {
    let project = Project::with("");
    let gateway = project.serve().await;
    let set =
        async |mode| ask(&gateway, "PUT /api/credentials/crm", json!({"value": SECRET, "mode": mode})).await;

    for (mode, status) in [("add", 200), ("add", 409), ("rotate", 200)] {
        assert_eq!(set(mode).await.status, Some(status));
    }
    act(&gateway, "DELETE /api/credentials/crm", Value::Null).await;
    let late = set("rotate").await;

    assert!(late.status == Some(404) && late.raw.contains("It has been revoked"), "{late:?}");
    assert_eq!(get(&gateway, "credentials").await, json!([]));
    assert_eq!(actions(&project).await, ["credential set", "credential set", "credential revoke"]);
}

#[tokio::test]
async fn only_a_credential_that_was_revoked_is_said_to_be() {
    let project = Project::with("");
    let gateway = project.serve().await;
    for id in ["billing", "gone"] {
        act(&gateway, &format!("PUT /api/credentials/{id}"), json!({"value": SECRET})).await;
    }
    project.run(&["credential", "revoke", "gone"]).await.exits(0);

    for (id, error) in [
        ("gone", "there is no credential `gone` to rotate. It has been revoked."),
        ("unheard-of", "there is no credential `unheard-of`"),
        ("biling", "there is no credential `biling`; did you mean `billing`?"),
    ] {
        let body = json!({"value": ROTATED, "mode": "rotate"});
        let answer = ask(&gateway, &format!("PUT /api/credentials/{id}"), body).await;
        assert_eq!((answer.status, &answer["error"]), (Some(404), &json!(error)));
    }
    assert_eq!(actions(&project).await, ["credential set", "credential set", "credential revoke"]);
}
