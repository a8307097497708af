//! The credentials that are filled into calls.

pub(crate) mod broker;
pub(crate) mod fill;
