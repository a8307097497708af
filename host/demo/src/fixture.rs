//! A demo's temporary folder and the `wardpost serve` processes that run in it.

use std::fmt::Display;
use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, Command};
use tokio::sync::{mpsc, watch};
use tokio::time::timeout;
use uuid::Uuid;
use wardpost_store::{AuditLog, Filter, Location};

use super::client::Client;
use crate::error::DemoError;

pub(super) const AGENT_KEY: &str = "DEMO_AGENT_KEY";

/// The first start compiles the plugins, which takes a debug build on a busy machine minutes.
const START_TIMEOUT: Duration = Duration::from_secs(300);
/// Nothing is in flight by then, so a gateway that takes longer than this is stuck.
const STOP_TIMEOUT: Duration = Duration::from_secs(10);

/// What a person needs to use a gateway that was left running.
#[derive(Clone, serde::Serialize)]
pub(super) struct RunningGateway {
    pub(super) agent: &'static str,
    pub(super) url: String,
    pub(super) agent_key: String,
    /// A link that logs in once.
    pub(super) dashboard: Option<String>,
    pub(super) config: PathBuf,
}

pub(super) fn new_key() -> String {
    Uuid::new_v4().simple().to_string()
}

/// A temporary folder, and the gateways that run in it.
pub(super) struct Fixture {
    /// An environment variable that the gateways must not inherit.
    secret_variable: &'static str,
    children: Vec<Child>,
    running: Vec<RunningGateway>,
    log_shown: watch::Sender<bool>,
    folder: TempDir,
}

impl Fixture {
    pub(super) fn new(secret_variable: &'static str) -> Result<Self, DemoError> {
        let folder = TempDir::with_prefix("wardpost-demo-")
            .map_err(|error| DemoError::failed(format!("cannot make a temporary folder: {error}")))?;
        Ok(Self {
            secret_variable,
            children: Vec::new(),
            running: Vec::new(),
            log_shown: watch::Sender::new(false),
            folder,
        })
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Writes a file in one step, so that a gateway never sees half of it.
    pub(super) fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<(), DemoError> {
        let (draft, path) = (self.path("draft"), self.path(name));
        path.parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| fs::write(&draft, contents))
            .and_then(|()| fs::rename(&draft, &path))
            .map_err(|error| DemoError::failed(format!("cannot write {}: {error}", path.display())))
    }

    /// Writes a configuration, in which `"wardpost"` stands for this program.
    pub(super) fn configure(&self, name: &str, configuration: &str) -> Result<(), DemoError> {
        let program = std::env::current_exe().map_err(DemoError::failed)?;
        let quoted = toml::Value::from(program.to_string_lossy().as_ref()).to_string();
        self.write(name, configuration.replace("\"wardpost\"", &quoted))
    }

    /// Starts a gateway for one agent on the configuration of this name. The key is in [`AGENT_KEY`].
    pub(super) async fn serve(
        &mut self,
        name: &str,
        agent: &'static str,
        agent_key: String,
    ) -> Result<Client, DemoError> {
        let config = self.path(name);
        let child = Command::new(std::env::current_exe().map_err(DemoError::failed)?)
            .args(["serve", "--listen", "127.0.0.1:0", "--config"])
            .arg(&config)
            .env(AGENT_KEY, &agent_key)
            // Its workers are this process's own.
            .envs([("no_proxy", "127.0.0.1"), ("NO_PROXY", "127.0.0.1")])
            .env_remove(self.secret_variable)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .map_err(|error| DemoError::failed(format!("cannot start the gateway: {error}")))?;
        let stderr = self.children.push_mut(child).stderr.take();
        let mut lines =
            BufReader::new(stderr.ok_or_else(|| DemoError::failed("the gateway has no stderr"))?).lines();

        let mut said = Vec::new();
        let listening = async {
            while let Ok(Some(line)) = lines.next_line().await {
                let address = line.split_once("listening on ").and_then(|(_, rest)| rest.split(' ').next());
                if let Some(address) = address {
                    return Some(format!("{address}/mcp"));
                }
                said.push(line);
            }
            None
        };
        let url = timeout(START_TIMEOUT, listening).await.ok().flatten();
        let url =
            url.ok_or_else(|| DemoError::failed(format!("the gateway did not start: {}", said.join(" "))))?;

        let dashboard = said
            .iter()
            .find_map(|line| Some(line.split_once("dashboard at ")?.1.split(' ').next()?.to_owned()));

        let log = self.log();
        tokio::spawn(async move {
            while let Ok(Some(line)) = lines.next_line().await {
                _ = log.send(line);
            }
        });
        let running = self.running.push_mut(RunningGateway { agent, url, agent_key, dashboard, config });
        Client::new(&running.url, &running.agent_key)
    }

    /// Runs a command of this program on `wardpost.toml`, as an operator would, and returns what it printed.
    pub(super) async fn command(&self, arguments: &[&str], input: &str) -> Result<String, DemoError> {
        let run = async {
            let mut command = Command::new(std::env::current_exe()?);
            command.args(arguments).current_dir(self.folder.path()).kill_on_drop(true);
            let mut child =
                command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
            if let Some(mut stdin) = child.stdin.take() {
                stdin.write_all(input.as_bytes()).await?;
            }
            child.wait_with_output().await
        };
        let failed = |cause: &dyn Display| {
            DemoError::failed(format!("`wardpost {}` failed: {cause}", arguments.join(" ")))
        };
        let output = run.await.map_err(|error| failed(&error))?;
        if !output.status.success() {
            return Err(failed(&String::from_utf8_lossy(&output.stderr).trim()));
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    pub(super) async fn audit_log(&self) -> Result<AuditLog, DemoError> {
        Ok(AuditLog::open(&Location::Folder(self.path("state"))).await?)
    }

    /// The call records of all its gateways, oldest first.
    pub(super) async fn recorded_calls(&self) -> Result<Vec<Value>, DemoError> {
        let filter = Filter { kind: Some("call".into()), ..Filter::default() };
        let mut pages = self.audit_log().await?.list(filter).await?;
        let mut records = Vec::new();
        while let Some(page) = pages.next_page().await? {
            records.extend(page);
        }
        records.iter().map(|record| serde_json::from_str(record).map_err(DemoError::failed)).collect()
    }

    pub(super) fn running(&self) -> &[RunningGateway] {
        &self.running
    }

    /// Passes on what the gateways have written to stderr since they started, and whatever they write next.
    pub(super) fn show_log(&self) {
        self.log_shown.send_replace(true);
    }

    /// Stops the gateways, which stop their upstreams, and removes the folder.
    pub(super) async fn close(mut self) {
        for child in &mut self.children {
            if let Some(id) = child.id().and_then(|id| Pid::from_raw(id.cast_signed())) {
                _ = kill_process(id, Signal::TERM);
            }
        }
        for child in &mut self.children {
            if timeout(STOP_TIMEOUT, child.wait()).await.is_err() {
                _ = child.kill().await;
            }
        }
    }

    /// Holds lines back until [`Self::show_log`].
    fn log(&self) -> mpsc::UnboundedSender<String> {
        let (log, mut lines) = mpsc::unbounded_channel();
        let mut shown = self.log_shown.subscribe();
        tokio::spawn(async move {
            if shown.wait_for(|shown| *shown).await.is_ok() {
                while let Some(line) = lines.recv().await {
                    _ = writeln!(io::stderr(), "{line}");
                }
            }
        });
        log
    }
}
