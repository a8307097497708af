//! The demos' agent: an MCP client that calls tools over Streamable HTTP.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use wardpost_model::Decision;

use super::stage::Running;
use crate::Failure;

/// This version has no handshake: each request stands alone.
const PROTOCOL: &str = "2026-07-28";
/// A call takes milliseconds. This only ends a demo that hangs.
const CALL_TIME: Duration = Duration::from_secs(60);

#[derive(Debug)]
pub(super) enum Answer {
    /// The tool ran, and this is the text that the agent got.
    Text(String),
    /// The gateway refused.
    Refused(Box<Decision>),
    /// Anything else.
    Failed(String),
}

impl std::fmt::Display for Answer {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Text(text) | Self::Failed(text) => formatter.write_str(text),
            Self::Refused(decision) => formatter.write_str(decision.message.as_deref().unwrap_or_default()),
        }
    }
}

pub(super) struct Client {
    http: reqwest::Client,
    gateway: Running,
    calls: AtomicUsize,
}

impl Client {
    pub(super) fn new(gateway: &Running) -> Result<Self, Failure> {
        let http = reqwest::Client::builder().no_proxy().timeout(CALL_TIME).build().map_err(Failure::job)?;
        Ok(Self { http, gateway: gateway.clone(), calls: AtomicUsize::new(0) })
    }

    /// How many calls it has made.
    pub(super) fn calls(&self) -> usize {
        self.calls.load(Ordering::Relaxed)
    }

    pub(super) async fn call(&self, tool: &str, arguments: Value) -> Answer {
        match self.post(tool, arguments).await {
            Ok(body) => read(&body).unwrap_or(Answer::Failed(body)),
            Err(error) => Answer::Failed(error.to_string()),
        }
    }

    async fn post(&self, tool: &str, arguments: Value) -> reqwest::Result<String> {
        let meta = json!({
            "io.modelcontextprotocol/protocolVersion": PROTOCOL,
            "io.modelcontextprotocol/clientInfo": {"name": "wardpost-demo", "version": env!("CARGO_PKG_VERSION")},
            "io.modelcontextprotocol/clientCapabilities": {},
        });
        let request = json!({
            "jsonrpc": "2.0",
            "id": self.calls.fetch_add(1, Ordering::Relaxed),
            "method": "tools/call",
            "params": {"name": tool, "arguments": arguments, "_meta": meta},
        });
        let request = self
            .http
            .post(&self.gateway.url)
            .bearer_auth(&self.gateway.agent_key)
            .header("accept", "application/json, text/event-stream")
            .header("mcp-protocol-version", PROTOCOL)
            .header("mcp-method", "tools/call")
            .header("mcp-name", tool)
            .json(&request);
        request.send().await?.text().await
    }
}

/// Reads a JSON body, or the last event of a stream.
fn read(body: &str) -> Option<Answer> {
    let message = body.lines().rev().find_map(|line| line.strip_prefix("data:")).unwrap_or(body);
    let message: Value = serde_json::from_str(message).ok()?;
    let result = &message["result"];
    if result["isError"] == true {
        Decision::deserialize(&result["_meta"]["wardpost/decision"]).ok().map(Box::new).map(Answer::Refused)
    } else {
        result["content"][0]["text"].as_str().map(String::from).map(Answer::Text)
    }
}
