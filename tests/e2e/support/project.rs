//! A temporary folder with a configuration, state of its own, and the commands run in it.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use serde_json::Value;
use tempfile::TempDir;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use super::{Client, Era, Gateway, Process, with_timeout};

pub(crate) const AGENT: &str = "assistant";
pub(crate) const OTHER_AGENT: &str = "neighbour";
/// The key of [`AGENT`], set in `AGENT_KEY` for every command.
pub(crate) const AGENT_KEY: &str = "test-agent-key-5f0c1d7e9a3b48c2a6e4";
/// The key of [`OTHER_AGENT`], set in `OTHER_KEY` for every command.
pub(crate) const OTHER_KEY: &str = "test-other-key-81b7e2c94d0a4f63b5d9";
/// The admin key, set in `WARDPOST_ADMIN_KEY` for every command.
pub(crate) const ADMIN_KEY: &str = "test-admin-key-c3a95e07f12d4b86907a";

pub(crate) struct Project {
    root: TempDir,
    variables: Vec<(&'static str, String)>,
}

/// The exit code and output of a finished command.
#[derive(Debug)]
pub(crate) struct Finished {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Finished {
    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    pub(crate) fn json_lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

impl Project {
    /// An empty project.
    pub(crate) fn new() -> Self {
        let project = Self { root: TempDir::new().unwrap(), variables: Vec::new() };
        fs::create_dir(project.folder()).unwrap();
        project
    }

    /// A project that has been [configured](Self::configure) with `tables`.
    pub(crate) fn with(tables: &str) -> Self {
        let project = Self::new();
        project.configure(tables);
        // A new file would have to rest before every test, unless its times show that it was renamed after it was
        // written. They do once the clock has ticked between the two.
        let (path, aside) = (project.path("wardpost.toml"), project.path("aside"));
        let shows_rename =
            |file: fs::Metadata| (file.ctime(), file.ctime_nsec()) > (file.mtime(), file.mtime_nsec());
        loop {
            fs::rename(&path, &aside).unwrap();
            fs::rename(&aside, &path).unwrap();
            if shows_rename(fs::metadata(&path).unwrap()) {
                break;
            }
        }
        project
    }

    /// Sets a variable for every command.
    pub(crate) fn with_variable(mut self, name: &'static str, value: &str) -> Self {
        self.variables.push((name, value.into()));
        self
    }

    /// Where commands run and `wardpost.toml` is.
    pub(crate) fn folder(&self) -> PathBuf {
        self.root.path().join("project")
    }

    /// The default state folder.
    pub(crate) fn state(&self) -> PathBuf {
        self.root.path().join("data/wardpost")
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder().join(name)
    }

    /// Writes a file in place, making its folders.
    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    /// Writes a file in one step, so that a running gateway cannot see half of it.
    pub(crate) fn replace(&self, name: &str, contents: impl AsRef<[u8]>) {
        let draft = self.root.path().join("draft");
        fs::write(&draft, contents).unwrap();
        fs::rename(draft, self.path(name)).unwrap();
    }

    /// Replaces `wardpost.toml` with the [configuration](Self::configuration) of `tables`.
    pub(crate) fn configure(&self, tables: &str) {
        self.replace("wardpost.toml", Self::configuration(tables));
    }

    /// Completes `tables` with the version, the admin key and, if they name none, no plugins and two agents
    /// that may call everything.
    pub(crate) fn configuration(tables: &str) -> String {
        let mut text = String::from("version = 1\n");
        if !tables.contains("[[plugins]]") {
            text += "plugins = []\n";
        }
        if !tables.contains("[agents.") {
            text += &Self::agents(&["*"]);
        }
        if !tables.contains("[gateway]\n") {
            text += "[gateway]\n";
        }
        (text + tables).replace("[gateway]\n", "[gateway]\nadmin_key_env = \"WARDPOST_ADMIN_KEY\"\n")
    }

    /// Tables for [`AGENT`] with `grants`, and [`OTHER_AGENT`], which may call everything.
    pub(crate) fn agents(grants: &[&str]) -> String {
        format!(
            "[agents.{AGENT}]\nkey_env = \"AGENT_KEY\"\nmay_call = {grants:?}\n\
             [agents.{OTHER_AGENT}]\nkey_env = \"OTHER_KEY\"\nmay_call = [\"*\"]\n"
        )
    }

    /// The binary, ready to run in this project.
    pub(crate) fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_wardpost"));
        for name in ["http_proxy", "https_proxy", "all_proxy", "no_proxy"] {
            command.env_remove(name).env_remove(name.to_uppercase());
        }
        command
            .args(arguments)
            .current_dir(self.folder())
            .env("XDG_DATA_HOME", self.root.path().join("data"))
            .env("XDG_CACHE_HOME", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"))
            .envs([("AGENT_KEY", AGENT_KEY), ("OTHER_KEY", OTHER_KEY), ("WARDPOST_ADMIN_KEY", ADMIN_KEY)])
            .envs(self.variables.clone())
            .env("NO_COLOR", "1")
            .kill_on_drop(true);
        command
    }

    pub(crate) async fn run(&self, arguments: &[&str]) -> Finished {
        self.run_with_input(arguments, "").await
    }

    pub(crate) async fn run_with_input(&self, arguments: &[&str], input: impl AsRef<[u8]>) -> Finished {
        let mut command = self.command(arguments);
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        let input = input.as_ref().to_vec();
        tokio::spawn(async move { stdin.write_all(&input).await });
        let output =
            with_timeout(&format!("{arguments:?} to finish"), child.wait_with_output()).await.unwrap();
        Finished {
            code: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    /// Starts `serve` on a free port and waits until it listens.
    pub(crate) async fn serve(&self) -> Gateway {
        Gateway::start(&mut self.command(&["serve", "--listen", "127.0.0.1:0"])).await
    }

    /// Starts `wrap OPTIONS -- SERVER` and connects a client to it.
    pub(crate) async fn wrap(&self, options: &[&str], server: &[String], era: Era) -> (Process, Client) {
        let mut process = Process::spawn(self.command(&["wrap"]).args(options).arg("--").args(server));
        let client = Client::over_stdio(&mut process, era).await;
        (process, client)
    }

    /// The audit records of one kind, oldest first.
    pub(crate) async fn audit(&self, kind: &str) -> Vec<Value> {
        let records = self.run(&["audit", "list", "--json"]).await.exits(0).json_lines();
        records.into_iter().filter(|record| record["kind"] == kind).collect()
    }
}
