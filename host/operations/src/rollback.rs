//! Returns every gateway on a configuration to its previous generation.

use std::path::PathBuf;

use wardpost_control::{RollbackError, RollbackPlan};
use wardpost_generation::LoadError;

use crate::actor::Actor;
use crate::error::OperationError;

/// Rolls back as the operator `by`, through the store that the `configuration` file names. Unlike other operations this
/// opens the store itself, because it first waits for a save of that file to finish.
pub async fn roll_back(configuration: PathBuf, by: &Actor) -> Result<RollbackPlan, OperationError> {
    Ok(wardpost_control::roll_back(configuration, &by.to_string()).await?)
}

impl From<RollbackError> for OperationError {
    fn from(error: RollbackError) -> Self {
        match error {
            RollbackError::Load(LoadError::Store(error)) => Self::Store(error),
            RollbackError::Load(error) => Self::Load(error),
            RollbackError::NoEarlier | RollbackError::Overtaken | RollbackError::Unloadable(_) => {
                Self::Conflict(error.to_string())
            }
        }
    }
}
