//! A person's answer to a request, by whichever way it comes.

use jiff::Timestamp;
use serde_json::json;
use wardpost_model::{Admin, Event, cut};

use super::{Approval, ApprovalState, Step, Stepped};
use crate::{Entry, Error, Store};

/// A few sentences. A denial's note goes to the model with every repeat of the call.
const NOTE_BYTES: usize = 1024;

/// Enough of a wrong id to recognise it.
const SHOWN_ID_BYTES: usize = 64;

/// What a person says to a request.
#[derive(Clone, Debug)]
pub struct Ruling {
    /// Whether the call may run.
    pub approves: bool,
    /// Who they are.
    pub by: String,
    /// For the audit log, and with a denial for the agent too.
    pub note: Option<String>,
}

/// Why a ruling changed nothing.
#[derive(Debug, thiserror::Error)]
pub enum RulingError {
    /// No id starts so.
    #[error("there is no request {0:?}")]
    Unknown(String),
    /// Several do.
    #[error("the ids of several requests start with {0:?}; give more of it")]
    Ambiguous(String),
    /// It has been decided, or has expired.
    #[error("request {id} is already {}", state.as_str())]
    NotPending {
        /// The whole id.
        id: String,
        /// Where it stands.
        state: ApprovalState,
    },
    /// The note is past its limit.
    #[error("a note has at most {NOTE_BYTES} bytes")]
    LongNote,
    /// The store failed.
    #[error(transparent)]
    Store(#[from] Error),
}

impl Ruling {
    pub(crate) fn state(&self) -> ApprovalState {
        if self.approves { ApprovalState::Approved } else { ApprovalState::Denied }
    }
}

impl Store {
    /// Decides the pending request whose id starts with `prefix`, records that, and returns it as it then stands.
    pub async fn decide_approval(&self, prefix: &str, ruling: Ruling) -> Result<Approval, RulingError> {
        if ruling.note.as_ref().is_some_and(|note| note.len() > NOTE_BYTES) {
            return Err(RulingError::LongNote);
        }
        let Approval { id, call, .. } = self.find_approval(prefix).await?;
        let event = Event::Admin(Admin {
            action: if ruling.approves { "approvals approve" } else { "approvals deny" },
            by: Some(ruling.by.clone()),
            detail: json!({
                "approval_id": id, "call_id": call.call_id, "agent": call.agent, "tool": call.tool,
                "note": ruling.note,
            }),
        });
        let stepped = self.commit_with(Entry { event, run: None }, Step::Decide(id.clone(), ruling)).await?;
        match self.find_approval(&id).await? {
            approval if stepped == Stepped::Taken => Ok(approval),
            Approval { state, .. } => Err(RulingError::NotPending { id, state }),
        }
    }

    /// The request whose id starts with `prefix`. Those that have ended count too, or a prefix that was meant for one
    /// could decide another.
    pub async fn find_approval(&self, prefix: &str) -> Result<Approval, RulingError> {
        let start = cut(prefix, SHOWN_ID_BYTES).to_owned();
        if start.is_empty() {
            return Err(RulingError::Unknown(start));
        }
        let wanted = start.clone();
        let mut found =
            self.aside(move |database| database.approvals_starting(&wanted, Timestamp::now())).await?;
        match found.pop() {
            Some(approval) if found.is_empty() => Ok(approval),
            Some(_) => Err(RulingError::Ambiguous(start)),
            None => Err(RulingError::Unknown(start)),
        }
    }
}
