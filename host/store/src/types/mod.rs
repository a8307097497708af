//! The plain data that goes into the store and comes out of it.

mod approvals;
mod credentials;
mod exceptions;
mod filter;
mod heartbeat;
mod history;
mod ledger;
mod pins;
mod rollup;
mod runs;
mod secret;
mod signing_key;

pub use approvals::{Approval, ApprovalChange, ApprovalDecision, ApprovalOutcome, ApprovalState, HeldCall};
pub use credentials::{CredentialChange, CredentialMetadata, Expiry, SetMode};
pub use exceptions::{Exception, ExceptionScope};
pub use filter::Filter;
pub use heartbeat::Heartbeat;
pub use history::{Contents, Manifest, NewGeneration, Rollback, SavedConfiguration, SavedGeneration};
pub(crate) use ledger::{Allowance, TicketChange, marker_ticket};
pub use ledger::{Counter, Reservation};
pub use pins::{OfferedTool, PinStatus, ToolChange};
pub(crate) use rollup::SPANS;
pub use rollup::{Aggregate, BudgetUsage, Metric, Period, Search, SearchPage};
pub use runs::{AuditEntry, RunState, RunUpdate, SiblingRun};
pub(crate) use runs::{
    CLOCK_STEP_MICROSECONDS, IDLE_MICROSECONDS, RunKey, StoredRun, agent_of, window_owner,
};
pub use secret::Secret;
pub use signing_key::SigningKey;
