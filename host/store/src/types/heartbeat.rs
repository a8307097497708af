//! The status that each running gateway publishes.

use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Map, Value};

/// The latest status that a gateway has published.
#[derive(Clone, Debug, Serialize)]
pub struct Heartbeat {
    /// The `gateway` of its records.
    pub gateway: String,
    /// When it was published.
    pub seen: Timestamp,
    /// The status, whose members the gateway chooses.
    #[serde(flatten)]
    pub facts: Map<String, Value>,
}
