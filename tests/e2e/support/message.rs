//! JSON-RPC messages as tests build and inspect them.

use std::fmt;
use std::ops::Deref;

use serde_json::{Value, json};

/// A version of the MCP protocol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Era {
    /// Starts with `initialize`.
    Older,
    /// Carries its version in every request.
    Newer,
}

impl Era {
    pub(crate) fn version(self) -> &'static str {
        match self {
            Self::Older => "2025-11-25",
            Self::Newer => "2026-07-28",
        }
    }
}

/// A message as it arrived. Indexing it reads its JSON, which is null if it is not JSON.
#[derive(Clone)]
pub(crate) struct Message {
    pub(crate) raw: String,
    /// The status of the HTTP response that carried it.
    pub(crate) status: Option<u16>,
    json: Value,
}

impl Message {
    pub(crate) fn new(bytes: &[u8], status: Option<u16>) -> Self {
        let json = serde_json::from_slice(bytes).unwrap_or_default();
        Self { raw: String::from_utf8_lossy(bytes).into_owned(), status, json }
    }

    pub(crate) fn method(&self) -> &str {
        self["method"].as_str().unwrap_or_default()
    }

    /// The text of a tool call that must have succeeded.
    #[track_caller]
    pub(crate) fn text(&self) -> &str {
        assert_ne!(self["result"]["isError"], true, "the call failed: {self:?}");
        self.first_text()
    }

    /// The error text of a tool call that must have failed.
    #[track_caller]
    pub(crate) fn failure(&self) -> &str {
        assert_eq!(self["result"]["isError"], true, "not a failed call: {self:?}");
        self.first_text()
    }

    /// The decision on a tool call that must have been refused.
    #[track_caller]
    pub(crate) fn refusal(&self) -> &Value {
        assert!(!self.failure().is_empty());
        self["result"]["_meta"].get("wardpost/decision").unwrap_or_else(|| panic!("no decision in {self:?}"))
    }

    /// Asserts a JSON-RPC error, and its status if it came over HTTP.
    #[track_caller]
    pub(crate) fn assert_error(&self, code: i64, status: u16) {
        assert_eq!(self["error"]["code"], code, "{self:?}");
        assert!(self.status.is_none_or(|actual| actual == status), "expected {status}: {self:?}");
    }

    #[track_caller]
    fn first_text(&self) -> &str {
        let Some(text) = self["result"]["content"][0]["text"].as_str() else { panic!("no text in {self:?}") };
        text
    }
}

impl Deref for Message {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.json
    }
}

impl fmt::Debug for Message {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(status) = self.status {
            write!(formatter, "HTTP {status} ")?;
        }
        write!(formatter, "{:.1500}", self.raw)
    }
}

pub(crate) fn notification(method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "method": method, "params": params})
}

pub(crate) fn text_result(text: &str) -> Value {
    json!({"content": [{"type": "text", "text": text}]})
}

/// A minimal definition of a tool.
pub(crate) fn tool(name: &str) -> Value {
    json!({"name": name, "description": "A tool for tests.", "inputSchema": {"type": "object"}})
}
