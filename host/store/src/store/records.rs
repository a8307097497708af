//! Appends records to the audit log, and finds a decision in it.

use jiff::{SignedDuration, Timestamp};
use uuid::Uuid;
use wardpost_model::{AuditRecord, Event, Judged};

use super::handle::Store;
use crate::error::Result;
use crate::types::AuditEntry;
use crate::writer::{Job, PendingRecord};

/// How many records one step of a search looks at.
const SEARCH_STEP: i64 = 4096;

/// How far a record's time may be from the time in its decision's id, or from that of its neighbours in the log: more
/// than a call waits for its plugins and the store, or than the clocks of a fleet differ.
const TIME_SLACK: SignedDuration = SignedDuration::from_mins(15);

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

    /// The record of the decision `id`. The log has no index, so this searches backwards as far as the time in the id.
    pub async fn find_decision(&self, id: Uuid) -> Result<Option<Box<Judged>>> {
        let made = id
            .get_timestamp()
            .and_then(|time| Timestamp::from_second(time.to_unix().0.try_into().ok()?).ok());
        let around =
            |made: Timestamp| Some(made.checked_sub(TIME_SLACK).ok()?..=made.checked_add(TIME_SLACK).ok()?);
        let Some(times) = made.and_then(around) else { return Ok(None) };
        let mut before = i64::MAX;
        loop {
            let last = self.in_background(move |database| database.record_at_or_before(before)).await?;
            let Some((last, _)) = last.filter(|(_, time)| time >= times.start()) else { return Ok(None) };
            before = last.saturating_sub(SEARCH_STEP);
            let (ids, times, text) = (before + 1..=last, times.clone(), format!(r#""id":"{id}""#));
            let bodies =
                self.in_background(move |database| database.bodies_containing(&ids, &times, &text)).await?;
            // An agent can put the same text in its arguments.
            let decision = |body: &String| match serde_json::from_str::<AuditRecord>(body).ok()?.event {
                Event::Call(judged) | Event::Result(judged) if judged.decision.id == id => Some(judged),
                _ => None,
            };
            if let Some(judged) = bodies.iter().find_map(decision) {
                return Ok(Some(judged));
            }
        }
    }

    /// When the oldest record in the log was written.
    pub async fn oldest_time(&self) -> Result<Option<Timestamp>> {
        self.read(|database| database.oldest_time()).await
    }
}
