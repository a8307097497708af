//! Derives a least-privilege configuration from the audit log.
//!
//! [`Provenance`] tells which records are a configuration's own, and [`Usage`] sums them up in bounded memory. A
//! [`Proposal`] turns that into grants and rules, and writes them into the text of the configuration and its cases.
//!
//! This crate is internal to Wardpost and makes no promise of stability.

mod allowlist;
mod caller;
mod cases;
mod document;
mod error;
mod evidence;
mod field;
mod folders;
mod grants;
mod hosts;
mod names;
mod proposal;
mod provenance;
mod ranges;
mod relocate;
mod rule;
mod text;
mod tool_usage;
mod usage;

pub use cases::{CasesFile, write_cases};
pub use error::LearnError;
pub use proposal::Proposal;
pub use provenance::Provenance;
pub use relocate::relocate;
pub use usage::Usage;
