//! Tool definitions, and how they compare with their pins.

use jiff::Timestamp;
use serde_json::{Value, json};
use wardpost_model::sha256_hex;

/// A tool as its upstream offers it now.
#[derive(Clone, Debug)]
pub struct OfferedTool {
    /// The upstream's own name for it.
    pub tool: String,
    /// Its definition, in canonical JSON.
    pub definition: String,
}

/// The result of comparing an offered tool with its pinned definition.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PinStatus {
    /// It had no pin, and has been pinned now.
    New,
    /// It matches its pin.
    Kept,
    /// It differs from its pin, which is this definition.
    Changed(String),
    /// It is too large to pin, or its upstream may have no more pins.
    NoRoom,
}

/// A changed tool definition that waits for a person to accept it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ToolChange {
    /// The upstream.
    pub upstream: String,
    /// Its own name for the tool.
    pub tool: String,
    /// The definition in force, in canonical JSON.
    pub pinned: String,
    /// The definition that was last offered instead.
    pub changed: String,
    /// When that was first seen.
    pub since: Timestamp,
}

impl ToolChange {
    /// `<upstream>__<tool>`.
    pub fn full_name(&self) -> String {
        wardpost_model::ToolName::new(&self.upstream, &self.tool).to_string()
    }

    /// The `detail` of the audit record of its acceptance.
    pub fn audit_detail(&self) -> Value {
        json!({"tool": self.full_name(), "pinned_sha256": sha256_hex(&self.pinned), "changed_sha256": sha256_hex(&self.changed)})
    }
}
