//! The second frozen component loads, and `diagnostics` and the newer methods of `call` still work for it.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};
use wardpost_model::sha256_hex;

use super::FROZEN_DIAGNOSTICS;
use crate::support::{AGENT, AGENT_KEY, Era, Project, Transport, Upstream, tool};

const PLUGIN: &str =
    "[[plugins]]\nname = \"frozen\"\nsource = \"frozen.wasm\"\n[plugins.settings]\nyear = 1\nrule = {}\n";

fn project(upstream: &str) -> Project {
    let project = Project::with(&format!("{upstream}{PLUGIN}"));
    project.write("frozen.wasm", FROZEN_DIAGNOSTICS);
    project
}

/// What `method` told the plugin, which passes it on in an added verdict.
fn answer<'a>(decision: &'a Value, method: &str) -> &'a str {
    let found = decision["alerts"].as_array().unwrap().iter().find(|alert| alert["rule"] == method);
    found.unwrap_or_else(|| panic!("no alert by {method} in {decision}"))["message"]
        .as_str()
        .unwrap_or_default()
}

#[test]
fn it_has_not_been_rebuilt() {
    assert_eq!(
        sha256_hex(FROZEN_DIAGNOSTICS),
        "a14c29746f4bb79d955c384d376a25002ec2c6bbacd161973b3336bd696bf109"
    );
}

#[tokio::test]
async fn its_warning_rules_and_label_reach_the_operator() {
    let project = project("[upstreams.up]\ncommand = ['true']\n");
    let configuration = fs::read_to_string(project.path("wardpost.toml")).unwrap();
    let stderr = project.run(&["check"]).await.exits(0).stderr;

    for (setting, words) in [
        ("year", "the year is past"),
        ("rule", "by-agent never applies to `nobody`"),
        ("rule", "by-label never applies, because no upstream or plugin gives the label `undeclared`"),
        ("rule", "by-operation never applies, because no tool is a"),
    ] {
        let line = configuration.lines().position(|line| line.starts_with(setting)).unwrap() + 1;
        let expected = format!("wardpost.toml:{line}: plugin `frozen`: {words}");
        assert!(stderr.contains(&expected), "{expected}\n{stderr}");
    }
    assert!(!stderr.contains("by-declared-label"), "{stderr}");
}

#[tokio::test]
async fn its_rules_are_compared_with_the_listed_tools() {
    let (upstream, mut pay) = (Upstream::start(Transport::Http, Era::Older).await, tool("pay"));
    pay["inputSchema"]["properties"] = json!({"sum": {"type": "number"}});
    upstream.offer([pay]);
    let project = project(&upstream.table("up"));
    let gateway = project.serve().await;
    let client = gateway.client("/mcp/up", AGENT_KEY, Era::Older).await;
    client.tool_names().await;

    let line = gateway.process.says("by-argument never applies").await;
    assert!(line.contains("has the argument `absent`"), "{line}");
}

#[tokio::test]
async fn it_learns_of_folders_and_links_and_adds_verdicts() {
    let project = project("[upstreams.up]\ncommand = ['true', 'files']\n");
    project.write("files/note", "");
    symlink("files", project.path("link")).unwrap();
    let folder = project.folder().canonicalize().unwrap().display().to_string();
    let gateway = project.serve().await;

    let call = json!({"tool": "up__read", "arguments": {"path": format!("{folder}/link/note")}});
    let decision = gateway.evaluate(call).await;
    assert_eq!(answer(&decision, "returned"), "");
    assert_eq!(answer(&decision, "operation-is-assumed"), "yes|");
    assert_eq!(answer(&decision, "working-folder"), "none|");
    assert_eq!(answer(&decision, "server-folders"), format!("{folder}/files|{folder}|"));
    assert_eq!(answer(&decision, "follow-links"), format!("{folder}/files/note|"));
}

#[tokio::test]
async fn it_learns_the_folder_and_operation_of_a_hooks_call() {
    let project = project("");
    let event = json!({
        "cwd": "/srv/app", "hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "ls"},
    });
    let arguments = ["hook", "--config", "wardpost.toml", "--agent", AGENT];
    project.run_with_input(&arguments, event.to_string()).await.exits(0);

    let record = project.audit("call").await.remove(0);
    assert_eq!(answer(&record, "working-folder"), "/srv/app|");
    assert_eq!(answer(&record, "operation-is-assumed"), "no|");
}
