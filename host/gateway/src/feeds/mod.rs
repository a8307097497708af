//! Files that the gateway downloads for plugins. A download counts only once a generation has loaded with it.

mod archive;
mod download;
mod offer;
mod refresh;
mod schedule;
mod shared_download;
mod shelf;
mod subscription;
mod taxii;

pub(crate) use archive::unpack;
pub(crate) use offer::Offer;
pub(crate) use refresh::Refresher;
pub(crate) use shelf::Shelf;
pub(crate) use subscription::{Subscription, subscribe};

use jiff::Timestamp;

use crate::generation::File;

const INCOMPLETE: &str = "its TAXII server has more pages than could be followed";

/// A feed as its server once gave it.
#[derive(Clone)]
pub(crate) struct Edition {
    pub(crate) file: File,
    etag: Option<String>,
    /// When the server last gave it, or said that it had not changed.
    time: Timestamp,
}
