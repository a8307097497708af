//! The HTTP frontend for tools and tasks that agents carry by themselves: `/v1/evaluate` and `/v1/delegations`.
//!
//! This crate is internal to Wardpost and makes no promise of stability.

mod delegations;
mod evaluate;
mod receive;
mod routes;

pub use routes::router;
