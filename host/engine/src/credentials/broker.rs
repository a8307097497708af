//! The credential broker: keeps this process's view of the credentials current.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::sync::watch;
use wardpost_model::credentials::Vault;
use wardpost_store::{Error, Store};

/// How soon an idle child, and the search for echoes, learn of a change. A call that needs a credential asks itself.
const POLL: Duration = Duration::from_millis(500);

/// Follows the credentials in the store, and records when each was last used.
pub struct Broker {
    store: Store,
    vault: watch::Sender<Arc<Vault>>,
    /// The store's revision that `vault` shows. Locked while a newer one is read.
    revision: tokio::sync::Mutex<Option<i64>>,
    /// Needed by calls since the store was last told.
    used: Mutex<BTreeSet<String>>,
}

impl Broker {
    /// Publishes the store's credentials through `vault`.
    pub async fn start(store: Store, vault: watch::Sender<Arc<Vault>>) -> Result<Self, Error> {
        let broker = Self { store, vault, revision: Default::default(), used: Mutex::default() };
        broker.current().await?;
        Ok(broker)
    }

    /// The credentials as they were at most one poll ago.
    pub fn vault(&self) -> Arc<Vault> {
        self.vault.borrow().clone()
    }

    /// The credentials as the store has them now.
    pub async fn current(&self) -> Result<Arc<Vault>, Error> {
        let stored = self.store.credential_revision().await?;
        let mut shown = self.revision.lock().await;
        if shown.is_none_or(|shown| shown < stored) {
            let ((revision, credentials), old) = (self.store.open_credentials().await?, self.vault());
            let next = tokio::task::spawn_blocking(move || old.succeeded_by(credentials)).await;
            let next = next.unwrap_or_else(|error| Err(error.to_string())).map_err(Error::Unavailable)?;
            self.vault.send_replace(Arc::new(next));
            *shown = Some(revision);
        }
        Ok(self.vault())
    }

    /// Follows the store for ever.
    pub async fn follow(&self) {
        let (mut looked, mut changes) = (Timestamp::now(), self.store.changes());
        loop {
            changes.wait(POLL).await;
            // While the store is down no call is allowed, so the last view can do no harm.
            let _ = self.current().await;
            if self.vault().has_expired_since(std::mem::replace(&mut looked, Timestamp::now())) {
                self.vault.send_modify(|_| {});
            }
            self.report_use().await;
        }
    }

    pub(crate) fn note_use(&self, ids: Vec<String>) {
        self.used.lock().extend(ids);
    }

    /// Tells the store which credentials calls have needed since the last time.
    pub async fn report_use(&self) {
        let used = std::mem::take(&mut *self.used.lock());
        if !used.is_empty()
            && let Err(error) = self.store.touch_credentials(used.into_iter().collect()).await
        {
            tracing::warn!("the last use of credentials is not recorded: {error}");
        }
    }
}
