//! Keeps the rollup of the audit log current, and reads the period that a request asks about.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use serde::Deserialize;
use tokio_util::task::AbortOnDropHandle;
use utoipa::{IntoParams, ToSchema};
use wardpost_store::{Aggregate, Error, Metric, Period, Rollup, Store};

/// How long a record may wait to be rolled up. A request also rolls up one batch itself.
const ROLLUP_INTERVAL: Duration = Duration::from_secs(1);

/// More plugins, agents or reasons than a configuration has.
const MAX_NAMES: u32 = 1000;

/// Statistics and search over the audit log, which a background task keeps up to date.
pub(crate) struct Activity {
    store: Store,
    rollup: Rollup,
    /// How many records were not yet rolled up at the last check.
    backlog: Arc<AtomicI64>,
    _task: AbortOnDropHandle<()>,
}

impl Activity {
    pub(crate) async fn start(store: &Store) -> Result<Self, Error> {
        let (rollup, backlog) = (Rollup::open(store).await?, Arc::<AtomicI64>::default());
        let (followed, left) = (rollup.clone(), backlog.clone());
        let task = tokio::spawn(async move {
            loop {
                // The writer reports a store that is down.
                left.store(followed.advance().await.unwrap_or(0), Ordering::Relaxed);
                if left.load(Ordering::Relaxed) == 0 {
                    tokio::time::sleep(ROLLUP_INTERVAL).await;
                }
            }
        });
        Ok(Self { store: store.clone(), rollup, backlog, _task: AbortOnDropHandle::new(task) })
    }

    /// The rollup, with all that has been recorded unless there is a [backlog](Self::backlog).
    pub(crate) async fn current(&self) -> &Rollup {
        // A full disk must not hide the log, so a failure only leaves it a little behind.
        if self.backlog() == 0 {
            self.store.flush().await;
            self.backlog.store(self.rollup.advance().await.unwrap_or(0), Ordering::Relaxed);
        }
        &self.rollup
    }

    pub(crate) fn backlog(&self) -> i64 {
        self.backlog.load(Ordering::Relaxed)
    }

    /// The totals of `metric` in `period`, by name.
    pub(crate) async fn by_name(
        &self,
        metric: Metric,
        period: Period,
    ) -> Result<HashMap<String, Aggregate>, Error> {
        Ok(self.current().await.totals(metric, period, MAX_NAMES).await?.into_iter().collect())
    }
}

/// The query string of the routes that count over a period.
#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub(crate) struct PeriodQuery {
    /// How far back to count.
    #[serde(default)]
    #[param(inline)]
    period: PeriodLength,
}

#[derive(Clone, Copy, Default, Deserialize, ToSchema)]
#[schema(default = "day")]
#[serde(rename_all = "lowercase")]
pub(crate) enum PeriodLength {
    Hour,
    #[default]
    Day,
    Week,
    Month,
}

impl PeriodQuery {
    pub(crate) fn period(&self) -> Period {
        self.period.ending_now()
    }
}

impl PeriodLength {
    /// The period of this length that ends now, divided into the steps of a chart.
    pub(crate) fn ending_now(self) -> Period {
        let (minutes, steps) = match self {
            Self::Hour => (1, 60),
            Self::Day => (60, 24),
            Self::Week => (6 * 60, 28),
            Self::Month => (24 * 60, 30),
        };
        Period::ending_now(minutes * 60, steps)
    }
}
