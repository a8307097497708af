//! Appends records to the audit log.

use jiff::Timestamp;

use super::handle::Store;
use crate::error::Result;
use crate::types::AuditEntry;
use crate::writer::{Job, PendingRecord};

impl Store {
    /// Records `entry`, and returns once it would survive this process being killed. Nothing is written if its labels
    /// do not fit in its run, which is `Error::TooManyLabels`.
    pub async fn commit(&self, entry: AuditEntry) -> Result<()> {
        let record = PendingRecord::new(entry)?;
        self.submit(|reply| Job::Commit(record, reply)).await
    }

    /// Records `entry` with the next commit, and waits only for room in the queue. A failure is logged.
    pub async fn enqueue(&self, entry: AuditEntry) {
        let pushed = async { self.push(Job::Append(PendingRecord::new(entry)?)).await };
        if let Err(error) = pushed.await {
            tracing::error!("an audit record is lost: {error}");
        }
    }

    /// Waits for everything enqueued so far to be written. A failure is logged.
    pub async fn flush(&self) {
        if let Err(error) = self.submit(Job::Flush).await {
            tracing::error!("queued audit records were not written: {error}");
        }
    }

    /// Finds out, by writing, whether a record could be committed now.
    pub async fn check(&self) -> Result<()> {
        self.submit(Job::Probe).await
    }

    /// When the oldest record in the log was written.
    pub async fn oldest_time(&self) -> Result<Option<Timestamp>> {
        self.read(|database| database.oldest_time()).await
    }
}
