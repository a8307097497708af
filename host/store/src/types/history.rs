//! Saved generations of a configuration, and rollbacks to them.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;

/// Files by path, each with the hash of its contents; none for one that was missing.
pub type Manifest = BTreeMap<String, Option<String>>;

/// Contents by hash.
pub type Contents = BTreeMap<String, Arc<[u8]>>;

/// A generation that was accepted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remembered {
    /// When. This is also its name.
    pub time: Timestamp,
    /// What it was made from.
    pub files: Manifest,
}

/// An order to serve a remembered generation instead of the files. It is kept until the next one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rollback {
    /// When it was given. This is also its name.
    pub time: Timestamp,
    /// What to serve.
    pub to: Remembered,
    /// The files that it and earlier ones went back from, newest first, less those that were accepted again. Of each,
    /// the store keeps the configuration's contents. Last come those that `History::withdraw` added, without any.
    pub withdrawn: Vec<Manifest>,
}

/// Files that a gateway has accepted, and what it knew then.
#[derive(Clone, Debug)]
pub struct NewGeneration {
    /// What it was made from.
    pub files: Manifest,
    /// The contents of those files.
    pub contents: Contents,
    /// The latest rollback that the gateway knew of.
    pub rollback: Option<Timestamp>,
    /// Withdrawn files that say the same, and so are accepted again with these.
    pub reinstated: Vec<Manifest>,
}
