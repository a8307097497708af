//! Keeps the digest of the audit log current, and says which period a page asks about.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use serde::Deserialize;
use tokio_util::task::AbortOnDropHandle;
use wardpost_store::{Digest, Error, Period, Store, Tally, Topic};

/// Records wait no longer than this to be digested, and a page takes in a batch more itself.
const PAUSE: Duration = Duration::from_secs(1);

/// More plugins, agents or reasons than a configuration has.
const NAMES: u32 = 1000;

pub(crate) struct Activity {
    store: Store,
    digest: Digest,
    /// How many records were left when it last looked.
    backlog: Arc<AtomicI64>,
    _following: AbortOnDropHandle<()>,
}

impl Activity {
    pub(crate) async fn start(store: &Store) -> Result<Self, Error> {
        let (digest, backlog) = (Digest::open(store).await?, Arc::<AtomicI64>::default());
        let (followed, left) = (digest.clone(), backlog.clone());
        let following = tokio::spawn(async move {
            loop {
                // The writer reports a store that is down.
                left.store(followed.advance().await.unwrap_or(0), Ordering::Relaxed);
                if left.load(Ordering::Relaxed) == 0 {
                    tokio::time::sleep(PAUSE).await;
                }
            }
        });
        Ok(Self { store: store.clone(), digest, backlog, _following: AbortOnDropHandle::new(following) })
    }

    /// The digest, with all that has been recorded unless there is a [backlog](Self::backlog).
    pub(crate) async fn current(&self) -> &Digest {
        // A full disk must not hide the log, so a failure only leaves it a little behind.
        if self.backlog() == 0 {
            self.store.flush().await;
            self.backlog.store(self.digest.advance().await.unwrap_or(0), Ordering::Relaxed);
        }
        &self.digest
    }

    pub(crate) fn backlog(&self) -> i64 {
        self.backlog.load(Ordering::Relaxed)
    }

    pub(crate) async fn by_name(
        &self,
        topic: Topic,
        period: Period,
    ) -> Result<HashMap<String, Tally>, Error> {
        Ok(self.current().await.totals(topic, period, NAMES).await?.into_iter().collect())
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Window {
    #[serde(default)]
    period: Length,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Length {
    Hour,
    #[default]
    Day,
    Week,
    Month,
}

impl Window {
    pub(crate) fn period(&self) -> Period {
        let (minutes, steps) = match self.period {
            Length::Hour => (1, 60),
            Length::Day => (60, 24),
            Length::Week => (6 * 60, 28),
            Length::Month => (24 * 60, 30),
        };
        Period::ending_now(minutes * 60, steps)
    }
}
