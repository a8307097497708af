//! The names and numbers that the specification fixes.

use serde_json::{Value, json};

/// The protocol version without a handshake that Wardpost speaks.
pub const MODERN_VERSION: &str = "2026-07-28";
/// The last protocol version with a handshake.
pub const LEGACY_VERSION: &str = "2025-11-25";
/// Every protocol version with a handshake.
pub const LEGACY_VERSIONS: [&str; 4] = [LEGACY_VERSION, "2025-06-18", "2025-03-26", "2024-11-05"];

/// The notification that opens a `subscriptions/listen` stream.
pub const ACKNOWLEDGED: &str = "notifications/subscriptions/acknowledged";
/// The notification that a subscribed resource has changed.
pub const RESOURCE_UPDATED: &str = "notifications/resources/updated";
/// The extension that has tasks from 2026-07-28.
pub const TASKS_EXTENSION: &str = "io.modelcontextprotocol/tasks";

/// The start of the name of each header that mirrors an argument.
pub(crate) const PARAMETER_PREFIX: &str = "mcp-param-";

/// Whether the ends start with `initialize`, or each request describes itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Era {
    /// Up to 2025-11-25.
    Legacy,
    /// From 2026-07-28.
    Modern,
}

/// Keys in `_meta`.
#[expect(missing_docs, reason = "these are the specification's own names")]
pub mod meta {
    pub const PREFIX: &str = "io.modelcontextprotocol/";
    pub const VERSION: &str = "io.modelcontextprotocol/protocolVersion";
    pub const CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";
    pub(crate) const CLIENT: &str = "io.modelcontextprotocol/clientInfo";
    pub const SERVER: &str = "io.modelcontextprotocol/serverInfo";
    pub const SUBSCRIPTION: &str = "io.modelcontextprotocol/subscriptionId";
    pub const RELATED_TASK: &str = "io.modelcontextprotocol/related-task";
}

/// JSON-RPC error codes.
#[expect(missing_docs, reason = "these are the specification's own names")]
pub mod code {
    pub const PARSE_ERROR: i32 = -32700;
    pub const INVALID_REQUEST: i32 = -32600;
    pub const METHOD_NOT_FOUND: i32 = -32601;
    pub const INVALID_PARAMS: i32 = -32602;
    pub const INTERNAL_ERROR: i32 = -32603;
    /// Up to 2025-11-25. Later versions use `INVALID_PARAMS`.
    pub const RESOURCE_NOT_FOUND: i32 = -32002;
    pub const HEADER_MISMATCH: i32 = -32020;
    pub const MISSING_CAPABILITY: i32 = -32021;
    pub const UNSUPPORTED_VERSION: i32 = -32022;
}

/// How Wardpost names itself, as a client or as a server.
pub fn implementation() -> Value {
    json!({"name": "wardpost", "version": env!("CARGO_PKG_VERSION")})
}

/// The `_meta` of a modern request from a client that can answer no questions.
pub fn own_meta() -> Value {
    json!({meta::VERSION: MODERN_VERSION, meta::CAPABILITIES: {}, meta::CLIENT: implementation()})
}
