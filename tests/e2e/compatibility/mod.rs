//! Components that were built earlier keep working.

mod frozen;
mod wit;

/// Built against the first release of the WIT, and never again.
pub(crate) const FROZEN: &[u8] = include_bytes!("../../plugins/frozen/frozen-0.1.0.wasm");
