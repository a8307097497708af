//! The compiled [`Policy`]: grants, the host's own checks and the chain of plugins.
//!
//! It evaluates a call or a text, and records nothing. It knows no store, HTTP or MCP, so live calls, dry runs, test
//! cases and replays all get their answer from the same code.
//!
//! This crate is internal to Wardpost and makes no promise of stability.

mod budgets;
mod cases;
mod client_roots;
mod cohort;
mod dry_run;
mod evaluate;
mod evaluation;
mod exceptions;
mod field;
mod findings;
mod host_checks;
mod masking;
mod own_commands;
mod plugin_chain;
mod policy;
mod protected_paths;
mod replay;
mod request;
mod rights;
mod server_folders;
mod shadow;
mod target;

pub use budgets::key::BudgetKey;
pub use budgets::memory::{MemoryCounters, MemoryReservations};
pub use budgets::sources::Budgets;
pub use cases::{ANY_PERSON, describe};
pub use client_roots::{ClientRoots, Roots};
pub use cohort::{CohortMember, next_stage};
pub use dry_run::{DryRun, DryRunOutcome};
pub use evaluation::{APPROVAL_ID, ApprovalRef, Evaluation};
pub use exceptions::{ExceptionQuery, Exceptions};
pub use field::at_field;
pub use findings::finding_records;
pub use policy::{Policy, PolicyVersion};
pub use protected_paths::ProtectedPaths;
pub use replay::{Replay, Replayed, is_allowed_by_a_person};
pub use request::{CallContext, CallRequest};
pub use rights::{Access, GrantList, Holder, Rights, WrittenGrant};
pub use server_folders::{ServerFolders, folder_named};
pub use target::{FOLDER_BYTES, Target};
