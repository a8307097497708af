//! Runs the statements of one batch, inside its transaction.
//!
//! Under PostgreSQL's shared lock every gateway locks rows in the same order, so that none can deadlock: the counter of
//! chains, its own chain, runs, and then markers. Budgets are in transactions of their own there.

use jiff::Timestamp;

use super::job::{Job, PendingRecord};
use super::runs::{KnownRuns, NewLabels};
use crate::engine::Transaction;
use crate::error::{Error, Result};
use crate::log::{ChainHead, Row};
use crate::types::ApprovalOutcome;

/// What [`append`] wrote.
pub(super) struct Appended {
    pub(super) head: ChainHead,
    /// The id of the last row, if the engine tells it.
    pub(super) last_id: Option<i64>,
    pub(super) bytes: usize,
}

/// Makes the changes that `jobs` ask for to approvals, runs, labels and tickets, and sets their answers.
/// Returns the records that are to be appended: all but those that were refused.
pub(super) fn apply<'a>(
    transaction: &Transaction<'_>,
    jobs: &'a [Job],
    runs: &KnownRuns<'_>,
    now: Timestamp,
) -> Result<Vec<&'a PendingRecord>> {
    let mut accepted = Vec::with_capacity(jobs.len());
    for job in jobs {
        let labels = match job.record().and_then(|record| record.run.as_ref()) {
            Some(update) if !runs.has_labels(update) => NewLabels::of(transaction, update, now)?,
            _ => NewLabels::default(),
        };
        let mut accept = |record: &'a PendingRecord| {
            accepted.push(record);
            labels.add(transaction)
        };
        match job {
            Job::Commit(_, reply) if labels.exceed_limit => reply.set(Err(Error::TooManyLabels)),
            Job::CommitWithApproval(_, _, reply) if labels.exceed_limit => {
                reply.set(Err(Error::TooManyLabels))
            }
            Job::Commit(record, reply) => accept(record).map(|()| reply.set(Ok(())))?,
            // Nobody could be told of a refusal, and a label is never dropped.
            Job::Append(record) => accept(record)?,
            Job::CommitWithApproval(record, change, reply) => {
                let outcome = transaction.change_approval(change, now)?;
                if outcome == ApprovalOutcome::Applied {
                    accept(record)?;
                }
                reply.set(Ok(outcome));
            }
            Job::StartRun(owner, reply) => reply.set(Ok(transaction.current_or_new_run(owner, now)?)),
            Job::Ticket(change, reply) => reply.set(Ok(transaction.change_ticket(change, now)?)),
            Job::Reserve(..) | Job::Refund(..) | Job::Flush(_) | Job::Probe(_) => {}
        }
    }
    Ok(accepted)
}

/// Appends `records`, of which there is at least one, to the chain of `gateway`. `previous` is that chain's head,
/// unless it starts now.
pub(super) fn append(
    transaction: &Transaction<'_>,
    gateway: &str,
    previous: Option<&ChainHead>,
    records: &[&PendingRecord],
    now: Timestamp,
) -> Result<Appended> {
    let mut head = previous.cloned().map_or_else(|| transaction.start_chain(gateway), Ok)?;
    let rows = records.iter().map(|record| Row::append(&mut head, gateway, now, &record.event));
    let rows = rows.collect::<Result<Vec<_>>>()?;
    transaction.insert(&rows)?;
    let last_id = transaction.last_inserted_id();
    transaction.save_head(&head, previous)?;
    Ok(Appended { head, last_id, bytes: rows.iter().map(|row| row.body.len()).sum() })
}
