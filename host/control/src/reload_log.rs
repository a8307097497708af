//! Records reloads in the audit log. A policy must be mendable while the store is down, so a record may have to wait.

use std::collections::VecDeque;

use tokio::sync::Mutex;
use wardpost_model::{Event, Reload};
use wardpost_store::{AuditEntry, Store};

/// A reload a minute through an outage of most of a day.
const MAX_WAITING: usize = 1000;

/// The records that the store has not taken yet, oldest first.
#[derive(Default)]
pub(crate) struct ReloadLog(Mutex<VecDeque<Reload>>);

impl ReloadLog {
    pub(crate) async fn record(&self, store: &Store, reload: Reload) {
        let mut waiting = self.0.lock().await;
        if waiting.len() == MAX_WAITING {
            waiting.pop_front();
            tracing::error!(
                "the record of an earlier reload is lost, since {MAX_WAITING} wait for the store"
            );
        }
        waiting.push_back(reload);
        if let Err(error) = write(store, &mut waiting).await {
            tracing::error!("this reload will be recorded when the store is back: {error}");
        }
    }

    pub(crate) async fn flush(&self, store: &Store) {
        let mut waiting = self.0.lock().await;
        if !waiting.is_empty() && write(store, &mut waiting).await.is_ok() {
            tracing::info!("the audit log has every reload again");
        }
    }
}

async fn write(store: &Store, waiting: &mut VecDeque<Reload>) -> Result<(), wardpost_store::Error> {
    while let Some(reload) = waiting.front().cloned() {
        store.commit(AuditEntry { event: Event::Reload(reload), run: None }).await?;
        waiting.pop_front();
    }
    Ok(())
}
