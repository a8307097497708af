//! `audit list` and `audit verify`, on logs that real gateways wrote.

mod export;
mod full_disk;
mod large_calls;
mod lost_files;
mod prune;

use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{AGENT, Era, Gateway, Project, Transport, Upstream, rule, with_timeout};

/// A gateway that has allowed `fs__read`, denied `fs__write` by a rule, and allowed `web__get`.
async fn three_calls() -> (Project, Gateway, [Value; 3]) {
    let project = Project::with(&rule("no-writes", "fs__write", "deny"));
    let gateway = project.serve().await;
    let call = async |tool| gateway.evaluate(json!({"tool": tool, "arguments": {}})).await;
    let decisions = [call("fs__read").await, call("fs__write").await, call("web__get").await];
    (project, gateway, decisions)
}

async fn tools(project: &Project, conditions: &[&str]) -> Vec<String> {
    let listed = project.run(&[&["audit", "list", "--json"], conditions].concat()).await.exits(0);
    listed.json_lines().iter().filter_map(|record| record["tool"].as_str().map(String::from)).collect()
}

fn database(project: &Project) -> rusqlite::Connection {
    rusqlite::Connection::open(project.state().join("wardpost.db")).unwrap()
}

#[tokio::test]
async fn conditions_select_records_while_the_gateway_runs() {
    let (project, _gateway, decisions) = three_calls().await;
    let denial = &project.audit("call").await[1];
    let (time, id) = (denial["time"].as_str().unwrap(), decisions[1]["id"].as_str().unwrap());
    let all = ["fs__read", "fs__write", "web__get"];
    let cases: [(&[&str], &[&str]); 13] = [
        (&["--agent", AGENT], &all),
        (&["--agent", "' OR 1 = 1 --"], &[]),
        (&["--tool", "fs__*"], &all[..2]),
        (&["--kind", "result"], &[]),
        (&["--verdict", "deny"], &["fs__write"]),
        (&["--reason", "rule_denied"], &["fs__write"]),
        (&["--plugin", "rules"], &["fs__write"]),
        (&["--call", id], &["fs__write"]),
        (&["--since", time], &all[1..]),
        (&["--until", time], &all[..1]),
        (&["--since", "2001-02-03", "--until", "2h"], &[]),
        (&["--since", "2h"], &all),
        (&["--verdict", "allow", "--tool", "fs__*", "--last", "1"], &["fs__read"]),
    ];
    for (conditions, expected) in cases {
        assert_eq!(tools(&project, conditions).await, expected, "{conditions:?}");
    }
}

#[tokio::test]
async fn a_wrong_condition_is_a_usage_error() {
    let project = Project::new();
    for [flag, value] in [["--since", "soon"], ["--tool", "fs__["], ["--verdict", "denied"], ["--call", "7"]]
    {
        assert!(project.run(&["audit", "list", flag, value]).await.exits(2).stderr.contains(flag));
    }
}

#[tokio::test]
async fn the_table_says_why_and_hostile_text_stays_text() {
    let (project, gateway, _) = three_calls().await;
    let hostile = "x__\u{1b}[2J\u{9b}31m\nforged line";
    gateway.evaluate(json!({"tool": hostile, "arguments": {"text": hostile}})).await;

    let table = project.run(&["audit", "list", "--kind", "call"]).await.exits(0).stdout;
    let lines: Vec<_> = table.lines().collect();
    assert_eq!(lines.len(), 5, "{table}");
    assert_eq!(lines[2].find("rule_denied (rules: no-writes)"), lines[0].find("WHY"), "{table}");

    let json = project.run(&["audit", "list", "--json", "--last", "1"]).await.exits(0);
    assert_eq!(json.json_lines()[0]["tool"], hostile);
    for output in [&table, &json.stdout] {
        assert!(!output.replace('\n', "").contains(char::is_control), "{output:?}");
    }
}

#[tokio::test]
async fn a_closed_pipe_is_no_error() {
    let (project, _gateway, _) = three_calls().await;
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let child = project.command(&["audit", "list"]).stdout(writer).stderr(Stdio::piped()).spawn().unwrap();
    let output = with_timeout("audit list", child.wait_with_output()).await.unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[tokio::test]
async fn verify_names_an_altered_record_and_a_missing_one() {
    let (project, _gateway, _) = three_calls().await;
    assert!(project.run(&["audit", "verify"]).await.exits(0).stdout.starts_with("intact: "));
    let calls = project.audit("call").await;
    let edits = [
        ("DELETE FROM records WHERE tool = 'web__get'", &calls[2], "is missing"),
        ("UPDATE records SET body = replace(body, '\"deny\"', '\"allow\"')", &calls[1], "was altered"),
    ];
    for (sql, record, fault) in edits {
        database(&project).execute_batch(sql).unwrap();
        let expected =
            format!("record {} of gateway {} {fault}", record["seq"], record["gateway"].as_str().unwrap());
        let said = project.run(&["audit", "verify"]).await.exits(1).stderr;
        assert!(said.contains(&expected), "{said}");
    }
}

#[tokio::test]
async fn reading_needs_no_keys_or_plugins_and_creates_nothing() {
    let project = Project::with(
        "[gateway]\nstate_dir = \"state\"\n[agents.a]\nkey_env = \"UNSET_KEY\"\n\
         [[plugins]]\nname = \"gone\"\nsource = \"gone.wasm\"\n",
    );
    let listed = project.run(&["audit", "list", "--json"]).await.exits(0);
    assert!(listed.stdout.is_empty() && listed.stderr.contains("state/wardpost.db"), "{listed:?}");
    assert!(project.run(&["audit", "verify"]).await.exits(1).stderr.contains("there is no store"));
    assert!(!project.path("state").exists() && !project.state().exists());
}

#[tokio::test]
async fn with_no_configuration_it_reads_what_a_plain_wrap_recorded() {
    let project = Project::new();
    let upstream = Upstream::start(Transport::Stdio, Era::Older).await;
    let (_wrap, client) = project.wrap(&[], &upstream.command(), Era::Older).await;
    client.call("echo", json!({"text": "hello"})).await;
    assert_eq!(tools(&project, &["--kind", "call", "--agent", "local"]).await, ["server__echo"]);
    project.run(&["audit", "verify"]).await.exits(0);
}

#[tokio::test]
async fn a_store_of_a_newer_release_is_refused() {
    let project = Project::with("");
    drop(project.serve().await);
    database(&project).execute_batch("INSERT INTO migrations (number) VALUES (999)").unwrap();
    assert!(project.run(&["audit", "list"]).await.exits(2).stderr.contains("upgrade Wardpost"));
}
