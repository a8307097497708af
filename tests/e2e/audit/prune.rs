//! `audit prune` and `retain_days`.

use serde_json::{Value, json};
use wardpost_model::sha256_hex;

use super::{database, three_calls, tools};
use crate::support::{AGENT, Project};

#[tokio::test]
async fn pruning_beside_a_running_gateway_leaves_a_log_that_verifies() {
    let (project, gateway, _) = three_calls().await;
    assert!(project.run(&["audit", "prune"]).await.exits(2).stderr.contains("--before"));
    let third = project.audit("call").await[2]["time"].as_str().unwrap().to_owned();
    let said = project.run(&["audit", "prune", "--before", &third]).await.exits(0).stdout;
    assert!(said.starts_with("pruned 2 records"), "{said}");

    gateway.evaluate(json!({"tool": "later", "arguments": {}})).await;
    assert_eq!(tools(&project, &[]).await, ["web__get", "later"]);
    assert!(project.run(&["audit", "verify"]).await.exits(0).stdout.contains("after 2 that were pruned"));
    assert_eq!(project.audit("admin").await[0]["action"], "audit prune");
}

/// A project whose log has one record, of the tool `ancient`.
async fn with_ancient_record() -> Project {
    let project = Project::with("");
    drop(project.serve().await);
    // A chain from 1970, made as the manual describes it.
    let body = json!({"time": "1970-01-01T00:00:00Z", "gateway": "old", "seq": 1, "kind": "call", "tool": "ancient"});
    let hash = sha256_hex(format!("{}{body}", sha256_hex("1 old")));
    let chain = format!(
        "UPDATE chain_counter SET started = 1;
         INSERT INTO chains (number, gateway, seq, hash) VALUES (1, 'old', 1, '{hash}');
         INSERT INTO records (gateway, seq, time, kind, tool, hash, body) VALUES ('old', 1, 0, 'call', 'ancient', '{hash}', '{body}')"
    );
    database(&project).execute_batch(&chain).unwrap();
    project
}

fn chains(project: &Project) -> i64 {
    database(project).query_row("SELECT COUNT(*) FROM chains", [], |row| row.get(0)).unwrap()
}

async fn hook(project: &Project) {
    let event = json!({
        "session_id": "s", "cwd": "/work", "hook_event_name": "PreToolUse",
        "tool_name": "Bash", "tool_input": {"command": "ls"},
    });
    let arguments = ["hook", "--config", "wardpost.toml", "--agent", AGENT];
    assert_eq!(project.run_with_input(&arguments, event.to_string()).await.exits(0).stdout, "{}\n");
}

#[tokio::test]
async fn the_chains_of_hook_calls_are_pruned_and_earlier_exports_still_verify() {
    let project = Project::with("");
    for _ in 0..4 {
        hook(&project).await;
    }
    for file in ["log.jsonl", "log.csv"] {
        project.run(&["audit", "export", "-o", file]).await.exits(0);
    }
    let last = project.audit("call").await[3]["time"].as_str().unwrap().to_owned();
    project.run(&["audit", "prune", "--before", &last]).await.exits(0);
    assert_eq!(chains(&project), 2, "the last call's, and the pruning's own");

    assert_eq!(project.run(&["audit", "export"]).await.json_lines()[0]["chain_number"], 4);
    let exported = std::fs::read_to_string(project.path("log.jsonl")).unwrap();
    let mut unnumbered: Vec<Value> =
        exported.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    unnumbered.iter_mut().for_each(|line| drop(line.as_object_mut().unwrap().remove("chain_number")));
    project
        .write("unnumbered.jsonl", unnumbered.iter().map(|line| line.to_string() + "\n").collect::<String>());
    for file in ["log.jsonl", "log.csv", "unnumbered.jsonl"] {
        let said = project.run(&["audit", "verify", "--against", file]).await.exits(0);
        assert!(said.stdout.contains("agrees with 1 head") && said.stderr.contains("3 heads"), "{said:?}");
    }

    let by_hand = "DELETE FROM records WHERE kind = 'call'; DELETE FROM chains WHERE number = 4";
    database(&project).execute_batch(by_hand).unwrap();
    assert!(project.run(&["audit", "verify"]).await.exits(1).stderr.contains("chain 4 is missing"));
}

#[tokio::test]
async fn hooks_alone_keep_to_retain_days() {
    let project = with_ancient_record().await;
    project.configure("[gateway]\nretain_days = 30\n");
    hook(&project).await;
    assert!(!tools(&project, &[]).await.contains(&"ancient".into()));
    assert_eq!(chains(&project), 2, "the call's, and the pruning's own");
    project.run(&["audit", "verify"]).await.exits(0);
}

#[tokio::test]
async fn pruning_makes_no_store() {
    let project = Project::with("");
    assert!(
        project
            .run(&["audit", "prune", "--before", "1d"])
            .await
            .exits(1)
            .stderr
            .contains("there is no store")
    );
    assert!(!project.state().exists());
}

#[tokio::test]
async fn a_gateway_prunes_what_is_older_than_retain_days() {
    let project = with_ancient_record().await;
    let gateway = project.serve().await;
    gateway.evaluate(json!({"tool": "recent", "arguments": {}})).await;
    assert_eq!(tools(&project, &[]).await, ["ancient", "recent"]);

    project.configure("[gateway]\nretain_days = 30\n");
    gateway.process.says("pruned 1 records").await;
    assert_eq!(tools(&project, &[]).await, ["recent"]);
    assert_eq!(chains(&project), 2, "the gateway's, and the pruning's own");
    project.run(&["audit", "verify"]).await.exits(0);
}
