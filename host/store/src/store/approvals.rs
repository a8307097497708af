//! Stores requests for approval. One is made, decided or spent only together with the record that says so.

use jiff::Timestamp;
use serde_json::json;
use wardpost_model::{Admin, Event, cut};

use super::handle::Store;
use crate::error::{Error, Result};
use crate::types::{
    Approval, ApprovalChange, ApprovalDecision, ApprovalOutcome, ApprovalState, AuditEntry, TicketChange,
};
use crate::writer::{Job, PendingRecord};

/// The longest note: a few sentences. A denial's note goes to the model with every repeat of the call.
const NOTE_BYTES: usize = 1024;

/// Enough of a wrong id to recognise it.
const SHOWN_ID_BYTES: usize = 64;

/// Why a request for approval could not be found or decided.
#[derive(Debug, thiserror::Error)]
pub enum ApprovalError {
    /// No id starts with this prefix.
    #[error("there is no request {0:?}")]
    Unknown(String),
    /// Several ids start with this prefix.
    #[error("the ids of several requests start with {0:?}; give more of it")]
    Ambiguous(String),
    /// It has been decided, or has expired.
    #[error("request {id} is already {}", state.as_str())]
    NotPending {
        /// The whole id.
        id: String,
        /// Its state.
        state: ApprovalState,
    },
    /// The note is past its limit.
    #[error("a note has at most {NOTE_BYTES} bytes")]
    LongNote,
    /// The store failed.
    #[error(transparent)]
    Store(#[from] Error),
}

impl Store {
    /// Makes `change` and records `entry`, both or neither.
    pub async fn commit_with_approval(
        &self,
        entry: AuditEntry,
        change: ApprovalChange,
    ) -> Result<ApprovalOutcome> {
        let record = PendingRecord::new(entry)?;
        self.submit(|reply| Job::CommitWithApproval(record, Box::new(change), reply)).await
    }

    /// The requests that wait for a person, oldest first.
    pub async fn pending_approvals(&self) -> Result<Vec<Approval>> {
        self.in_background(|database| database.pending_approvals(Timestamp::now())).await
    }

    /// How many requests wait for a person.
    pub async fn count_pending_approvals(&self) -> Result<i64> {
        self.in_background(|database| database.count_pending_approvals(Timestamp::now())).await
    }

    /// The request with this id.
    pub async fn approval(&self, id: &str) -> Result<Option<Approval>> {
        let id = id.to_owned();
        self.read(move |database| database.approval(&id, Timestamp::now())).await
    }

    /// The pending, approved or denied request for the call whose hash is `binding`.
    pub async fn approval_for(&self, binding: &str) -> Result<Option<Approval>> {
        let binding = binding.to_owned();
        self.read(move |database| database.approval_for(&binding, Timestamp::now())).await
    }

    /// Whether the request with this id waits for a person. It is cheap enough to ask many times a second.
    pub async fn is_pending(&self, id: &str) -> Result<bool> {
        let id = id.to_owned();
        self.read(move |database| database.is_pending(&id, Timestamp::now())).await
    }

    /// Makes a spent approval hold once more, until `ends`, for the call that continues the one that spent it.
    pub async fn carry_approval(&self, id: String, binding: String, ends: Timestamp) -> Result<()> {
        self.change_ticket(TicketChange::CarryApproval { approval: id, binding, ends }).await.map(drop)
    }

    /// Decides the pending request whose id starts with `prefix`, records that, and returns it as it then stands.
    pub async fn decide_approval(
        &self,
        prefix: &str,
        decision: ApprovalDecision,
    ) -> Result<Approval, ApprovalError> {
        if decision.note.as_ref().is_some_and(|note| note.len() > NOTE_BYTES) {
            return Err(ApprovalError::LongNote);
        }
        let Approval { id, call, .. } = self.find_approval(prefix).await?;
        let event = Event::Admin(Admin {
            action: if decision.approves { "approvals approve" } else { "approvals deny" }.into(),
            by: Some(decision.by.clone()),
            detail: json!({
                "approval_id": id, "call_id": call.call_id, "agent": call.agent, "tool": call.tool,
                "note": decision.note,
            }),
        });
        let outcome = self
            .commit_with_approval(
                AuditEntry { event, run: None },
                ApprovalChange::Decide(id.clone(), decision),
            )
            .await?;
        match self.find_approval(&id).await? {
            approval if outcome == ApprovalOutcome::Applied => Ok(approval),
            Approval { state, .. } => Err(ApprovalError::NotPending { id, state }),
        }
    }

    /// The request whose id starts with `prefix`. Those that have ended count too, or a prefix that was meant for one
    /// could decide another.
    pub async fn find_approval(&self, prefix: &str) -> Result<Approval, ApprovalError> {
        let start = cut(prefix, SHOWN_ID_BYTES).to_owned();
        if start.is_empty() {
            return Err(ApprovalError::Unknown(start));
        }
        let wanted = start.clone();
        let mut found = self
            .in_background(move |database| database.approvals_starting(&wanted, Timestamp::now()))
            .await?;
        match found.pop() {
            Some(approval) if found.is_empty() => Ok(approval),
            Some(_) => Err(ApprovalError::Ambiguous(start)),
            None => Err(ApprovalError::Unknown(start)),
        }
    }
}
