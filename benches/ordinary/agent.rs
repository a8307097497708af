//! An agent that uses Wardpost with no configuration, through `wrap` or `hook`.

use std::collections::BTreeSet;
use std::env;
use std::fs;
use std::path::Path;
use std::process::Stdio;

use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use crate::project::Project;
use crate::wire::client::StdioClient;

/// Each has a new store, so that no label or record carries over. They share the project's compile cache.
pub(super) struct Agent<'a> {
    project: &'a Project,
    state: TempDir,
}

impl<'a> Agent<'a> {
    pub(super) fn new(project: &'a Project) -> Self {
        Self { project, state: TempDir::new().unwrap() }
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.project.command(arguments);
        command.env("XDG_DATA_HOME", self.state.path());
        command
    }

    pub(super) async fn wrap(&self, server: &[String]) -> StdioClient {
        StdioClient::start(self.command(&["wrap", "--"]).args(server)).await
    }

    /// Connects to the official filesystem server, for `folder`.
    pub(super) async fn files(&self, folder: &Path) -> FileClient {
        let peers = env::var("WARDPOST_PEERS").expect("run this through scripts/bench");
        let server = format!("{peers}/node_modules/.bin/mcp-server-filesystem");
        let mut client =
            self.wrap(&[format!("{peers}/bin/node"), server, folder.display().to_string()]).await;
        client.request("tools/list", json!({})).await;
        FileClient(client)
    }

    /// The hook's answer before a shell command, or after it if there is `output`.
    pub(super) async fn hook(&self, command: &str, output: Option<&str>) -> Value {
        let mut event = json!({
            "session_id": "bench", "cwd": "/workspace/app", "hook_event_name": "PreToolUse",
            "tool_name": "Bash", "tool_use_id": "use-1", "tool_input": {"command": command},
        });
        if let Some(output) = output {
            event["hook_event_name"] = json!("PostToolUse");
            event["tool_response"] = json!({"stdout": output, "stderr": "", "interrupted": false});
        }
        let mut hook = self.command(&["hook"]);
        let mut hook =
            hook.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        hook.stdin.take().unwrap().write_all(event.to_string().as_bytes()).await.unwrap();
        let answer = hook.wait_with_output().await.unwrap();
        assert!(answer.status.success(), "{command}: {}", String::from_utf8_lossy(&answer.stderr));
        serde_json::from_slice(&answer.stdout).unwrap()
    }

    /// The records of its audit log.
    pub(super) async fn log(&self) -> Vec<Value> {
        let output = self.command(&["audit", "list", "--json"]).output().await.unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        serde_json::Deserializer::from_slice(&output.stdout).into_iter().map(Result::unwrap).collect()
    }
}

/// What objected in a decision or an audit record, even if only by an alert, each as `PLUGIN RULE` or a reason.
pub(super) fn objections(decision: &Value) -> BTreeSet<String> {
    let name = |source: &Value| match (source["plugin"].as_str(), source["rule"].as_str()) {
        (Some(plugin), Some(rule)) => Some(format!("{plugin} {rule}")),
        _ => source["reason"].as_str().map(str::to_owned),
    };
    let lists = ["alerts", "findings"].into_iter().filter_map(|list| decision[list].as_array());
    lists.flatten().chain([decision]).filter_map(name).collect()
}

/// A session with the filesystem server behind `wrap`.
pub(super) struct FileClient(StdioClient);

impl FileClient {
    /// An error that is not Wardpost's decision stops the benchmark, so that it cannot pass for a hidden secret.
    async fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let result = self.0.request("tools/call", json!({"name": tool, "arguments": arguments})).await;
        assert!(result["isError"] != true || result["_meta"]["wardpost/decision"].is_object(), "{result}");
        result
    }

    pub(super) async fn read(&mut self, path: &Path) -> Value {
        self.call("read_text_file", json!({"path": path})).await
    }

    pub(super) async fn reads_whole(&mut self, path: &Path, text: &str) -> bool {
        let result = self.read(path).await;
        result["content"] == json!([{"type": "text", "text": text}])
            && result["structuredContent"]["content"] == text
    }

    /// Writes a new file. If it then lacks the true text, puts that there directly and returns what objected.
    pub(super) async fn write(&mut self, path: &Path, text: &str) -> Result<(), BTreeSet<String>> {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let result = self.call("write_file", json!({"path": path, "content": text})).await;
        if fs::read(path).is_ok_and(|written| written == text.as_bytes()) {
            return Ok(());
        }
        fs::write(path, text).unwrap();
        Err(objections(&result["_meta"]["wardpost/decision"]))
    }

    pub(super) async fn close(self) {
        self.0.close().await;
    }
}
