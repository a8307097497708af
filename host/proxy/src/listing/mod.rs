//! Lists of tools.

pub(crate) mod compare;
pub(crate) mod fetch;
pub(crate) mod retry;
pub(crate) mod tools;
