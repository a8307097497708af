//! Tells clients to list their tools again once the store, whose failure spoilt a listing, is back.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::sleep;
use wardpost_store::Store;

/// As often as a load balancer asks `/readyz`, which makes the same probe.
const STORE_POLL: Duration = Duration::from_secs(1);

/// Whether a frontend has had to withhold something for want of the store.
#[derive(Default)]
pub(crate) struct Outage {
    is_watched: AtomicBool,
    recovered: watch::Sender<()>,
}

impl Outage {
    /// Changes at the end of each outage from now on.
    pub(crate) fn recoveries(&self) -> watch::Receiver<()> {
        self.recovered.subscribe()
    }

    /// Notes that `store` has failed, and watches for it to come back.
    pub(crate) fn begin(self: &Arc<Self>, store: &Store) {
        if !self.is_watched.swap(true, Ordering::Relaxed) {
            tokio::spawn(await_store(Arc::downgrade(self), store.clone()));
        }
    }
}

async fn await_store(outage: Weak<Outage>, store: Store) {
    loop {
        sleep(STORE_POLL).await;
        let Some(outage) = outage.upgrade() else { return };
        if store.check().await.is_ok() {
            outage.is_watched.store(false, Ordering::Relaxed);
            return outage.recovered.send_replace(());
        }
    }
}
