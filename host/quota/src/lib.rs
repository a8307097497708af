//! Bounds the memory that requests and replies take, for each agent and in all.
//!
//! Each agent has a [`Quota`], and whatever it has in flight holds a [`Permit`] for a part of that. A request that does
//! not fit is refused, since nothing has been done yet. A reply that does not fit waits unread at its server, since its
//! tool has run.
//!
//! This crate is internal to Wardpost and makes no promise of stability.

mod permit;
mod quota;
#[cfg(test)]
mod tests;

pub use permit::Permit;
pub use quota::{JudgingPermit, LARGE_BYTES, Overloaded, Quota, Quotas, footprint};
