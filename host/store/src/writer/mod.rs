//! The write path: callers queue jobs, and all that are waiting are committed as one transaction.

mod batch;
mod budgets;
mod committer;
mod job;
mod queue;
mod runs;
mod transaction;

pub(crate) use committer::{Committer, LogWriter};
pub(crate) use job::{Job, PendingRecord, Reply};
pub(crate) use queue::WriteQueue;
