//! The operations that edit the configuration file.

mod admins;
mod agents;
mod comments;
mod document;
mod draft;
mod editor;
mod feeds;
mod lists;

pub use admins::NewNamedKey;
pub use agents::NewAgent;
pub use editor::{AppliedEdit, ConfigEditor};
pub use feeds::NewFeed;
