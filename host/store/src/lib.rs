//! Wardpost's audit log and shared state.
//!
//! [`Store`] writes and [`AuditLog`] reads; any number of processes may do both at once. Only the
//! `engine` module tells SQLite from PostgreSQL; `statements` keeps to the SQL that they share.
//!
//! This crate is internal to Wardpost and makes no promise of stability.

mod agents;
mod approvals;
mod chain;
mod changes;
mod credentials;
mod digest;
mod engine;
mod error;
mod history;
mod key_file;
mod ledger;
mod location;
mod log;
mod markers;
mod pins;
mod presence;
mod prune;
mod queue;
mod row;
mod seal;
mod signing_keys;
mod statements;
mod store;
mod verify;
mod writer;

pub use approvals::{Approval, ApprovalState, HeldCall, Hold, Ruling, RulingError, Step, Stepped};
pub use chain::Head;
pub use changes::Changes;
pub use credentials::{CredentialChange, CredentialFacts, Expiry, SetMode};
pub use digest::{Budget, Digest, Found, Period, Search, Tally, Topic};
pub use engine::Server;
pub use error::{Error, Result};
pub use history::{Contents, History, Manifest, NewGeneration, Remembered, Rollback};
pub use key_file::kept_key;
pub use ledger::{Counter, Reservation};
pub use location::Location;
pub use log::{AuditLog, Filter, Records};
pub use pins::{Offered, Pin, ToolChange};
pub use presence::Heartbeat;
pub use prune::{Prune, Pruned};
pub use signing_keys::SigningKey;
pub use store::{Entry, RunUpdate, Situation, Store};
pub use verify::{Fault, Verified};

#[cfg(test)]
mod tests;
