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
mod redaction;
mod reload;
mod replay;
mod retention;
mod roster;
mod saves;

pub use chain::rotate_signing_key;
pub use folders::{cache_folder, state_folder, store_location};
pub use gateway::Gateway;
pub use generation::{Configuration, Generation, LoadError, Options, Purpose, Target, describe};
pub use hook::HookEvent;
pub use http::{Tls, serve};
pub use mcp::{Guarded, LocalAgent, WrapError, wrap};
pub use pipeline::{Rehearsal, Rehearsed, Request, Scene, shortened_to};
pub use reload::{RollbackError, RollbackPlan, roll_back};
pub use replay::{Recorded, Replay, Replayed};
pub use saves::{Stamp, Unfinished, is_open_for_writing, stamp};

use chain::Claims;
use pipeline::{Earlier, Permitted};
