//! `demo`: what it shows, what it really did, and what it leaves behind.

mod chat;
mod delegation;
pub(crate) mod endpoint;
mod model;

use std::fs;
use std::path::Path;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::TcpStream;
use tokio::process::Command;

use crate::support::{Process, Project, QUARANTINED, with_timeout};

pub(crate) const MODEL_KEY: &str = "test-model-key-7d41c09be25a";

/// The demo with nothing on its PATH, and the project's folder for its temporary files.
fn demo(project: &Project, arguments: &[&str]) -> Command {
    let mut command = project.command(&["demo"]);
    command
        .args(arguments)
        .env("TMPDIR", project.folder())
        .env("PATH", "")
        .env("WARDPOST_MODEL_KEY", MODEL_KEY);
    command
}

#[tokio::test]
async fn it_tells_its_story_and_leaves_nothing() {
    let project = Project::new();
    let output = with_timeout("the demo", demo(&project, &[]).output()).await.unwrap();
    let (story, stderr) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success() && stderr.is_empty(), "{story}{stderr}");
    assert_eq!(story.matches('✓').count(), 8 + 7 + 4, "{story}");
    assert!((1..=7).all(|number| story.contains(&format!("✓ S{number} "))), "{story}");
    assert!(story.contains(QUARANTINED) && !story.contains('\u{1b}'), "{story}");
    assert_eq!(fs::read_dir(project.folder()).unwrap().count(), 0);
    assert!(!project.state().exists());
}

/// A demo that has told its story and is still running.
struct Kept {
    project: Project,
    process: Process,
    report: Value,
}

impl Kept {
    async fn start(arguments: &[&str]) -> Self {
        let project = Project::new();
        let mut process = Process::spawn(demo(&project, arguments).args(["--json", "--keep-running"]));
        let mut lines = BufReader::new(process.child.stdout.take().unwrap()).lines();
        let line = with_timeout("the report", lines.next_line()).await.unwrap().unwrap();
        let report: Value = serde_json::from_str(&line).unwrap();
        assert_eq!(report["ok"], true, "{report:#}");
        Self { project, process, report }
    }

    fn config(&self) -> &str {
        self.report["running"][0]["config"].as_str().unwrap()
    }

    async fn calls(&self) -> Vec<Value> {
        let list = ["audit", "list", "--json", "--kind", "call", "--config", self.config()];
        self.project.run(&list).await.exits(0).json_lines()
    }

    /// Asserts that a signal ends it and its descendants, of which it has at least so many.
    async fn ends_with(mut self, at_least: usize) {
        let descendants = descendants(self.process.id());
        assert!(descendants.len() >= at_least, "{descendants:?}");
        self.process.signal(Signal::TERM);
        assert!(self.process.exit().await.success());
        assert!(!Path::new(self.config()).exists());
        assert!(!processes().iter().any(|(id, _)| descendants.contains(id)), "left behind");
    }
}

/// A failing test would otherwise kill the demo before it could stop its gateways.
impl Drop for Kept {
    fn drop(&mut self) {
        for id in self.process.child.id().map(descendants).unwrap_or_default() {
            _ = kill_process(Pid::from_raw(id.cast_signed()).unwrap(), Signal::KILL);
        }
    }
}

#[tokio::test]
async fn the_gateway_log_bears_the_story_out_and_a_signal_clears_it_away() {
    let kept = Kept::start(&["gateway"]).await;
    let calls = kept.calls().await;
    assert_eq!([&calls[1]["tool"], &calls[1]["reason"]], ["files__write", "rule_denied"]);
    let mut searches: Vec<_> = calls
        .iter()
        .filter(|call| call["tool"] == "files__search")
        .map(|call| (call["generation"].as_u64(), call["verdict"].as_str()))
        .collect();
    searches.sort_unstable();
    searches.dedup();
    assert_eq!(searches, [(Some(1), Some("allow")), (Some(2), Some("deny"))]);

    let url = kept.report["running"][0]["url"].as_str().unwrap();
    TcpStream::connect(url.trim_start_matches("http://").trim_end_matches("/mcp")).await.unwrap();
    kept.ends_with(2).await;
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
