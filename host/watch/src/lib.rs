//! Notices when files change, and tells a finished save from one that is under way.
//!
//! This crate is internal to Wardpost and makes no promise of stability.

mod events;
mod extent;
mod limits;
mod saves;
mod stamp;
mod times;
#[cfg(target_os = "linux")]
mod writers;

pub use events::Events;
pub use saves::{Saves, Unfinished, is_open_for_writing, is_recent};
pub use stamp::{Stamp, stamp, stamp_of};
