//! What the audit log is told.

pub(crate) mod arguments;
pub(crate) mod shorten;
pub(crate) mod trail;
