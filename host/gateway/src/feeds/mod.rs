//! Files that the gateway downloads for plugins. A download counts only once a generation has loaded with it.

mod download;
mod refresh;
mod shelf;
mod subscription;

pub(crate) use refresh::{Offer, Refresher};
pub(crate) use shelf::Shelf;
pub(crate) use subscription::{Subscription, subscribe};

use jiff::Timestamp;

use crate::generation::File;

/// A feed as its server once gave it.
#[derive(Clone)]
pub(crate) struct Edition {
    pub(crate) file: File,
    etag: Option<String>,
    /// When the server last gave it, or said that it had not changed.
    time: Timestamp,
}
