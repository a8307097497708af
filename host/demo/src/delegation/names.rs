//! The names of the delegation demo's agents and files.

pub(super) const ORCHESTRATOR: &str = "orchestrator";
pub(super) const DATA: &str = "data-worker";
pub(super) const NOTIFICATION: &str = "notification-worker";
pub(super) const ARCHIVE: &str = "archive-worker";

pub(super) const CONFIGURATION: &str = "wardpost.toml";
pub(super) const DATABASE: &str = "shop.db";
pub(super) const FILE_LOG: &str = "files.log";
