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
pub use key_file::load_or_create_key;
pub use log::{ChainHead, Fault, Verified};
pub use prune::{PruneReport, PruneRequest};
pub use rollup::Rollup;
pub use store::{ApprovalError, ChangeListener, History, Inspection, Store};
pub use types::{
    Aggregate, Approval, ApprovalChange, ApprovalDecision, ApprovalOutcome, ApprovalState, AuditEntry,
    BudgetUsage, Contents, Counter, CredentialChange, CredentialMetadata, Exception, ExceptionScope, Expiry,
    Filter, Heartbeat, HeldCall, Manifest, Metric, NewGeneration, OfferedTool, Period, PinStatus,
    Reservation, Rollback, RunState, RunUpdate, SavedConfiguration, SavedGeneration, Search, SearchPage,
    Secret, SetMode, SiblingRun, SigningKey, ToolChange,
};

#[cfg(test)]
mod tests;
