//! The demos' agent: an MCP client that calls tools over Streamable HTTP.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use axum::http::{HeaderMap, Method};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::timeout;
use wardpost_chat::Tool;
use wardpost_http_client::Endpoint;
use wardpost_model::Decision;

use crate::error::DemoError;

/// This version has no handshake: each request stands alone.
const PROTOCOL: &str = "2026-07-28";
/// Longer than a gateway waits for a worker, so that its explanation arrives. This only ends a demo that hangs.
const CALL_TIMEOUT: Duration = Duration::from_secs(330);
/// Twice the largest message that a gateway passes on by default.
const REPLY_BYTES: usize = 64 << 20;

/// How a tool call ended, as the agent saw it.
#[derive(Debug)]
pub(super) enum CallOutcome {
    /// The tool ran, and this is the text that the agent got.
    Text(String),
    /// The gateway refused.
    Refused(Box<Decision>),
    /// Anything else.
    Failed(String),
}

impl std::fmt::Display for CallOutcome {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Text(text) | Self::Failed(text) => formatter.write_str(text),
            Self::Refused(decision) => formatter.write_str(decision.message.as_deref().unwrap_or_default()),
        }
    }
}

#[derive(Clone)]
pub(super) struct Client {
    http: Arc<Endpoint>,
    calls: Arc<AtomicUsize>,
    header: Option<(&'static str, String)>,
}

impl Client {
    pub(super) fn new(url: &str, key: &str) -> Result<Self, DemoError> {
        let headers = [("authorization".to_owned(), format!("Bearer {key}"))].into();
        let http = Endpoint::new(url, &headers, None)
            .map_err(|error| DemoError::failed(format!("the gateway cannot be called: {error}")))?;
        Ok(Self { http: http.without_proxy().into(), calls: Arc::default(), header: None })
    }

    /// The same agent, sending this header too.
    pub(super) fn with_header(&self, (name, value): (&'static str, &str)) -> Self {
        Self { header: Some((name, value.into())), ..self.clone() }
    }

    /// How many requests it has made.
    pub(super) fn calls(&self) -> usize {
        self.calls.load(Ordering::Relaxed)
    }

    pub(super) async fn call(&self, tool: &str, arguments: Value) -> CallOutcome {
        match self.post("tools/call", json!({"name": tool, "arguments": arguments})).await {
            Ok(body) => read(&body).unwrap_or(CallOutcome::Failed(body)),
            Err(error) => CallOutcome::Failed(error),
        }
    }

    /// The tools that the gateway offers this agent.
    pub(super) async fn tools(&self) -> Result<Vec<Tool>, String> {
        let body = self.post("tools/list", json!({})).await?;
        let tools = result(&body).and_then(|result| Vec::deserialize(&result["tools"]).ok());
        tools.ok_or_else(|| format!("the gateway did not list its tools: {body}"))
    }

    async fn post(&self, method: &str, mut params: Value) -> Result<String, String> {
        params["_meta"] = json!({
            "io.modelcontextprotocol/protocolVersion": PROTOCOL,
            "io.modelcontextprotocol/clientInfo": {"name": "wardpost-demo", "version": env!("CARGO_PKG_VERSION")},
            "io.modelcontextprotocol/clientCapabilities": {},
        });
        let request = json!({
            "jsonrpc": "2.0",
            "id": self.calls.fetch_add(1, Ordering::Relaxed),
            "method": method,
            "params": params,
        });
        let standard = [("mcp-protocol-version", PROTOCOL), ("mcp-method", method)];
        let name = params["name"].as_str().map(|tool| ("mcp-name", tool));
        let extra = self.header.as_ref().map(|(name, value)| (*name, value.as_str()));
        let mut headers = HeaderMap::new();
        for (name, value) in standard.into_iter().chain(name).chain(extra) {
            headers.insert(name, value.parse().map_err(|_| format!("{value:?} cannot be sent as {name}"))?);
        }
        let exchange = async {
            let response = self.http.send(Method::POST, headers, request.to_string().into()).await?;
            response.into_body().read(REPLY_BYTES).await
        };
        match timeout(CALL_TIMEOUT, exchange).await {
            Ok(Ok(Some(body))) => Ok(String::from_utf8_lossy(&body).into_owned()),
            Ok(Ok(None)) => Err(format!("the gateway's reply is larger than {} MiB", REPLY_BYTES >> 20)),
            Ok(Err(error)) => Err(format!("the gateway {error}")),
            Err(_) => Err(format!("the gateway did not answer in {} seconds", CALL_TIMEOUT.as_secs())),
        }
    }
}

/// Reads a JSON body, or the last event of a stream.
fn result(body: &str) -> Option<Value> {
    let message = body.lines().rev().find_map(|line| line.strip_prefix("data:")).unwrap_or(body);
    serde_json::from_str::<Value>(message).ok()?.get_mut("result").map(Value::take)
}

fn read(body: &str) -> Option<CallOutcome> {
    let result = result(body)?;
    let text = result["content"][0]["text"].as_str()?.to_owned();
    if result["isError"] != true {
        return Some(CallOutcome::Text(text));
    }
    let decision = Decision::deserialize(&result["_meta"]["wardpost/decision"]);
    Some(decision.map_or(CallOutcome::Failed(text), |decision| CallOutcome::Refused(Box::new(decision))))
}
