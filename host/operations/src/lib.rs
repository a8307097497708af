//! The changes that an operator can make, each written once for the CLI and the admin API.
//!
//! An operation checks its request, records it in the audit log under the operator's name, and only then applies it. What
//! cannot be recorded is not done. [`Operator`] changes the store, and [`ConfigEditor`] a running gateway's configuration.
//!
//! This crate is internal to Wardpost and makes no promise of stability.

mod actor;
mod agents;
mod approvals;
mod config;
mod credentials;
mod error;
mod exceptions;
mod keys;
mod logins;
mod operator;
mod rollback;
mod tools;

pub use actor::Actor;
pub use agents::{KnownAgent, KnownAgents};
pub use approvals::find_approval;
pub use config::{AppliedEdit, ConfigEditor, NewAgent, NewFeed, NewNamedKey};
pub use credentials::{CheckedGrant, NewValue};
pub use error::{ManualEdit, OperationError};
pub use exceptions::{AllowedDecision, find_decision};
pub use keys::new_secret;
pub use operator::Operator;
pub use rollback::roll_back;
pub use tools::tool_change_id;
