//! The Streamable HTTP transport.

mod admission;
pub(crate) mod checks;
pub(crate) mod endpoint;
pub(crate) mod expiry;
pub(crate) mod respond;
mod revocation;
pub(crate) mod sessions;
