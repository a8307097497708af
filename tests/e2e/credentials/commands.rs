//! `wardpost credential`, and the master key.

use std::process::Stdio;

use serde_json::json;

use super::{PLACEHOLDER, ROTATED, SECRET, assert_unresolvable, echo, grant, sent, set};
use crate::support::{AGENT, Fixture, Project, Route};

#[tokio::test]
async fn setting_again_keeps_the_grants_and_is_audited() {
    let project = Project::with("");
    grant(&project).await;
    set(&project, "token", ROTATED, &[]).await;
    let listed = project.run(&["credential", "list", "--json"]).await.exits(0).json_lines();
    assert_eq!((&listed[0]["id"], &listed[0]["version"]), (&json!("token"), &json!(2)));
    assert_eq!(listed[0]["grants"], json!([{ "agent": AGENT, "tool": "up__echo", "arg": "text" }]));
    let actions: Vec<_> =
        project.audit("admin").await.iter().map(|record| record["action"].clone()).collect();
    assert_eq!(actions, ["credential set", "credential set"]);
}

#[tokio::test]
async fn one_final_line_ending_is_dropped_and_the_last_use_is_kept() {
    let mut stage = Fixture::open(Route::named("wrap"), "").await;
    grant(&stage.project).await;
    for (typed, value) in
        [("abcdefgh", "abcdefgh"), ("abcdefgh\r\n", "abcdefgh"), (" abcd\nefgh\n\n", " abcd\nefgh\n")]
    {
        stage.project.run_with_input(&["credential", "set", "token"], typed).await.exits(0);
        assert_eq!(echo(&stage, PLACEHOLDER).await.text(), PLACEHOLDER);
        assert_eq!(sent(&stage), value);
    }
    stage.client.leave().await;
    stage.process().exit().await;
    assert!(stage.project.run(&["credential", "list"]).await.stdout.contains("last used"));
}

#[tokio::test]
async fn bad_input_is_named_and_stores_nothing() {
    let project = Project::with("");
    let long = "x".repeat(20_000);
    let faults: [(&[&str], &[u8], &str); 9] = [
        (&["set", "token"], b"\n", "the value is empty"),
        (&["set", "token"], long.as_bytes(), "longer than 16 KiB"),
        (&["set", "token"], b"\xff\xfes\0", "UTF-8"),
        (&["set", "to}ken"], b"value", "an id has up to 64"),
        (&["set", "token", "--agent", AGENT], b"value", "--tool"),
        (&["set", "token", "--agent", "assistent", "--tool", "*", "--arg", "a"], b"value", "`assistant`"),
        (&["set", "token", "--expires", "2020-01-01"], b"value", "that time has passed"),
        (
            &["grant", "token", "--agent", AGENT, "--tool", "*", "--arg", "a"],
            b"",
            "there is no credential `token`",
        ),
        (&["revoke", "token"], b"", "there is no credential `token`"),
    ];
    for (arguments, input, cause) in faults {
        let stderr =
            project.run_with_input(&[&["credential"], arguments].concat(), input).await.exits(2).stderr;
        assert!(stderr.contains(cause), "{arguments:?}: {stderr}");
    }
    assert_eq!(project.run(&["credential", "list"]).await.exits(0).stdout, "");
}

#[tokio::test]
async fn a_value_under_another_master_key_fails_closed() {
    let stage = Fixture::open(Route::named("wrap"), "").await;
    let value = stage.project.write("value", SECRET);
    let mut command = stage.project.command(&[
        "credential",
        "set",
        "token",
        "--agent",
        AGENT,
        "--tool",
        "*",
        "--arg",
        "text",
    ]);
    command
        .env("WARDPOST_MASTER_KEY", "ab".repeat(32))
        .stdin(Stdio::from(std::fs::File::open(value).unwrap()));
    assert!(command.status().await.unwrap().success());

    let answer = echo(&stage, PLACEHOLDER).await;
    assert_unresolvable(&answer);
    assert!(answer.failure().contains("master key"), "{answer:?}");
    let mixed = stage.project.run_with_input(&["credential", "set", "other"], ROTATED).await.exits(1);
    assert!(mixed.stderr.contains("not the one that encrypted the credential `token`"), "{mixed:?}");

    let refused = stage.project.run(&["serve", "--listen", "127.0.0.1:0"]).await.exits(1);
    assert!(refused.stderr.contains("--new-master-key"), "{refused:?}");

    let malformed =
        stage.project.command(&["credential", "list"]).env("WARDPOST_MASTER_KEY", "short").output().await;
    assert!(
        String::from_utf8(malformed.unwrap().stderr).unwrap().contains("must hold 64 hexadecimal digits")
    );
}

#[tokio::test]
async fn the_master_key_changes_only_on_purpose_and_keeps_the_grants() {
    let project = Project::with("");
    drop(project.serve().await);
    grant(&project).await;
    set(&project, "other", SECRET, &[]).await;

    let project = project.with_variable("WARDPOST_MASTER_KEY", &"ab".repeat(32));
    for command in
        [&["keys", "rotate"][..], &["credential", "set", "token"], &["serve", "--listen", "127.0.0.1:0"]]
    {
        let refused = project.run_with_input(command, ROTATED).await.exits(1);
        assert!(refused.stderr.contains("not the one that encrypted the signing key"), "{refused:?}");
    }
    project.run(&["credential", "revoke", "absent"]).await.exits(2);
    assert_eq!(project.audit("admin").await.len(), 2);

    project.run(&["keys", "rotate", "--new-master-key"]).await.exits(0);
    for id in ["token", "other"] {
        set(&project, id, ROTATED, &[]).await;
    }
    let listed = project.run(&["credential", "list", "--json"]).await.exits(0).json_lines();
    assert_eq!(listed[1]["grants"][0]["agent"], AGENT);
    assert_eq!(project.serve().await.status().await["generation"], 1);
}
