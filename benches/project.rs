//! A `wardpost serve` in a temporary folder, with a compile cache of its own.

use std::collections::HashMap;
use std::fs;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use serde_json::Value;
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};
use tokio::sync::mpsc;

use crate::process::Process;

pub(crate) const AGENT_KEY: &str = "bench-agent";
/// For a second agent, which a configuration may add.
pub(crate) const OTHER_KEY: &str = "bench-other";
const ADMIN_KEY: &str = "bench-admin";
const MASTER_KEY: &str = "00000000000000000000000000000000000000000000000000000000000000be";

/// The five bundled guards, with a rule that has a path to check.
pub(crate) const GUARDS: &str = include_str!("guards.toml");

/// The kernel keeps each peak, so only what a process gains in its last interval is missed.
const SAMPLE_INTERVAL: Duration = Duration::from_millis(10);

/// A temporary folder with a configuration, in which the binary is run.
pub(crate) struct Project(TempDir);

impl Project {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Saves a file as an editor does: whole, and by rename.
    pub(crate) fn save(&self, name: &str, contents: impl AsRef<[u8]>) {
        let draft = self.0.path().join("draft");
        fs::write(&draft, contents).unwrap();
        fs::rename(draft, self.0.path().join(name)).unwrap();
    }

    /// Saves a configuration of one agent that may call everything, and `tables`, whose first lines are in `[gateway]`.
    pub(crate) fn configure(&self, name: &str, tables: &str) {
        let gateway = "[gateway]\nadmin_key_env = \"ADMIN_KEY\"\nlisten = \"127.0.0.1:0\"";
        self.save(
            name,
            format!("[agents.bench]\nkey_env = \"AGENT_KEY\"\nmay_call = [\"*\"]\n{gateway}\n{tables}"),
        );
    }

    pub(crate) fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_wardpost"));
        command.args(arguments).env("no_proxy", "*").current_dir(&self.0).kill_on_drop(true);
        command.envs([
            ("XDG_DATA_HOME", self.0.path().join("data")),
            ("XDG_CACHE_HOME", self.0.path().join("cache")),
        ]);
        command.envs([
            ("AGENT_KEY", AGENT_KEY),
            ("OTHER_KEY", OTHER_KEY),
            ("ADMIN_KEY", ADMIN_KEY),
            ("WARDPOST_MASTER_KEY", MASTER_KEY),
        ]);
        command
    }

    /// Runs a command that must succeed, and returns what it printed.
    pub(crate) async fn run(&self, arguments: &[&str]) -> String {
        let output = self.command(arguments).output().await.unwrap();
        assert!(output.status.success(), "{arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// Runs a command that must succeed, and adds up its own peak memory and that of each of its children.
    pub(crate) async fn peak_mebibytes(&self, arguments: &[&str]) -> f64 {
        let mut child = self.command(arguments).stdout(Stdio::null()).spawn().unwrap();
        let (parent, mut peaks) = (Process::of(&child), HashMap::new());
        loop {
            for process in parent.children().into_iter().chain([parent]) {
                peaks.extend(process.peak_mebibytes().map(|peak| (process, peak)));
            }
            if let Ok(status) = tokio::time::timeout(SAMPLE_INTERVAL, child.wait()).await {
                assert!(status.unwrap().success(), "{arguments:?} failed");
                return peaks.values().sum();
            }
        }
    }

    pub(crate) async fn serve(&self) -> Gateway {
        let mut child = self.command(&["serve"]).stderr(Stdio::piped()).spawn().unwrap();
        let mut stderr = BufReader::new(child.stderr.take().unwrap()).lines();
        let (sender, lines) = mpsc::unbounded_channel();
        tokio::spawn(async move {
            while let Ok(Some(line)) = stderr.next_line().await {
                let _ = sender.send(line);
            }
        });
        let mut gateway = Gateway { child, lines, url: String::new() };
        gateway.url = gateway.wait_for_log("listening on ").await.rsplit(' ').next().unwrap().to_owned();
        gateway
    }
}

/// A running `wardpost serve`, which is killed when dropped.
pub(crate) struct Gateway {
    child: Child,
    lines: mpsc::UnboundedReceiver<String>,
    pub(crate) url: String,
}

impl Gateway {
    /// Waits for a line of its log that contains `text`.
    pub(crate) async fn wait_for_log(&mut self, text: &str) -> String {
        loop {
            let line = self.lines.recv().await.expect("the gateway has ended");
            assert!(!line.contains("error"), "{line}");
            if line.contains(text) {
                return line;
            }
        }
    }

    /// The next unread line of its log, if there is one.
    pub(crate) fn next_log_line(&mut self) -> Option<String> {
        self.lines.try_recv().ok()
    }

    /// Gets a route under `/api`.
    pub(crate) async fn admin(&self, route: &str) -> Value {
        let request = reqwest::Client::new().get(format!("{}/api{route}", self.url)).bearer_auth(ADMIN_KEY);
        request.send().await.unwrap().error_for_status().unwrap().json().await.unwrap()
    }

    pub(crate) fn address(&self) -> SocketAddr {
        self.url.trim_start_matches("http://").parse().unwrap()
    }

    pub(crate) fn process(&self) -> Process {
        Process::of(&self.child)
    }

    pub(crate) fn resident_mebibytes(&self) -> f64 {
        self.process().resident_mebibytes().unwrap()
    }
}
