//! Wardpost's pipeline and its front doors.
//!
//! This crate is internal to Wardpost and makes no promise of stability.

mod admin;
mod approvals;
mod chain;
mod credentials;
mod feeds;
mod folders;
mod gateway;
mod generation;
mod heartbeat;
mod hook;
mod http;
mod mcp;
mod metrics;
mod pipeline;
mod reload;
mod replay;
mod retention;
mod roster;

pub use chain::rotate_signing_key;
pub use folders::{cache_folder, state_folder, store_location};
pub use gateway::Gateway;
pub use generation::{
    Configuration, Generation, LoadError, Options, Purpose, Stamp, Target, describe, stamp,
};
pub use hook::HookEvent;
pub use http::{Tls, serve};
pub use mcp::{Guarded, LocalAgent, WrapError, wrap};
pub use pipeline::{Rehearsal, Rehearsed, Request, Scene};
pub use reload::{RollbackError, roll_back};
pub use replay::{Recorded, Replay, Replayed};

use chain::Claims;
use pipeline::{Earlier, Permitted};
