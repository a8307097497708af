//! MCP framing, transports and upstream connections for Wardpost.
//!
//! This crate is internal to Wardpost and makes no promise of stability.

mod spec;
mod upstream;

pub use spec::{SpecError, Transport, UpstreamSpec};
pub use upstream::Upstream;
