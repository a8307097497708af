//! Counts the work that a store's connections do.

use std::sync::atomic::{AtomicU64, Ordering};

/// Running totals of the database work of one store.
#[derive(Debug, Default)]
pub struct StoreCounters {
    statements: AtomicU64,
    commits: AtomicU64,
}

impl StoreCounters {
    /// How many SQL statements have been run, `BEGIN` and `COMMIT` included.
    pub fn statements(&self) -> u64 {
        self.statements.load(Ordering::Relaxed)
    }

    /// How many transactions have been committed.
    pub fn commits(&self) -> u64 {
        self.commits.load(Ordering::Relaxed)
    }

    pub(super) fn count_statement(&self) {
        self.statements.fetch_add(1, Ordering::Relaxed);
    }

    pub(super) fn count_commit(&self) {
        self.commits.fetch_add(1, Ordering::Relaxed);
    }
}
