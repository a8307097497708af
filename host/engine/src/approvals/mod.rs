//! Calls that wait for a person.

pub(crate) mod holds;
pub(crate) mod waiters;
