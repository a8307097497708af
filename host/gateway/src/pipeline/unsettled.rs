//! Keeps a reservation that is about to be refunded, such as a held call's, from getting another call denied.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tokio::sync::{OwnedRwLockReadGuard, RwLock};
use tokio::time::{Instant, timeout_at};
use wardpost_store::{Counter, Reservation, Store};

/// This process's reservations whose calls have not been decided yet, by counter.
#[derive(Default)]
pub(crate) struct Unsettled(Mutex<HashMap<Counter, Weak<Claims>>>);

#[derive(Default)]
struct Claims {
    /// Each unsettled reservation holds this shared, so whoever gets it exclusively sees a settled count.
    lock: Arc<RwLock<()>>,
    refunds: AtomicU64,
}

/// A reservation that other calls may be waiting on. Dropping it settles it.
pub(super) struct Claim {
    pub(super) counter: Counter,
    pub(super) reservation: Reservation,
    claims: Arc<Claims>,
    _guard: Option<OwnedRwLockReadGuard<()>>,
}

impl Claim {
    /// Settles it after the store has taken it back.
    pub(super) fn refunded(self) {
        self.claims.refunds.fetch_add(1, Ordering::SeqCst);
    }
}

impl Unsettled {
    fn claims_on(&self, counter: &Counter) -> Arc<Claims> {
        let mut all = self.0.lock();
        all.get(counter).and_then(Weak::upgrade).unwrap_or_else(|| {
            all.retain(|_, claims| claims.strong_count() > 0);
            let claims = Arc::default();
            all.insert(counter.clone(), Arc::downgrade(&claims));
            claims
        })
    }

    /// Takes one from `counter`. If it is spent, this waits until `deadline` for the calls that drew on it to be
    /// decided, and tries again if one of them was refunded.
    pub(super) async fn reserve(
        &self,
        store: &Store,
        counter: Counter,
        (limit, seconds): (u64, Option<u32>),
        deadline: Instant,
    ) -> Result<Option<Claim>, wardpost_store::Error> {
        let claims = self.claims_on(&counter);
        let mut guard = timeout_at(deadline, Arc::clone(&claims.lock).read_owned()).await.ok();
        let refunds = claims.refunds.load(Ordering::SeqCst);
        let mut reservation = store.reserve(counter.clone(), limit, seconds).await?;
        if reservation.is_none() {
            guard = None;
            if let Ok(alone) = timeout_at(deadline, Arc::clone(&claims.lock).write_owned()).await
                && claims.refunds.load(Ordering::SeqCst) != refunds
            {
                reservation = store.reserve(counter.clone(), limit, seconds).await?;
                guard = Some(alone.downgrade());
            }
        }
        Ok(reservation.map(|reservation| Claim { counter, reservation, claims, _guard: guard }))
    }
}
