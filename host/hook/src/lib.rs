//! The frontend for a coding agent's own tools: one of Claude Code's hook events in, one answer out.
//!
//! This crate is internal to Wardpost and makes no promise of stability.

mod answer;
mod event;
mod files;

pub use event::{HookEvent, operation_of};
