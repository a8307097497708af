//! Wardpost's audit log and shared state.
//!
//! [`Store`] writes and [`AuditLog`] reads; any number of processes may do both at once. A write goes from `store`
//! through `writer` and `sql` to `engine`. Only `engine` tells SQLite from PostgreSQL; `sql` keeps to what they share.
//!
//! This crate is internal to Wardpost and makes no promise of stability.

mod audit_log;
mod engine;
mod error;
mod json_line;
mod key_file;
mod log;
mod master_key;
mod prune;
mod rollup;
mod run_cache;
mod sql;
mod store;
mod types;
mod writer;

pub use audit_log::{AuditLog, Records};
pub use engine::{Location, Server, StoreCounters};
pub use error::{Error, Result};
pub use key_file::kept_key;
pub use log::{Fault, Head, Verified};
pub use prune::{Prune, Pruned};
pub use rollup::Digest;
pub use store::{Changes, History, RulingError, Store};
pub use types::{
    Approval, ApprovalState, Budget, Contents, Counter, CredentialChange, CredentialFacts, Entry, Expiry,
    Filter, Found, Heartbeat, HeldCall, Manifest, NewGeneration, Offered, Period, Pin, Remembered,
    Reservation, Rollback, Ruling, RunUpdate, Search, SetMode, SigningKey, Situation, Step, Stepped, Tally,
    ToolChange, Topic,
};

#[cfg(test)]
mod tests;
