//! The operations that edit the configuration file of a running gateway.

mod agents;
mod comments;
mod draft;
mod editor;
mod feeds;
mod lists;

pub use agents::NewAgent;
pub use editor::{AppliedEdit, ConfigEditor};
pub use feeds::NewFeed;
