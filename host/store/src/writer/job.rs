//! The work that can be queued for the writer.

use std::cell::RefCell;

use tokio::sync::oneshot;
use wardpost_model::Run;

use crate::engine::Access;
use crate::error::{Error, Result};
use crate::log::SerializedEvent;
use crate::types::{
    Allowance, ApprovalChange, ApprovalOutcome, AuditEntry, Counter, Reservation, RunUpdate, TicketChange,
};

/// An [`AuditEntry`] that is ready to be appended to the log.
pub(crate) struct PendingRecord {
    pub(super) event: SerializedEvent,
    pub(super) run: Option<RunUpdate>,
}

impl PendingRecord {
    pub(crate) fn new(AuditEntry { event, run }: AuditEntry) -> Result<Self> {
        Ok(Self { event: SerializedEvent::new(event)?, run })
    }

    fn bytes(&self) -> usize {
        let strings = self.run.iter().flat_map(|run| run.labels.iter().chain(&run.markers));
        self.event.bytes() + strings.map(String::len).sum::<usize>()
    }
}

/// The way back to a job's caller. The answer is set during the transaction, and sent only once that has committed.
pub(crate) struct Reply<T> {
    sender: oneshot::Sender<Result<T>>,
    answer: RefCell<Option<Result<T>>>,
}

impl<T> Reply<T> {
    pub(super) fn channel() -> (Self, oneshot::Receiver<Result<T>>) {
        let (sender, receiver) = oneshot::channel();
        (Self { sender, answer: RefCell::default() }, receiver)
    }

    pub(super) fn set(&self, answer: Result<T>) {
        self.answer.replace(Some(answer));
    }

    fn send(self, outcome: Result<(), &Error>) {
        let answer = outcome.map_or_else(|error| Some(Err(error.clone())), |()| self.answer.into_inner());
        if let Some(answer) = answer {
            let _ = self.sender.send(answer);
        }
    }
}

/// One caller's part of a transaction.
pub(crate) enum Job {
    /// Appends a record for a caller that waits.
    Commit(PendingRecord, Reply<()>),
    /// Appends a record that nobody waits for. It is kept for the next transaction if this one fails.
    Append(PendingRecord),
    /// Changes an approval and appends a record, both or neither.
    CommitWithApproval(PendingRecord, Box<ApprovalChange>, Reply<ApprovalOutcome>),
    /// Starts a run for this owner, unless it has a current one.
    StartRun(String, Reply<Run>),
    /// Takes one unit from a budget, and answers with the end of its window if there was one to take.
    Reserve(Counter, Allowance, Reply<Option<i64>>),
    Refund(Vec<Reservation>, Reply<()>),
    Ticket(TicketChange, Reply<bool>),
    /// Only waits for the jobs before it.
    Flush(Reply<()>),
    /// Finds out whether a record could be written.
    Probe(Reply<()>),
}

impl Job {
    pub(super) fn record(&self) -> Option<&PendingRecord> {
        match self {
            Self::Commit(record, _) | Self::Append(record) | Self::CommitWithApproval(record, ..) => {
                Some(record)
            }
            _ => None,
        }
    }

    pub(super) fn is_awaited(&self) -> bool {
        !matches!(self, Self::Append(_))
    }

    /// The weakest lock that it can do with, unless it turns out to add a label.
    pub(super) fn access(&self) -> Access {
        match self {
            Self::Commit(..)
            | Self::Append(_)
            | Self::Reserve(..)
            | Self::Refund(..)
            | Self::Flush(_)
            | Self::Probe(_) => Access::Shared,
            Self::CommitWithApproval(..) | Self::StartRun(..) | Self::Ticket(..) => Access::Exclusive,
        }
    }

    /// Roughly how much memory it holds.
    pub(super) fn bytes(&self) -> usize {
        size_of::<Self>()
            + match self {
                Self::Commit(record, _) | Self::Append(record) => record.bytes(),
                Self::CommitWithApproval(record, change, _) => record.bytes() + change.bytes(),
                Self::StartRun(owner, _) => owner.len(),
                Self::Reserve(counter, ..) => counter.bytes(),
                Self::Refund(reservations, _) => reservations.iter().map(|it| it.counter.bytes()).sum(),
                Self::Ticket(change, _) => change.bytes(),
                Self::Flush(_) | Self::Probe(_) => 0,
            }
    }

    /// Tells its caller, if it has one, how the transaction ended.
    pub(super) fn finish(self, outcome: Result<(), &Error>) {
        match self {
            Self::Append(_) => {}
            Self::Commit(_, reply) => reply.send(outcome),
            Self::CommitWithApproval(_, _, reply) => reply.send(outcome),
            Self::StartRun(_, reply) => reply.send(outcome),
            Self::Reserve(_, _, reply) => reply.send(outcome),
            Self::Ticket(_, reply) => reply.send(outcome),
            Self::Refund(_, reply) | Self::Flush(reply) | Self::Probe(reply) => {
                let _ = reply.sender.send(outcome.map_err(Error::clone));
            }
        }
    }
}
