//! The control plane: a [`Gateway`] owns the engine, and decides which generation serves as files, feeds and rollbacks
//! come and go.
//!
//! This crate is internal to Wardpost and makes no promise of stability.

mod gateway;
mod heartbeat;
mod reload;
mod reload_log;
mod retention;
mod roster;
mod state;

pub use gateway::Gateway;
pub use heartbeat::QUIET_AFTER;
pub use reload::plan::RollbackPlan;
pub use reload::rollback::{EDIT_WARNING, RollbackError, roll_back, roll_back_in};
pub use reload::selection::serving_generation;
pub use roster::{forget_agent, other_configuration};
