//! `wardpost serve`: the HTTP frontends and the probes, on one listener.
//!
//! This crate is internal to Wardpost and makes no promise of stability.

mod probes;
mod routes;
mod serve;

pub use serve::serve;
