//! Budgets, which plugins reserve from while they judge.

pub(crate) mod key;
pub(crate) mod log;
pub(crate) mod memory;
pub(crate) mod sources;
