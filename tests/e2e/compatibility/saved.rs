//! Files in `tests/saved`, which an earlier release wrote, open whole.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::Command;

use reqwest::Method;
use serde_json::{Value, json};
use wardpost_model::sha256_hex;

use crate::approvals::approve;
use crate::rollback::serving;
use crate::subscriptions::publisher::{Publisher, list};
use crate::support::{AGENT, AGENT_KEY, Era, Gateway, OTHER_AGENT, Project, Transport, Upstream, rule};

fn saved(name: &str) -> Vec<u8> {
    fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/saved").join(name)).unwrap()
}

fn json(bytes: &[u8]) -> Value {
    serde_json::from_slice(bytes).unwrap()
}

/// Copies a saved file to `name` in the state folder.
fn restore(project: &Project, file: &str, name: &str) {
    let path = project.state().join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, saved(file)).unwrap();
}

fn restore_store(project: &Project, store: &str) {
    for name in ["wardpost.db", "master.key"] {
        restore(project, &format!("{store}/{name}"), name);
    }
}

/// How the name of a file in the state folder stands for a path, a plugin or a URL.
fn digest(text: &str) -> String {
    sha256_hex(text).chars().take(32).collect()
}

/// The path by which a gateway knows the project's configuration.
fn configuration_path(project: &Project) -> String {
    project.folder().canonicalize().unwrap().join("wardpost.toml").display().to_string()
}

#[tokio::test]
async fn a_store_of_format_1_keeps_its_log_secrets_and_requests() {
    assert_keeps_log_secrets_and_requests("store-1").await;
}

#[tokio::test]
async fn a_store_of_format_2_keeps_its_log_secrets_and_requests() {
    assert_keeps_log_secrets_and_requests("store-2").await;
}

#[tokio::test]
async fn a_store_of_format_3_keeps_its_log_secrets_and_requests() {
    assert_keeps_log_secrets_and_requests("store-3").await;
}

#[tokio::test]
async fn a_store_of_format_3_keeps_its_exceptions() {
    let project = Project::with(&rule("no-deploy", "builtin__Deploy", "deny"));
    restore_store(&project, "store-3");
    let mut passed = Vec::new();
    for to in ["staging", "staging", "production", "production", "elsewhere"] {
        let event = json!({"hook_event_name": "PreToolUse", "tool_name": "Deploy", "tool_input": {"to": to}});
        let hook = ["hook", "--config", "wardpost.toml", "--agent", AGENT];
        passed.push(
            project.run_with_input(&hook, event.to_string()).await.exits(0).json_lines() == [json!({})],
        );
    }
    assert_eq!(passed, [true, true, true, false, false]);
}

#[tokio::test]
async fn a_store_of_format_4_keeps_its_log_secrets_and_requests() {
    assert_keeps_log_secrets_and_requests("store-4").await;
}

#[tokio::test]
async fn a_store_of_format_4_keeps_its_logins_and_people() {
    let project = Project::with(str::from_utf8(&saved("store-4/upstream.toml")).unwrap());
    restore_store(&project, "store-4");

    let logins = project.run(&["login"]).await.exits(0).stdout;
    assert!(logins.contains("notes: logged in for everyone since 2100-12-0"), "{logins}");
    let records = project.run(&["audit", "list", "--json", "--person", "u-1"]).await.exits(0).json_lines();
    assert_eq!(records[0]["person"], json!({"sub": "u-1", "name": "Test Person", "groups": ["developers"]}));
}

async fn assert_keeps_log_secrets_and_requests(store: &str) {
    let upstream = Upstream::start(Transport::Http, Era::Older).await;
    let project = Project::with(&upstream.table("up"));
    restore_store(&project, store);
    let export = saved(&format!("{store}/export.jsonl"));
    project.write("export.jsonl", &export);
    // Reading does not migrate it.
    project.run(&["audit", "verify", "--against", "export.jsonl"]).await.exits(0);

    let gateway = project.serve().await;
    let listed = project.run(&["audit", "list", "--json"]).await.exits(0).stdout;
    let records = str::from_utf8(&export).unwrap().lines().filter(|line| !line.contains(r#""kind":"head""#));
    assert!(listed.lines().eq(records), "{listed}");

    let keys = gateway.answer(gateway.request(Method::GET, "/.well-known/jwks.json")).await;
    assert_eq!(*keys, json(&saved(&format!("{store}/jwks.json"))));
    let client = gateway.client("/mcp/up", AGENT_KEY, Era::Older).await;
    client.call("echo", json!({"text": "${credential:token}"})).await.text();
    assert_eq!(upstream.calls()[0]["params"]["arguments"]["text"], "a saved value");
    let waiting = project.run(&["approvals", "list", "--json"]).await.exits(0).json_lines();
    assert_eq!((waiting.len(), &waiting[0]["tool"]), (1, &json!("up__pay")));
    project.run(&["audit", "verify", "--against", "export.jsonl"]).await.exits(0);
}

/// `store-2` with its configuration and roster, as if they had been written in this project on this machine. The files
/// have the rule `second`, which was rolled back to `first`; before that came `oldest`.
fn rolled_back_project() -> Project {
    const SAVED_FOLDER: &str = "/srv/example-wp2";
    let project = Project::new();
    project.write("wardpost.toml", saved("store-2/wardpost.toml"));
    restore_store(&project, "store-2");
    let folder = project.folder().canonicalize().unwrap();
    let roster = String::from_utf8(saved("store-2/agents.json")).unwrap();
    let name = format!("agents-{}.json", digest(&configuration_path(&project)));
    fs::write(project.state().join(name), roster.replace(SAVED_FOLDER, folder.to_str().unwrap())).unwrap();

    let store = rusqlite::Connection::open(project.state().join("wardpost.db")).unwrap();
    for (table, columns) in [
        ("generations", &["configuration", "files"][..]),
        ("rollbacks", &["configuration", "withdrawn", "target_files"][..]),
        ("replicas", &["configuration", "state"][..]),
    ] {
        for column in columns {
            let update = format!("UPDATE {table} SET {column} = replace({column}, ?1, ?2)");
            store.execute(&update, [SAVED_FOLDER, folder.to_str().unwrap()]).unwrap();
        }
    }
    let host = String::from_utf8(Command::new("uname").arg("-n").output().unwrap().stdout).unwrap();
    let folder = fs::metadata(folder).unwrap();
    let replica = format!("{}:{}:{}", host.trim(), folder.dev(), folder.ino());
    store.execute("UPDATE replicas SET id = ?1", [replica]).unwrap();
    project
}

fn edit_configuration(project: &Project, edit: impl FnOnce(String) -> String) {
    project.replace("wardpost.toml", edit(fs::read_to_string(project.path("wardpost.toml")).unwrap()));
}

#[tokio::test]
async fn a_store_of_format_2_keeps_its_rollback_and_generations() {
    let project = rolled_back_project();
    // Only the replica's saved state tells that this edit is one of agents alone, which leaves a rollback in force.
    edit_configuration(&project, |text| text + "[agents.newcomer]\n");
    let gateway = project.serve().await;
    assert_eq!(serving(&gateway).await, "first");

    project.run(&["rollback"]).await.exits(0);
    gateway.reaches_generation(2).await;
    assert_eq!(serving(&gateway).await, "oldest");
}

#[tokio::test]
async fn a_store_of_format_2_keeps_its_pruned_chain_budget_and_held_call() {
    let project = rolled_back_project();
    let verified = project.run(&["audit", "verify"]).await.exits(0).stdout;
    assert!(verified.contains("15 records in 7 chains, after 1 that"), "{verified}");

    let gateway = project.serve().await;
    let decision = gateway.evaluate(json!({"tool": "up__once", "arguments": {}})).await;
    assert_eq!(decision["reason"], "rate_limited");
    let waiting = project.run(&["approvals", "list", "--json"]).await.exits(0).json_lines();
    approve(&project, waiting[0]["id"].as_str().unwrap()).await;
    let decision = gateway.evaluate(json!({"tool": "up__pay", "arguments": {"sum": 5}})).await;
    assert_eq!(decision["verdict"], "allow", "{decision}");
}

#[tokio::test]
async fn a_saved_roster_still_tells_that_an_agent_was_removed() {
    let project = rolled_back_project();
    // The new rule ends the rollback.
    edit_configuration(&project, |text| text.replace(OTHER_AGENT, "newcomer").replace("second", "third"));
    let gateway = project.serve().await;
    gateway.process.says(&format!("agent `{OTHER_AGENT}` was removed, so its credential grants end")).await;
}

/// A project with a feed whose every download fails, for being empty, and that feed's server.
async fn subscribed_project() -> (Project, Publisher) {
    let publisher = Publisher::of(list("empty", "")).await;
    let url = &publisher.url;
    let project = Project::with(&format!(
        "[[plugins]]\nname = 'threats'\nsource = 'builtin:threat-feed'\nfeeds = [{{ name = 'list', url = '{url}' }}]\n"
    ));
    (project, publisher)
}

async fn assert_has_saved_feed(gateway: &Gateway) {
    let call = json!({"tool": "web__get", "arguments": {"url": "https://saved.example/"}});
    assert_eq!(gateway.evaluate(call).await["plugin"], "threats");
    let downloaded = &json(&saved("feed-1/download.schedule"))["downloaded"];
    assert_eq!(&gateway.status().await["feeds"][0]["last_success"], downloaded);
}

#[tokio::test]
async fn a_copy_of_a_feed_of_format_1_is_in_force_from_the_start() {
    let (project, publisher) = subscribed_project().await;
    let name =
        [configuration_path(&project).as_str(), "threats", publisher.url.as_str()].map(digest).join("-");
    restore(&project, "feed-1/copy", &format!("feeds/{name}"));
    assert_has_saved_feed(&project.serve().await).await;
}

#[tokio::test]
async fn a_download_of_format_1_is_found_through_its_schedule() {
    let (project, publisher) = subscribed_project().await;
    let name = format!("downloads/{}", digest(&json!([publisher.url, {}]).to_string()));
    restore(&project, "feed-1/download", &name);
    restore(&project, "feed-1/download.schedule", &format!("{name}.schedule"));
    let gateway = project.serve().await;
    gateway.process.says("feed `list` of plugin `threats` is up to date").await;
    assert_has_saved_feed(&gateway).await;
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
    // The allocator's sentences are for people, and may be reworded.
    for (index, incident) in then["incidents"].as_array_mut().unwrap().iter_mut().enumerate() {
        incident.as_object_mut().unwrap().remove("reasoning").unwrap();
        assert!(now["incidents"][index]["reasoning"][0].is_string());
    }
    assert!(then.as_object_mut().unwrap().remove("reasoning").is_some() && now["reasoning"][0].is_string());
    // Version 2 counts the food that Tarnwick asks for, and no depot stocks, as a need that gets nothing.
    then["version"] = 2.into();
    (then["totals"]["needs"], then["totals"]["needs_unserved"]) = (13.into(), 1.into());
    for lowered in ["/totals/weighted_coverage", "/incidents/3/coverage"] {
        let (before, after) = (then.pointer_mut(lowered).unwrap(), now.pointer(lowered).unwrap());
        assert!(after.as_f64().unwrap() < before.as_f64().unwrap());
        *before = after.clone();
    }
    assert!(then["shipments"][0].is_object() && keeps(&then, &now), "{now:#}");
}

#[tokio::test]
async fn a_verified_file_of_format_2_gives_its_plan_and_that_plan_counts_as_delivered() {
    let (project, verified) = (Project::new(), saved("crisis-2/verified.json"));
    for name in ["verified.json", "stock.csv", "plan.json", "plan.csv"] {
        project.write(name, saved(&format!("crisis-2/{name}")));
    }
    let trust = format!("--trust={}", json(&verified)["public_key"].as_str().unwrap());
    let allocate = ["crisis", "allocate", "verified.json", "--stock", "stock.csv", &trust, "--out"];
    let plan = |folder: &str| json(&fs::read(project.path(&format!("{folder}/plan.json"))).unwrap());

    project.run(&[&allocate[..], &["again"]].concat()).await.exits(0);
    let (then, now) = (json(&saved("crisis-2/plan.json")), plan("again"));
    assert!(then["shipments"][0].is_object());
    for part in ["shipments", "totals", "items", "depots"] {
        assert!(keeps(&then[part], &now[part]), "{part}: {now:#}");
    }

    for (delivered, folder) in [("plan.json", "after-json"), ("plan.csv", "after-csv")] {
        project.run(&[&allocate[..], &[folder, "--delivered", delivered]].concat()).await.exits(0);
        assert_eq!(plan(folder)["totals"]["already_supplied"], then["totals"]["served"], "{delivered}");
    }
}
