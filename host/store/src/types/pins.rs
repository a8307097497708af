//! Tool definitions, and how they compare with their pins.

use jiff::Timestamp;
use serde_json::{Value, json};
use wardpost_model::sha256_hex;

/// A tool as its upstream offers it now.
#[derive(Clone, Debug)]
pub struct Offered {
    /// The upstream's own name for it.
    pub tool: String,
    /// In canonical JSON.
    pub definition: String,
}

/// How an offered tool stands to its pin.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Pin {
    /// It had none, and has one now.
    New,
    /// It is as it was pinned.
    Kept,
    /// It is not, and this is the pinned definition.
    Changed(String),
    /// It is too large to pin, or its upstream may have no more pins.
    NoRoom,
}

/// A definition that waits to be accepted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ToolChange {
    /// The upstream.
    pub upstream: String,
    /// Its own name for the tool.
    pub tool: String,
    /// The definition in force, in canonical JSON.
    pub pinned: String,
    /// The one that was last offered instead.
    pub changed: String,
    /// When that was first seen.
    pub since: Timestamp,
}

impl ToolChange {
    /// `<upstream>__<tool>`.
    pub fn full_name(&self) -> String {
        wardpost_model::ToolName::new(&self.upstream, &self.tool).to_string()
    }

    /// What the audit log says of its acceptance.
    pub fn for_the_log(&self) -> Value {
        json!({"tool": self.full_name(), "pinned_sha256": sha256_hex(&self.pinned), "changed_sha256": sha256_hex(&self.changed)})
    }
}
