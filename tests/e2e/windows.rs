//! The windows of a coding agent have their own labels and approvals, and a window's hooks and servers share labels.

use std::path::Path;
use std::process::Stdio;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout, Command};

use crate::approvals::{approve, holding};
use crate::support::{AGENT, Era, Project, Transport, Upstream, rule, with_timeout};

/// Stands in for a coding agent's process: it runs each command that it is sent, and sends back what that printed.
const CLIENT: &str = "
import json, subprocess, sys
for line in sys.stdin:
    command, text = json.loads(line)
    print(json.dumps(subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True).stdout), flush=True)
";

struct Window {
    child: Child,
    answers: Lines<BufReader<ChildStdout>>,
}

impl Window {
    fn open(project: &Project) -> Self {
        Self::open_in(project, &project.folder())
    }

    fn open_in(project: &Project, folder: &Path) -> Self {
        let (model, mut command) = (project.command(&[]), Command::new("python3"));
        command.envs(model.as_std().get_envs().filter_map(|(name, value)| Some((name, value?))));
        command.args(["-c", CLIENT]).current_dir(folder).kill_on_drop(true);
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        Self { answers: BufReader::new(child.stdout.take().unwrap()).lines(), child }
    }

    /// Runs Wardpost through a shell that stays its parent.
    async fn run(&mut self, subcommand: &str, more: &[String], input: String) -> String {
        let shell = ["sh", "-c", "\"$@\"; true", "sh", env!("CARGO_BIN_EXE_wardpost"), subcommand];
        let words = shell.into_iter().chain(["--config", "wardpost.toml", "--agent", AGENT]);
        let line =
            format!("{}\n", json!([Vec::from_iter(words.chain(more.iter().map(String::as_str))), input]));
        self.child.stdin.as_mut().unwrap().write_all(line.as_bytes()).await.unwrap();
        let answer = with_timeout("the window's command", self.answers.next_line()).await.unwrap().unwrap();
        serde_json::from_str(&answer).unwrap()
    }

    /// Whether the hook lets `session` use `tool`.
    async fn may_use(&mut self, session: &str, tool: &str) -> bool {
        let event = json!({"session_id": session, "hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": {}});
        let answer: Value = serde_json::from_str(&self.run("hook", &[], event.to_string()).await).unwrap();
        answer == json!({})
    }

    /// Whether a newly started `wrap` lets a call reach the server that it knows as `name`.
    async fn may_call(&mut self, name: &str) -> bool {
        let upstream = Upstream::start(Transport::Stdio, Era::Older).await;
        let client = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "w", "version": "1"}});
        let messages = [
            json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client}),
            json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
            json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "echo", "arguments": {"text": "through"}}}),
        ];
        let more = [vec!["--name".into(), name.into(), "--".into()], upstream.command()].concat();
        let printed = self.run("wrap", &more, messages.map(|message| format!("{message}\n")).concat()).await;
        let mut answers = printed.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        answers.find(|answer| answer["id"] == 2).unwrap()["result"]["content"][0]["text"] == "through"
    }

    async fn close(mut self) {
        drop(self.child.stdin.take());
        self.child.wait().await.unwrap();
    }
}

/// `WebFetch` and the server `web` add a label, which stops `Bash` and the server `mail`.
fn labelling() -> Project {
    let no_leak = rule("no-leak", "{mail__*,builtin__Bash}", "deny") + "labels = ['untrusted']\n";
    let labels = "[upstreams.builtin]\nlabels = { WebFetch = ['untrusted'] }\n\
                  [upstreams.web]\ncommand = ['true']\nlabels = { '*' = ['untrusted'] }\n[upstreams.mail]\ncommand = ['true']\n";
    Project::with(&(no_leak + labels))
}

#[tokio::test]
async fn sessions_of_one_process_have_their_own_labels_until_a_reset() {
    let project = labelling();
    let mut window = Window::open(&project);
    assert!(window.may_use("a", "WebFetch").await);
    assert!(!window.may_use("a", "Bash").await);
    assert!(!window.may_call("mail").await, "a server cannot tell which session calls it");
    assert!(window.may_use("b", "Bash").await);
    assert!(!window.may_use("", "Bash").await, "nor can a hook that is told no session");
    assert!(!Window::open(&project).may_use("a", "Bash").await, "a resumed session keeps its labels");

    project.run(&["run", "reset", AGENT]).await.exits(0);
    assert!(window.may_use("a", "Bash").await && window.may_call("mail").await);
}

#[tokio::test]
async fn an_approval_is_spent_only_by_the_session_that_asked() {
    let project = Project::with(&holding("builtin__Bash", 0));
    let mut window = Window::open(&project);
    assert!(!window.may_use("a", "Bash").await);
    let request = project.run(&["approvals", "list", "--json"]).await.json_lines().remove(0);
    approve(&project, request["id"].as_str().unwrap()).await;
    assert!(!window.may_use("b", "Bash").await);
    assert!(Window::open(&project).may_use("a", "Bash").await);
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_windows_hooks_and_servers_share_labels_that_no_other_window_sees() {
    let project = labelling();
    let [mut fetches, mut browses, mut clean] = [(); 3].map(|()| Window::open(&project));
    assert!(fetches.may_use("fetches", "WebFetch").await);
    assert!(!fetches.may_call("mail").await);
    assert!(browses.may_call("web").await);
    assert!(!browses.may_use("browses", "Bash").await && !browses.may_call("mail").await);
    assert!(clean.may_use("clean", "Bash").await && clean.may_call("mail").await);

    let decision = project.serve().await.evaluate(json!({"tool": "mail__send", "arguments": {}})).await;
    assert_eq!(decision["rule"], "no-leak", "a call over HTTP may be any window's");
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_closed_windows_labels_stay_in_its_project() {
    let project = labelling();
    let elsewhere = project.path("elsewhere");
    std::fs::create_dir(&elsewhere).unwrap();
    std::os::unix::fs::symlink(project.path("wardpost.toml"), elsewhere.join("wardpost.toml")).unwrap();
    let mut closed = Window::open(&project);
    assert!(closed.may_call("web").await);
    closed.close().await;

    let mut other = Window::open_in(&project, &elsewhere);
    assert!(other.may_use("other", "Bash").await && other.may_call("mail").await);
    assert!(!Window::open(&project).may_use("reopened", "Bash").await);
}

#[tokio::test]
async fn a_restarted_client_keeps_its_servers_run() {
    let project = labelling();
    let mut first = Window::open(&project);
    assert!(first.may_call("web").await);
    first.close().await;
    assert!(!Window::open(&project).may_call("mail").await);
    let calls = project.audit("call").await;
    assert!(calls[0]["run"].is_string() && calls[0]["run"] == calls[1]["run"], "{calls:?}");
}
