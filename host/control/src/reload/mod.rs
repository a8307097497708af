//! Changes which generation serves, when files are saved, a feed is updated or a rollback is ordered.

pub(crate) mod copies;
pub(crate) mod plan;
pub(crate) mod reloader;
pub(crate) mod replica;
pub(crate) mod retry;
pub(crate) mod rollback;
pub(crate) mod selection;
pub(crate) mod tracker;
pub(crate) mod trigger;
pub(crate) mod wait;
