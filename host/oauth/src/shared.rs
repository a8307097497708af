//! What the accounts of one process share.

use std::sync::OnceLock;

use tokio::sync::{OnceCell, RwLock, broadcast};
use wardpost_store::{AuditLog, Error, Location, Store};

/// A listener that falls this far behind assumes that it has missed a change of its own.
const QUEUED_CHANGES: usize = 256;

/// Word that an account has been connected or disconnected.
#[derive(Clone, Debug)]
pub struct LoginChange {
    /// The upstream's name in policy.
    pub upstream: String,
    /// The id of the only caller that it concerns, unless it concerns all.
    pub caller: Option<String>,
}

impl LoginChange {
    /// Whether the caller with this id uses the account.
    pub fn concerns(&self, caller: &str) -> bool {
        self.caller.as_ref().is_none_or(|only| only == caller)
    }
}

pub(crate) struct Shared {
    pub(crate) store: OnceCell<Store>,
    /// Where a command that has opened no store finds it.
    pub(crate) location: OnceLock<Location>,
    pub(crate) changes: broadcast::Sender<LoginChange>,
    /// Held for reading by each refresh, so that the process can wait for them before it ends.
    pub(crate) refreshing: RwLock<()>,
}

impl Default for Shared {
    fn default() -> Self {
        let (store, location, refreshing) = Default::default();
        Self { store, location, changes: broadcast::Sender::new(QUEUED_CHANGES), refreshing }
    }
}

impl Shared {
    /// The store. It is [missing](Error::Missing) if there is none yet, unless it `may_be_made`.
    pub(crate) async fn store(&self, may_be_made: bool) -> Result<&Store, Error> {
        if let Some(store) = self.store.get() {
            return Ok(store);
        }
        let open = || async {
            let location = self.location.get().ok_or_else(|| Error::Missing("any known place".into()))?;
            if !may_be_made {
                AuditLog::open(location).await?;
            }
            Store::open(location, true).await
        };
        Box::pin(self.store.get_or_try_init(open)).await
    }
}
