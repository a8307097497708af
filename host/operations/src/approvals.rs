//! Approves and denies held calls.

use wardpost_store::{Approval, Ruling, RulingError, Store};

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
        let ruling = Ruling { approves, by: self.name.clone(), note };
        self.store.decide_approval(prefix, ruling).await.map_err(|error| classify(error, &self.store))
    }
}

fn classify(error: RulingError, store: &Store) -> OperationError {
    match error {
        RulingError::Unknown(id) => {
            OperationError::UnknownApproval { id, store: store.location().to_string() }
        }
        RulingError::Ambiguous(_) | RulingError::LongNote => OperationError::invalid(error),
        RulingError::NotPending { .. } => OperationError::Conflict(error.to_string()),
        RulingError::Store(error) => error.into(),
    }
}
