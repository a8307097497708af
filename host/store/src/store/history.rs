//! Stores a configuration's generations, its latest rollback, and the state of each machine's copy of it.

use std::sync::Arc;

use jiff::Timestamp;

use super::handle::Store;
use crate::error::Result;
use crate::types::{Contents, Manifest, NewGeneration, Rollback, SavedGeneration};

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
    /// Adds `new` for a gateway that served the generation `after` before it, and returns its time. Nothing is added
    /// if the gateway only catches up with others, nor, with none returned, if a rollback has overtaken it.
    pub async fn save_generation(
        &self,
        new: NewGeneration,
        after: Option<Timestamp>,
    ) -> Result<Option<Timestamp>> {
        let configuration = Arc::clone(&self.configuration);
        self.store.in_background(move |database| database.save_generation(&configuration, &new, after)).await
    }

    /// The saved generations, newest first.
    pub async fn generations(&self) -> Result<Vec<SavedGeneration>> {
        let configuration = Arc::clone(&self.configuration);
        self.store.in_background(move |database| database.generations(&configuration)).await
    }

    /// The contents of a generation's files, checked against their hashes.
    pub async fn contents(&self, files: Manifest) -> Result<Contents> {
        self.store.in_background(move |database| database.contents(&files)).await
    }

    /// The contents that have this hash, if the store still has them whole.
    pub async fn file(&self, sha256: String) -> Result<Option<Arc<[u8]>>> {
        self.store.in_background(move |database| database.file(&sha256)).await
    }

    /// Forgets the latest generation, and orders gateways to serve the one before it. Returns false, and does nothing,
    /// unless those two are `from` and `to`.
    pub async fn roll_back(&self, from: Timestamp, to: Timestamp) -> Result<bool> {
        let configuration = Arc::clone(&self.configuration);
        self.store.in_background(move |database| database.roll_back(&configuration, from, to)).await
    }

    /// The latest rollback, if there has been one.
    pub async fn rollback(&self) -> Result<Option<Rollback>> {
        let configuration = Arc::clone(&self.configuration);
        self.store.in_background(move |database| database.rollback(&configuration)).await
    }

    /// Adds `files` to those that the latest rollback has withdrawn.
    pub async fn withdraw(&self, files: Manifest) -> Result<()> {
        let configuration = Arc::clone(&self.configuration);
        self.store.in_background(move |database| database.withdraw(&configuration, files)).await
    }

    /// What was last saved for the copy of this configuration that `id` names.
    pub async fn replica(&self, id: String) -> Result<Option<String>> {
        let configuration = Arc::clone(&self.configuration);
        self.store.in_background(move |database| database.replica(&configuration, &id)).await
    }

    /// Saves the state of one copy.
    pub async fn save_replica(&self, id: String, state: String) -> Result<()> {
        let configuration = Arc::clone(&self.configuration);
        self.store.in_background(move |database| database.save_replica(&configuration, &id, &state)).await
    }
}
