//! `demo gateway`: what it shows, what it really did, and what it leaves behind.

use std::fs;
use std::path::Path;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::TcpStream;
use tokio::process::Command;

use crate::support::{Project, QUARANTINED, in_time};

/// The demo with nothing on its PATH, and the project's folder for its temporary files.
fn demo(project: &Project, arguments: &[&str]) -> Command {
    let mut command = project.command(&["demo"]);
    command.args(arguments).env("TMPDIR", project.folder()).env("PATH", "");
    command
}

#[tokio::test]
async fn it_tells_its_story_and_leaves_nothing() {
    let project = Project::new();
    let output = in_time("the demo", demo(&project, &[]).output()).await.unwrap();
    let (story, stderr) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success() && stderr.is_empty(), "{story}{stderr}");
    assert_eq!(story.matches('✓').count(), 5, "{story}");
    assert!(story.contains(QUARANTINED) && !story.contains('\u{1b}'), "{story}");
    assert_eq!(fs::read_dir(project.folder()).unwrap().count(), 0);
    assert!(!project.state().exists());
}

#[tokio::test]
async fn its_log_bears_the_story_out_and_a_signal_clears_it_away() {
    let project = Project::new();
    let mut command = demo(&project, &["gateway", "--json", "--keep-running"]);
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    let line = in_time("the report", lines.next_line()).await.unwrap().unwrap();
    let report: Value = serde_json::from_str(&line).unwrap();
    assert_eq!(report["ok"], true, "{report:#}");

    let config = report["running"][0]["config"].as_str().unwrap();
    let listed = project.run(&["audit", "list", "--json", "--kind", "call", "--config", config]).await;
    let calls = listed.exits(0).json_lines();
    assert_eq!([&calls[1]["tool"], &calls[1]["reason"]], ["files__write", "rule_denied"]);
    let mut searches: Vec<_> =
        calls[3..].iter().map(|call| (call["generation"].as_u64(), call["verdict"].as_str())).collect();
    searches.sort_unstable();
    searches.dedup();
    assert_eq!(searches, [(Some(1), Some("allow")), (Some(2), Some("deny"))]);

    let url = report["running"][0]["url"].as_str().unwrap();
    let address = url.trim_start_matches("http://").trim_end_matches("/mcp");
    TcpStream::connect(address).await.unwrap();
    let descendants = descendants(child.id().unwrap());
    kill_process(Pid::from_raw(child.id().unwrap().cast_signed()).unwrap(), Signal::TERM).unwrap();
    assert!(in_time("the demo to end", child.wait()).await.unwrap().success());
    assert!(!Path::new(config).exists());
    assert!(descendants.len() >= 2, "a gateway and its file server: {descendants:?}");
    assert!(!processes().iter().any(|(id, _)| descendants.contains(id)), "left behind");
}

fn descendants(of: u32) -> Vec<u32> {
    let children = processes().into_iter().filter(|(_, parent)| *parent == of);
    children.flat_map(|(id, _)| [vec![id], descendants(id)].concat()).collect()
}

/// The id and parent of each process that is still alive.
fn processes() -> Vec<(u32, u32)> {
    let output = std::process::Command::new("ps").args(["-A", "-o", "pid=,ppid=,stat="]).output().unwrap();
    let alive = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [id, parent, state] if !state.starts_with('Z') => Some((id.parse().ok()?, parent.parse().ok()?)),
        _ => None,
    };
    String::from_utf8_lossy(&output.stdout).lines().filter_map(alive).collect()
}
