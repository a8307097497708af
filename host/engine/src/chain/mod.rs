//! Delegation chains. The gateway, and never a model, says who handed work to whom.

pub(crate) mod ed25519;
pub(crate) mod hop;
pub(crate) mod task;
pub(crate) mod token;
