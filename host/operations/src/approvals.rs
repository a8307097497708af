//! Approves and denies held calls.

use wardpost_store::{Approval, ApprovalDecision, ApprovalError, Store};

use crate::error::OperationError;
use crate::operator::Operator;

/// Finds the request for approval whose id starts with `prefix`.
pub async fn find_approval(store: &Store, prefix: &str) -> Result<Approval, OperationError> {
    store.find_approval(prefix).await.map_err(|error| classify(error, store))
}

impl Operator {
    /// Approves or denies the request whose id starts with `prefix`. The store writes the decision and its audit record in
    /// one transaction.
    pub async fn decide_approval(
        &self,
        prefix: &str,
        approves: bool,
        note: Option<String>,
    ) -> Result<Approval, OperationError> {
        let Approval { id, call, .. } = find_approval(&self.store, prefix).await?;
        if approves {
            self.refuse_own(&call.agent, &call.delegated_by)?;
        }
        let decision = ApprovalDecision { approves, by: self.name.clone(), note };
        self.store.decide_approval(&id, decision).await.map_err(|error| classify(error, &self.store))
    }
}

fn classify(error: ApprovalError, store: &Store) -> OperationError {
    match error {
        ApprovalError::Unknown(id) => {
            OperationError::UnknownApproval { id, store: store.location().to_string() }
        }
        ApprovalError::Ambiguous(_) | ApprovalError::LongNote => OperationError::invalid(error),
        ApprovalError::NotPending { .. } => OperationError::Conflict(error.to_string()),
        ApprovalError::Store(error) => error.into(),
    }
}
