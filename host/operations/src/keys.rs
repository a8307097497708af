//! Makes secrets, and rotates the key that signs chain tokens.

use serde_json::json;

use crate::error::OperationError;
use crate::operator::Operator;

/// Returns 256 random bits in hex, for an agent's key or a session.
pub fn new_secret() -> Result<String, OperationError> {
    let mut secret = [0; 32];
    getrandom::fill(&mut secret).map_err(OperationError::Random)?;
    Ok(hex::encode(secret))
}

impl Operator {
    /// Signs chain tokens with a new key from now on, and returns its id. `revoke` also withdraws the earlier keys, and
    /// `new_master_key` allows this process's master key to differ from the store's.
    pub async fn rotate_signing_key(
        &self,
        revoke: bool,
        new_master_key: bool,
    ) -> Result<String, OperationError> {
        if !new_master_key {
            self.store.check_master_key(None).await?;
        }
        self.record("keys rotate", json!({"revoke": revoke, "new_master_key": new_master_key})).await?;
        if new_master_key {
            self.store.remove_foreign_secrets().await?;
        }
        Ok(wardpost_engine::rotate_signing_key(&self.store, revoke).await?)
    }
}
