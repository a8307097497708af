//! Keeps a reservation that is about to be refunded, such as a held call's, from getting another call denied.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tokio::sync::{OwnedRwLockReadGuard, RwLock};
use tokio::time::{Instant, timeout_at};
use wardpost_runtime::Charge;
use wardpost_store::{Counter, Reservation, Store};

/// This process's reservations whose calls have not been decided yet, by counter.
#[derive(Default)]
pub(crate) struct PendingReservations(Mutex<HashMap<Counter, Weak<CounterLock>>>);

#[derive(Default)]
struct CounterLock {
    /// Each unsettled reservation holds this shared, so whoever gets it exclusively sees a settled count.
    lock: Arc<RwLock<()>>,
    refunds: AtomicU64,
}

/// A reservation that other calls may be waiting on. Dropping it settles it.
pub(crate) struct PendingReservation {
    pub(crate) counter: Counter,
    pub(crate) reservation: Reservation,
    shared: Arc<CounterLock>,
    _guard: Option<OwnedRwLockReadGuard<()>>,
}

impl PendingReservation {
    /// Settles it after the store has taken it back.
    pub(crate) fn refunded(self) {
        self.shared.refunds.fetch_add(1, Ordering::SeqCst);
    }
}

impl PendingReservations {
    fn lock_of(&self, counter: &Counter) -> Arc<CounterLock> {
        let mut all = self.0.lock();
        all.get(counter).and_then(Weak::upgrade).unwrap_or_else(|| {
            all.retain(|_, shared| shared.strong_count() > 0);
            let shared = Arc::default();
            all.insert(counter.clone(), Arc::downgrade(&shared));
            shared
        })
    }

    /// Takes `amount` from `counter`. If too little is left, this waits until `deadline` for the calls that drew on it to be
    /// decided, and tries again if one of them was refunded.
    pub(crate) async fn reserve(
        &self,
        store: &Store,
        counter: Counter,
        Charge { amount, limit, window }: Charge,
        deadline: Instant,
    ) -> Result<Option<PendingReservation>, wardpost_store::Error> {
        let shared = self.lock_of(&counter);
        let mut guard = timeout_at(deadline, Arc::clone(&shared.lock).read_owned()).await.ok();
        let refunds = shared.refunds.load(Ordering::SeqCst);
        let mut reservation = store.reserve(counter.clone(), amount, limit, window.seconds()).await?;
        if reservation.is_none() {
            guard = None;
            if let Ok(alone) = timeout_at(deadline, Arc::clone(&shared.lock).write_owned()).await
                && shared.refunds.load(Ordering::SeqCst) != refunds
            {
                reservation = store.reserve(counter.clone(), amount, limit, window.seconds()).await?;
                guard = Some(alone.downgrade());
            }
        }
        Ok(reservation.map(|reservation| PendingReservation { counter, reservation, shared, _guard: guard }))
    }
}
