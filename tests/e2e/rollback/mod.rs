//! `rollback`: back to the previous generation, until the files change again.

pub(crate) mod keys;

use std::fs;

use reqwest::Method;
use rustix::process::{Pid, Resource, Rlimit, getrlimit, prlimit};
use serde_json::{Value, json};
use wardpost_model::sha256_hex;

use crate::support::{ADMIN_KEY, AGENT, Gateway, INJECTION, Message, Project, QUARANTINED, rule};

/// The rule that stops mail, which tells the generations apart.
pub(crate) async fn serving(gateway: &Gateway) -> String {
    let decision = gateway.evaluate(json!({"tool": "mail__send", "arguments": {}})).await;
    decision["rule"].as_str().unwrap_or_default().to_owned()
}

async fn admin(gateway: &Gateway, method: Method, path: &str, body: Value) -> Message {
    gateway.answer(gateway.request(method, path).bearer_auth(ADMIN_KEY).json(&body)).await
}

async fn pipeline(gateway: &Gateway) -> Message {
    admin(gateway, Method::GET, "/api/plugins", json!({})).await
}

async fn change(project: &Project, gateway: &Gateway, name: &str, generation: u64) {
    project.configure(&rule(name, "mail__*", "deny"));
    gateway.reaches_generation(generation).await;
}

#[tokio::test]
async fn plugin_bytes_come_back_on_every_gateway_and_after_a_restart() {
    let project = Project::with("[[plugins]]\nname = \"detector\"\nsource = \"detector.wasm\"\n");
    let export = async |name| project.run(&["plugin", "export", name, "-o", "detector.wasm"]).await.exits(0);
    let cleans = async |gateway: &Gateway| {
        gateway.evaluate(json!({"tool": "web__get", "result": INJECTION})).await["result"] == QUARANTINED
    };
    export("builtin:injection-guard").await;
    let gateways = [project.serve().await, project.serve().await];
    export("builtin:rules").await;
    for gateway in &gateways {
        gateway.reaches_generation(2).await;
        assert!(!cleans(gateway).await);
    }

    let on_disk = std::fs::read(project.path("detector.wasm")).unwrap();
    project.run(&["rollback"]).await.exits(0);
    for gateway in &gateways {
        gateway.reaches_generation(3).await;
        assert!(cleans(gateway).await);
    }
    assert!(cleans(&project.serve().await).await, "a gateway that starts later obeys it too");
    assert!(std::fs::read(project.path("detector.wasm")).unwrap() == on_disk);
    assert_eq!(project.audit("admin").await[0]["action"], "rollback");
    assert_eq!(project.audit("reload").await.iter().filter(|record| record["rollback"] == true).count(), 2);
}

#[tokio::test]
async fn it_steps_back_one_generation_at_a_time_and_holds_until_the_files_change() {
    let project = Project::with(&rule("first", "mail__*", "deny"));
    let gateway = project.serve().await;
    assert!(project.run(&["rollback"]).await.exits(1).stderr.contains("no gateway has served an earlier"));
    change(&project, &gateway, "second", 2).await;
    change(&project, &gateway, "third", 3).await;

    for (generation, name) in [(4, "second"), (5, "first")] {
        project.run(&["rollback"]).await.exits(0);
        gateway.reaches_generation(generation).await;
        assert_eq!(serving(&gateway).await, name);
    }
    project.run(&["rollback"]).await.exits(1);

    // Saving the same text is no change, and SIGHUP shows when the gateway has looked.
    project.configure(&rule("third", "mail__*", "deny"));
    gateway.process.signal(rustix::process::Signal::HUP);
    gateway.reaches_generation(5).await;
    assert_eq!(serving(&gateway).await, "first");

    project.configure("[[plugins]]\nbroken");
    gateway.refuses_reload().await;
    assert_eq!(serving(&gateway).await, "first");
    project.configure(&(rule("third", "mail__*", "deny") + "# Wanted after all.\n"));
    gateway.reaches_generation(6).await;
    assert_eq!(serving(&gateway).await, "third");

    project.run(&["rollback"]).await.exits(0);
    gateway.reaches_generation(7).await;
    assert_eq!(
        serving(&gateway).await,
        "first",
        "the previous generation is the one that served, not the one on disk"
    );
}

#[tokio::test]
async fn undoing_a_refused_edit_does_not_end_it_whether_that_came_before_or_after() {
    for is_typo_first in [false, true] {
        let project = Project::with(&rule("good", "mail__*", "deny"));
        let gateway = project.serve().await;
        change(&project, &gateway, "bad", 2).await;
        let mistype = async || {
            project.configure(&rule("bad", "mail__*", "dney"));
            gateway.refuses_reload().await;
        };
        if is_typo_first {
            mistype().await;
        }
        project.run(&["rollback"]).await.exits(0);
        gateway.reaches_generation(3).await;
        if !is_typo_first {
            mistype().await;
        }

        project.configure(&rule("bad", "mail__*", "deny"));

        gateway.process.says("generation 3 is live, and stays").await;
        for gateway in [&gateway, &project.serve().await] {
            assert_eq!(serving(gateway).await, "good");
            assert_eq!(gateway.status().await["reload_error"], Value::Null);
        }
    }
}

#[tokio::test]
async fn a_hook_follows_it_through_a_refused_edit_and_blocks_while_the_file_does_not_parse() {
    let project = Project::with(&rule("good", "*", "deny"));
    let event = r#"{"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {}}"#;
    let hook = async || {
        project.run_with_input(&["hook", "--config", "wardpost.toml", "--agent", AGENT], event).await
    };
    hook().await.exits(0);
    project.configure(&rule("bad", "*", "deny"));
    hook().await.exits(0);
    project.run(&["rollback"]).await.exits(0);

    for (tables, code) in
        [(rule("bad", "*", "dney"), 0), ("[broken".into(), 2), (rule("bad", "*", "deny"), 0)]
    {
        project.configure(&tables);
        hook().await.exits(code);
    }

    let rules: Vec<_> = project.audit("call").await.iter().map(|call| call["rule"].clone()).collect();
    assert_eq!(rules, ["good", "bad", "good", "good"]);
}

#[tokio::test]
async fn a_request_that_names_its_target_goes_there_or_nowhere() {
    let project = Project::with(&rule("first", "mail__*", "deny"));
    let gateway = project.serve().await;
    change(&project, &gateway, "second", 2).await;
    change(&project, &gateway, "third", 3).await;
    let target = json!({"to": pipeline(&gateway).await["previous"]});

    let first = admin(&gateway, Method::POST, "/api/rollback", target.clone()).await;
    let second = admin(&gateway, Method::POST, "/api/rollback", target.clone()).await;

    assert_eq!((first.status, &first["to"], second.status), (Some(200), &target["to"], Some(409)));
    gateway.reaches_generation(4).await;
    assert_eq!([serving(&gateway).await, serving(&project.serve().await).await], ["second"; 2]);
    assert_eq!(project.audit("admin").await.len(), 1);
}

#[tokio::test]
async fn after_a_refused_edit_it_says_which_rule_goes_and_the_refusal_stays_on_show() {
    let project = Project::with("");
    let gateway = project.serve().await;
    change(&project, &gateway, "good", 2).await;
    project.configure(&rule("good", "mail__*", "dney"));
    gateway.refuses_reload().await;

    let said = project.run(&["rollback"]).await.exits(0).stderr;

    assert!(
        said.contains("was refused") && said.contains("removes `plugins.rules.settings.rule.good`"),
        "{said}"
    );
    gateway.reaches_generation(3).await;
    for gateway in [&gateway, &project.serve().await] {
        assert_eq!(serving(gateway).await, "");
        assert!(gateway.status().await["reload_error"].to_string().contains("dney"));
    }
}

#[tokio::test]
async fn files_that_no_gateway_has_loaded_yet_count_as_the_latest_generation() {
    let project = Project::with(&rule("first", "mail__*", "deny"));
    let mut gateway = project.serve().await;
    change(&project, &gateway, "second", 2).await;
    gateway.process.child.kill().await.unwrap();
    project.configure(&rule("third", "mail__*", "deny"));

    project.run(&["rollback"]).await.exits(0);

    assert_eq!(serving(&project.serve().await).await, "second");
}

#[tokio::test]
async fn a_file_that_cannot_be_read_for_a_while_does_not_end_it() {
    let project = Project::with(&rule("first", "mail__*", "deny"));
    let gateway = project.serve().await;
    change(&project, &gateway, "second", 2).await;
    project.run(&["rollback"]).await.exits(0);
    gateway.reaches_generation(3).await;
    let (process, usual) =
        (Pid::from_raw(gateway.process.id().try_into().unwrap()), getrlimit(Resource::Nofile));

    prlimit(process, Resource::Nofile, Rlimit { current: Some(3), ..usual }).unwrap();
    project.configure(&rule("second", "mail__*", "deny"));
    gateway.process.says("Too many open files").await;
    prlimit(process, Resource::Nofile, usual).unwrap();

    gateway.process.says("generation 3 is live, and stays").await;
    assert_eq!(serving(&gateway).await, "first");
}

#[tokio::test]
async fn a_rollback_and_generations_in_a_store_of_format_1_still_hold() {
    let project = Project::with(&rule("third", "mail__*", "deny"));
    let path = project.path("wardpost.toml").canonicalize().unwrap().to_str().unwrap().to_owned();
    let text = |name| Project::configuration(&rule(name, "mail__*", "deny"));
    let files = |name| {
        json!({path.replace(".toml", ".cases.toml"): null, path.clone(): sha256_hex(text(name))}).to_string()
    };
    fs::create_dir_all(project.state()).unwrap();
    fs::write(project.state().join("wardpost.db"), include_bytes!("../../saved/store-1/wardpost.db"))
        .unwrap();
    fs::write(project.state().join("master.key"), include_bytes!("../../saved/store-1/master.key")).unwrap();
    let store = rusqlite::Connection::open(project.state().join("wardpost.db")).unwrap();
    for (time, name) in [(1, "first"), (2, "second")] {
        let piece = (sha256_hex(text(name)), text(name).into_bytes());
        store.execute("INSERT INTO file_pieces VALUES (?, 0, 0, ?)", piece).unwrap();
        store.execute("INSERT INTO generations VALUES (NULL, ?, ?, ?)", (&path, time, files(name))).unwrap();
    }
    store.execute("INSERT INTO rollbacks VALUES (?, ?)", (&path, files("third"))).unwrap();
    drop(store);

    let gateway = project.serve().await;
    assert_eq!(serving(&gateway).await, "second");
    project.run(&["rollback"]).await.exits(0);
    gateway.reaches_generation(2).await;
    assert_eq!(serving(&gateway).await, "first");
    change(&project, &gateway, "fourth", 3).await;
    assert_eq!(serving(&gateway).await, "fourth");
}
