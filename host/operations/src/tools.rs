//! Accepts the changed definition of a pinned tool.

use serde_json::json;
use wardpost_model::sha256_hex;
use wardpost_store::ToolChange;

use crate::error::OperationError;
use crate::operator::Operator;

/// A hash of exactly this change, so that accepting it cannot accept a later one.
pub fn tool_change_id(change: &ToolChange) -> String {
    sha256_hex(json!([change.upstream, change.tool, change.pinned, change.changed]).to_string())
}

impl Operator {
    /// Pins the definition that `change` offers, unless the tool has changed again since `change` was read.
    pub async fn accept_tool_change(&self, change: ToolChange) -> Result<(), OperationError> {
        self.record("tools accept", change.audit_detail()).await?;
        self.store.accept_tool_change(change).await?.then_some(()).ok_or(OperationError::StaleToolChange)
    }
}
