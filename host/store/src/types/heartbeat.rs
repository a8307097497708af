//! The status that each running gateway publishes.

use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Map, Value};

/// What a gateway last said of itself.
#[derive(Clone, Debug, Serialize)]
pub struct Heartbeat {
    /// The `gateway` of its records.
    pub gateway: String,
    /// When it said so.
    pub seen: Timestamp,
    /// What it said.
    #[serde(flatten)]
    pub facts: Map<String, Value>,
}
