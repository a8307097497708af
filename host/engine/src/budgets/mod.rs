//! The budgets in the store.

pub(crate) mod pending;
pub(crate) mod reservations;
