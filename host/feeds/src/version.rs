//! One downloaded version of a feed.

use jiff::Timestamp;
use wardpost_model::HashedFile;

/// A feed's contents as its server once gave them.
#[derive(Clone)]
pub struct FeedVersion {
    /// The contents.
    pub file: HashedFile,
    pub(crate) etag: Option<String>,
    /// When the server last gave it, or said that it had not changed.
    pub(crate) time: Timestamp,
}
