//! Tells open calls when their request is no longer pending, whichever process decided it.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use wardpost_store::{Approval, Store};

/// To a person this is at once, and each look costs one read by primary key.
const LOOK_INTERVAL: Duration = Duration::from_millis(20);

/// The requests that this process's calls wait for. Each is watched once however many do, and no longer than they do.
#[derive(Default)]
pub(crate) struct ApprovalWaiters {
    /// Dropping a sender wakes its calls.
    requests: Mutex<HashMap<String, watch::Sender<()>>>,
    ended: CancellationToken,
}

impl ApprovalWaiters {
    async fn watch(self: Arc<Self>, store: Store, id: String) {
        let mut changes = store.changes();
        loop {
            let is_pending = store.is_pending(&id).await.unwrap_or(false);
            {
                let mut requests = self.requests.lock();
                if !is_pending || requests.get(&id).is_none_or(watch::Sender::is_closed) {
                    requests.remove(&id);
                    return;
                }
            }
            changes.wait(LOOK_INTERVAL).await;
        }
    }

    /// The request `id`, once it is no longer pending. None if waiting is stopped first, or the store fails.
    pub(crate) async fn wait(self: &Arc<Self>, store: &Store, id: &str) -> Option<Approval> {
        let start_watching = || {
            tokio::spawn(Arc::clone(self).watch(store.clone(), id.to_owned()));
            watch::Sender::new(())
        };
        let mut watched =
            self.requests.lock().entry(id.to_owned()).or_insert_with(start_watching).subscribe();
        tokio::select! {
            biased;
            () = self.ended.cancelled() => None,
            _ = watched.changed() => {
                let answer = store.approval(id).await;
                answer.inspect_err(|error| tracing::error!("a held call cannot wait: {error}")).ok()?
            }
        }
    }

    /// Ends every wait, now and from now on.
    pub(crate) fn stop(&self) {
        self.ended.cancel();
    }
}
