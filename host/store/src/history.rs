//! The generations that a configuration has had, and whether it has been rolled back to one.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;

use crate::{Result, Store};

/// Files by path, each with the hash of its contents; none for one that was missing.
pub type Manifest = BTreeMap<String, Option<String>>;

/// Contents by hash.
pub type Contents = BTreeMap<String, Arc<[u8]>>;

/// A generation that was accepted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remembered {
    pub(crate) id: i64,
    /// When.
    pub time: Timestamp,
    /// What it was made from.
    pub files: Manifest,
}

/// An order to serve a remembered generation instead of the files.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rollback {
    /// The files as they were when it was given. It holds only while they are so.
    pub on_disk: Manifest,
    /// What to serve.
    pub to: Remembered,
}

/// One configuration's history.
#[derive(Clone)]
pub struct History {
    store: Store,
    configuration: Arc<str>,
}

impl Store {
    /// The history of the configuration at this path.
    pub fn history(&self, configuration: &str) -> History {
        History { store: self.clone(), configuration: configuration.into() }
    }
}

impl History {
    /// Adds a generation, unless it is the latest already or a rollback holds.
    pub async fn remember(&self, files: Manifest, contents: Contents) -> Result<()> {
        let configuration = Arc::clone(&self.configuration);
        self.store.aside(move |database| database.remember(&configuration, &files, &contents)).await
    }

    /// The remembered generations, newest first.
    pub async fn generations(&self) -> Result<Vec<Remembered>> {
        let configuration = Arc::clone(&self.configuration);
        self.store.aside(move |database| database.generations(&configuration)).await
    }

    /// The contents of a generation's files, checked against their hashes.
    pub async fn contents(&self, generation: &Remembered) -> Result<Contents> {
        let files = generation.files.clone();
        self.store.aside(move |database| database.contents(&files)).await
    }

    /// Forgets every generation after `to`, and has gateways serve it while the files are as `on_disk` says.
    pub async fn roll_back(&self, rollback: Rollback) -> Result<()> {
        let configuration = Arc::clone(&self.configuration);
        self.store.aside(move |database| database.roll_back(&configuration, &rollback)).await
    }

    /// The rollback in force, if there is one.
    pub async fn rollback(&self) -> Result<Option<Rollback>> {
        let configuration = Arc::clone(&self.configuration);
        self.store.aside(move |database| database.rollback(&configuration)).await
    }

    /// Ends `rollback`, because the files have changed. A later one stays.
    pub async fn release(&self, rollback: Rollback) -> Result<()> {
        let configuration = Arc::clone(&self.configuration);
        self.store.aside(move |database| database.release(&configuration, &rollback.on_disk)).await
    }
}
