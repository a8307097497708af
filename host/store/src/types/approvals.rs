//! Requests for a person's approval, and the changes that can be made to one.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use uuid::Uuid;
use wardpost_model::{Hold, Operation, Person};

use crate::json_line::plain_line;

/// A request for a person's approval, with its state.
#[derive(Clone, Debug, Serialize)]
pub struct Approval {
    /// A random id, so that a short prefix tells it from the others.
    pub id: String,
    /// Its state.
    pub state: ApprovalState,
    /// When the call was first held.
    pub asked: Timestamp,
    /// When the request ends, or once it is decided, the decision.
    pub expires: Timestamp,
    /// Who approved or denied it.
    pub decided_by: Option<String>,
    /// The note that they gave.
    pub note: Option<String>,
    /// The call, as the person is shown it.
    #[serde(flatten)]
    pub call: HeldCall,
}

/// The state of a request for approval.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ApprovalState {
    /// It waits for a person.
    Pending,
    /// The call may run once.
    Approved,
    /// The call is refused.
    Denied,
    /// The call has been let through.
    Spent,
    /// Its time ran out, or a later request took its place.
    Expired,
}

/// A held call as a person is shown it. This is a stored format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HeldCall {
    /// Finds the first hold in the audit log.
    pub call_id: Uuid,
    /// Who called.
    pub agent: String,
    /// The person who called, or who handed the work down, if it was one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub person: Option<Person>,
    /// What they called.
    pub tool: String,
    /// What that does.
    pub operation: Operation,
    /// Masked as in the audit log, and whole up to [`Approval::ARGUMENT_BYTES`].
    pub arguments: Option<Box<RawValue>>,
    /// Why `arguments` is not what the agent sent: `masked`, `cut` or `withheld`.
    pub arguments_altered: Option<String>,
    /// The run's id.
    pub run: String,
    /// The run's labels.
    pub labels: Vec<String>,
    /// The agents that handed the work down to the caller, first to last.
    pub delegated_by: Vec<String>,
    /// The holds that an approval waives.
    pub holds: Vec<Hold>,
}

/// A change to a request for approval. It conflicts if another process has changed that request first.
#[derive(Debug)]
pub enum ApprovalChange {
    /// Makes `request`, unless there is one for this binding already.
    Request {
        /// The hash of the call that it is for.
        binding: String,
        /// The new request, which is pending.
        request: Box<Approval>,
        /// The id of an approval of this call that no longer covers all of its holds.
        replaces: Option<String>,
    },
    /// Decides the request with this id, if it is pending.
    Decide(String, ApprovalDecision),
    /// Uses up the approval with this id, if it still holds.
    Spend(String),
}

/// The result of an [`ApprovalChange`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ApprovalOutcome {
    /// The change is made, and its record is written.
    Applied,
    /// The request was not in the state that the change expects, so nothing is written.
    Conflict,
    /// The agent has [`Approval::MAX_PENDING`] requests already, or [`Approval::MAX_PENDING_BYTES`] of them.
    TooMany,
}

impl Approval {
    /// The most pending requests that an agent may have: more than a person will read.
    pub const MAX_PENDING: u32 = 256;

    /// How much of a call's arguments a request keeps: more than a model writes in one answer.
    pub const ARGUMENT_BYTES: usize = 1 << 20;

    /// The most bytes in an agent's pending requests together, since they are read into memory to be listed.
    pub const MAX_PENDING_BYTES: u32 = 32 << 20;

    /// A pending request that is not yet in the store.
    pub fn new(call: HeldCall, asked: Timestamp, expires: Timestamp) -> Self {
        // Each half of a UUID has some fixed bits, but not in the same places.
        let (high, low) = Uuid::new_v4().as_u64_pair();
        let (id, state) = (format!("{:016x}", high ^ low), ApprovalState::Pending);
        Self { id, state, asked, expires, decided_by: None, note: None, call }
    }

    /// JSON on one line, with no character that a terminal would act on.
    pub fn to_line(&self) -> String {
        plain_line(serde_json::to_string(self).unwrap_or_default())
    }
}

impl ApprovalState {
    /// Its name in the store and in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::Approved => "approved",
            Self::Denied => "denied",
            Self::Spent => "spent",
            Self::Expired => "expired",
        }
    }
}

/// A person's decision on a request for approval.
#[derive(Clone, Debug)]
pub struct ApprovalDecision {
    /// Whether the call may run.
    pub approves: bool,
    /// Who decided.
    pub by: String,
    /// A note for the audit log, and with a denial for the agent too.
    pub note: Option<String>,
}

impl ApprovalDecision {
    pub(crate) fn state(&self) -> ApprovalState {
        if self.approves { ApprovalState::Approved } else { ApprovalState::Denied }
    }
}

impl ApprovalChange {
    /// Roughly how much memory it holds. Only a new request's arguments and a note can be large.
    pub(crate) fn bytes(&self) -> usize {
        match self {
            Self::Request { request, .. } => {
                let HeldCall { arguments, holds, labels, .. } = &request.call;
                let messages = holds.iter().filter_map(|hold| hold.message.as_ref());
                arguments.as_ref().map_or(0, |arguments| arguments.get().len())
                    + messages.chain(labels).map(String::len).sum::<usize>()
            }
            Self::Decide(_, decision) => decision.by.len() + decision.note.as_ref().map_or(0, String::len),
            Self::Spend(_) => 0,
        }
    }
}
