//! The rollup: counts and an index of the audit log, with which a question about a million records reads only a few.

use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::value::RawValue;
use uuid::Uuid;

use crate::engine::{self, Database, Role};
use crate::error::Result;
use crate::log::RecentRecords;
use crate::store::Store;
use crate::types::{Aggregate, BudgetUsage, Metric, Period, Search, SearchPage};

/// Access to the rollup, on a connection that no call waits for.
#[derive(Clone)]
pub struct Rollup {
    database: Arc<Mutex<Database>>,
    recent: Arc<RecentRecords>,
}

impl Rollup {
    /// Opens the rollup of `store`.
    pub async fn open(store: &Store) -> Result<Self> {
        let (store, recent) = (store.clone(), Arc::clone(store.recent_records()));
        let database = engine::blocking(move || {
            Database::open_counted(store.location(), Role::Auxiliary, store.counters())
        })
        .await?;
        recent.enable();
        Ok(Self { database: Arc::new(Mutex::new(database)), recent })
    }

    /// Takes in the next records, and says how many are left. Any number of processes may do so at once.
    pub async fn advance(&self) -> Result<i64> {
        let recent = Arc::clone(&self.recent);
        self.query(move |database| database.advance_rollup(&recent)).await
    }

    /// The step's index, the name and its aggregate, for each name in each step of `period`.
    pub async fn series(&self, metric: Metric, period: Period) -> Result<Vec<(i64, String, Aggregate)>> {
        self.query(move |database| database.series(metric, period)).await
    }

    /// The `limit` most frequent names over all of `period`.
    pub async fn totals(
        &self,
        metric: Metric,
        period: Period,
        limit: u32,
    ) -> Result<Vec<(String, Aggregate)>> {
        self.query(move |database| database.totals(metric, period, limit)).await
    }

    /// The newest records that match.
    pub async fn search(&self, search: Search) -> Result<SearchPage> {
        self.query(move |database| database.search(&search)).await
    }

    /// The records of one call, oldest first.
    pub async fn call(&self, id: Uuid) -> Result<Vec<Box<RawValue>>> {
        self.query(move |database| database.call(id)).await
    }

    /// The ids of the chains that were last active, each with the `before` that goes on from it.
    pub async fn chains(
        &self,
        only_stopped: bool,
        before: Option<i64>,
        limit: u32,
    ) -> Result<Vec<(String, i64)>> {
        self.query(move |database| database.chains(only_stopped, before.unwrap_or(i64::MAX), limit)).await
    }

    /// What `run` has spent.
    pub async fn budgets(&self, run: String) -> Result<Vec<BudgetUsage>> {
        self.query(move |database| database.budgets(&run)).await
    }

    async fn query<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Database) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let database = Arc::clone(&self.database);
        // Fair, so that a page gets its turn while a long backlog is taken in.
        engine::blocking(move || {
            let mut database = database.lock();
            let answer = work(&mut database);
            parking_lot::MutexGuard::unlock_fair(database);
            answer
        })
        .await
    }
}
