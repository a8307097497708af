//! The plain data that goes into the store and comes out of it.

mod approvals;
mod credentials;
mod filter;
mod heartbeat;
mod history;
mod ledger;
mod pins;
mod rollup;
mod runs;
mod signing_key;

pub use approvals::{Approval, ApprovalState, HeldCall, Ruling, Step, Stepped};
pub use credentials::{CredentialChange, CredentialFacts, Expiry, SetMode};
pub use filter::Filter;
pub use heartbeat::Heartbeat;
pub use history::{Contents, Manifest, NewGeneration, Remembered, Rollback};
pub(crate) use ledger::{Allowance, TicketChange, marker_ticket};
pub use ledger::{Counter, Reservation};
pub use pins::{Offered, Pin, ToolChange};
pub(crate) use rollup::SPANS;
pub use rollup::{Budget, Found, Period, Search, Tally, Topic};
pub(crate) use runs::{CLOCK_STEP_MICROSECONDS, IDLE_MICROSECONDS, RunKey, StoredRun};
pub use runs::{Entry, RunUpdate, Situation};
pub use signing_key::SigningKey;
