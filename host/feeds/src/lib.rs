//! Files that the gateway downloads for plugins. A download counts only once a generation has loaded with it.
//!
//! This crate is internal to Wardpost and makes no promise of stability.

mod archive;
mod cache;
mod download;
mod error;
mod refresh;
mod schedule;
mod shared_download;
mod subscription;
mod taxii;
mod update;
mod version;

pub use archive::unpack;
pub use cache::FeedCache;
pub use refresh::Refresher;
pub use subscription::{Subscription, subscribe};
pub use update::FeedUpdate;
pub use version::FeedVersion;
