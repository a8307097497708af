//! Lets a model behind an OpenAI-compatible endpoint work through a task by tool calls.
//!
//! This crate is internal to Wardpost and makes no promise of stability.

mod conversation;
mod error;
mod model;

use std::time::Duration;

pub use conversation::Tool;
pub use error::Error;
pub use model::Model;

/// The limits on one task.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Replies of the model.
    pub turns: usize,
    /// Tool calls in one reply.
    pub calls_per_turn: usize,
    /// The whole task, with its tool calls and waits.
    pub time: Duration,
    /// A request, which holds the conversation so far, or a reply.
    pub bytes: usize,
    /// Tries of one request.
    pub attempts: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            // A few tools and a few mistakes. A model that needs more is going in circles, at a price.
            turns: 12,
            calls_per_turn: 16,
            // Less than a gateway waits for a worker, so that the delegator learns the cause.
            time: Duration::from_secs(240),
            // About a million tokens, which is the largest context on offer.
            bytes: 4 << 20,
            // Outlasts a passing overload, but not a spent quota.
            attempts: 4,
        }
    }
}
