//! Requests for an upstream that needs an OAuth login.

pub(crate) mod changes;
pub(crate) mod link;
pub(crate) mod offer;
pub(crate) mod wait;
