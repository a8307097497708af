//! Files in `tests/saved`, which an earlier release wrote, open whole.

use std::fs;
use std::path::Path;

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{AGENT_KEY, Era, Project, Transport, Upstream};

fn saved(name: &str) -> Vec<u8> {
    fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/saved").join(name)).unwrap()
}

fn json(bytes: &[u8]) -> Value {
    serde_json::from_slice(bytes).unwrap()
}

#[tokio::test]
async fn a_store_of_format_1_keeps_its_log_secrets_and_requests() {
    let upstream = Upstream::start(Transport::Http, Era::Older).await;
    let project = Project::with(&upstream.table("up"));
    fs::create_dir_all(project.state()).unwrap();
    for name in ["wardpost.db", "master.key"] {
        fs::write(project.state().join(name), saved(&format!("store-1/{name}"))).unwrap();
    }
    let export = saved("store-1/export.jsonl");
    project.write("export.jsonl", &export);
    // Reading does not migrate it.
    project.run(&["audit", "verify", "--against", "export.jsonl"]).await.exits(0);

    let gateway = project.serve().await;
    let listed = project.run(&["audit", "list", "--json"]).await.exits(0).stdout;
    let records = str::from_utf8(&export).unwrap().lines().filter(|line| !line.contains(r#""kind":"head""#));
    assert!(listed.lines().eq(records), "{listed}");

    let keys = gateway.answer(gateway.request(Method::GET, "/.well-known/jwks.json")).await;
    assert_eq!(*keys, json(&saved("store-1/jwks.json")));
    let client = gateway.client("/mcp/up", AGENT_KEY, Era::Older).await;
    client.call("echo", json!({"text": "${credential:token}"})).await.text();
    assert_eq!(upstream.calls()[0]["params"]["arguments"]["text"], "a saved value");
    let waiting = project.run(&["approvals", "list", "--json"]).await.exits(0).json_lines();
    assert_eq!((waiting.len(), &waiting[0]["tool"]), (1, &json!("up__pay")));
    project.run(&["audit", "verify", "--against", "export.jsonl"]).await.exits(0);
}

/// Whether `now` has all that `then` had. A later release may add fields.
fn keeps(then: &Value, now: &Value) -> bool {
    match (then, now) {
        (Value::Object(fields), _) => {
            fields.iter().all(|(name, then)| now.get(name).is_some_and(|now| keeps(then, now)))
        }
        (Value::Array(then), Value::Array(now)) => {
            then.len() == now.len() && then.iter().zip(now).all(|(then, now)| keeps(then, now))
        }
        _ => then == now,
    }
}

#[tokio::test]
async fn a_verified_file_of_format_1_still_gives_its_plan() {
    let (project, verified) = (Project::new(), saved("crisis-1/verified.json"));
    project.write("verified.json", &verified);
    project.write("stock.csv", saved("crisis-1/stock.csv"));
    let trust = format!("--trust={}", json(&verified)["public_key"].as_str().unwrap());
    let allocate = ["crisis", "allocate", "verified.json", "--stock", "stock.csv", "--out", "plan", &trust];
    project.run(&allocate).await.exits(0);

    let (mut then, now) =
        (json(&saved("crisis-1/plan.json")), json(&fs::read(project.path("plan/plan.json")).unwrap()));
    for differs in ["created", "allocator_sha256"] {
        assert!(then.as_object_mut().unwrap().remove(differs).is_some() && now[differs].is_string());
    }
    assert!(then["shipments"][0].is_object() && keeps(&then, &now), "{now:#}");
}
