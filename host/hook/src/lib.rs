//! The frontend for a coding agent's own tools: one hook event in, one answer out.
//!
//! Each client's event is first put into Claude Code's terms, so that one policy fits all of them.
//!
//! This crate is internal to Wardpost and makes no promise of stability.

mod answer;
mod arguments;
mod client;
mod cursor;
mod event;
mod files;
mod judge;
mod patch;
mod tools;

pub use answer::unreadable;
pub use client::Client;
pub use event::HookEvent;
pub use tools::operation_of;
