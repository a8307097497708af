//! Accepts the changed definition of a pinned tool.

use wardpost_store::ToolChange;

use crate::error::OperationError;
use crate::operator::Operator;

impl Operator {
    /// Pins the definition that `change` offers, unless the tool has changed again since `change` was read.
    pub async fn accept_tool_change(&self, change: ToolChange) -> Result<(), OperationError> {
        self.record("tools accept", change.audit_detail()).await?;
        self.store.accept_tool_change(change).await?.then_some(()).ok_or(OperationError::StaleToolChange)
    }
}
