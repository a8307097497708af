//! Notices when files change, and tells a finished save from one that is under way.
//!
//! This crate is internal to Wardpost and makes no promise of stability.

mod events;
mod limits;
mod saves;
mod size;
mod snapshot;
mod stamp;
mod times;
mod watcher;
#[cfg(target_os = "linux")]
mod writers;

pub use events::Events;
pub use saves::{Saves, Unfinished, is_recent};
pub use snapshot::Snapshot;
pub use stamp::{Stamp, stamp, stamp_of};
pub use watcher::{FileWatcher, POLL_INTERVAL};
