//! Saved generations of a configuration, and rollbacks to them.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;

/// Files by path, each with the hash of its contents; none for one that was missing.
pub type Manifest = BTreeMap<String, Option<String>>;

/// The contents of files, by their hashes.
pub type Contents = BTreeMap<String, Arc<[u8]>>;

/// An accepted generation, as the store has saved it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SavedGeneration {
    /// When it was accepted, which also identifies it.
    pub time: Timestamp,
    /// The files that it was made from.
    pub files: Manifest,
}

/// An order to serve a saved generation instead of the files. It is kept until the next one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rollback {
    /// When it was ordered, which also identifies it.
    pub time: Timestamp,
    /// The generation to serve.
    pub to: SavedGeneration,
    /// The files that it and earlier ones went back from, newest first, less those that were accepted again. Of each,
    /// the store keeps the configuration's contents. Last come those that `History::withdraw` added, without any.
    pub withdrawn: Vec<Manifest>,
}

/// A generation that a gateway has accepted and asks the store to save.
#[derive(Clone, Debug)]
pub struct NewGeneration {
    /// The files that it was made from.
    pub files: Manifest,
    /// The contents of those files.
    pub contents: Contents,
    /// The latest rollback that the gateway knew of.
    pub rollback: Option<Timestamp>,
    /// Withdrawn files with the same meaning, and so are accepted again with these.
    pub reinstated: Vec<Manifest>,
}

/// One saved version of one of the configurations that share a store.
pub struct SavedConfiguration {
    /// The path by which the store knows the configuration.
    pub path: String,
    /// The configuration's own file.
    pub contents: Arc<[u8]>,
    /// All the files of that generation.
    pub files: Manifest,
}
