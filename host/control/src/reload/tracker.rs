//! Keeps a replica's state and its accepted generations in the store, and holds them back while that is down.

use std::collections::VecDeque;
use std::path::PathBuf;

use wardpost_store::{Error, History, Manifest, NewGeneration, Rollback, Store};
use wardpost_watch::Saves;
use wardpost_watch::is_recent;

use crate::reload::copies::RollbackFiles;
use crate::reload::replica::{self, Replica, RollbackHold};

/// As many as the store keeps.
const MAX_WAITING: usize = 5;

/// What this machine knows of its configuration's history, and what the store has yet to be told.
pub(crate) struct HistoryTracker {
    pub(crate) history: History,
    /// The configuration's file.
    pub(crate) path: PathBuf,
    id: String,
    pub(crate) replica: Replica,
    /// The latest that the store was seen to have.
    pub(crate) rollback: Option<Rollback>,
    /// Of `rollback`.
    pub(crate) copies: RollbackFiles,
    /// What the store has of `replica`.
    saved: Replica,
    /// Accepted, and not in the store yet; oldest first.
    generations: VecDeque<NewGeneration>,
    /// Files that the rollback now holds too, and that the store has not been told of.
    withdrawn: Option<Manifest>,
}

/// What a look at the files adds to the history.
pub(crate) enum HistoryEntry {
    Accepted(NewGeneration),
    Withdrawn(Manifest),
}

impl HistoryTracker {
    pub(crate) async fn open(store: &Store, path: PathBuf) -> Result<Self, Error> {
        let (history, id) = (store.history(&path.to_string_lossy()), replica::id(&path));
        // State that cannot be read is as good as none: the files are then known by their contents.
        let saved = history.replica(id.clone()).await?.and_then(|state| serde_json::from_str(&state).ok());
        let saved: Replica = saved.unwrap_or_default();
        let mut replica = saved.clone();
        // Only in a fleet may a newcomer with older files be lagging. On one machine they were put back.
        if replica.is_new() && !store.location().is_remote() {
            replica.generation = history.generations().await?.first().map(|latest| latest.time);
        }
        let rollback = history.rollback().await?;
        Ok(Self {
            history,
            path,
            id,
            replica,
            rollback,
            copies: RollbackFiles::default(),
            saved,
            generations: VecDeque::new(),
            withdrawn: None,
        })
    }

    /// Looks for a new rollback, and says whether there is one to follow. While the store is down, the last stands.
    pub(crate) async fn poll(&mut self) -> bool {
        if let Ok(Some(rollback)) = self.history.rollback().await {
            if self.rollback.as_ref().is_none_or(|known| known.time != rollback.time) {
                self.copies = RollbackFiles::default();
            }
            self.rollback = Some(rollback);
        }
        self.rollback.as_ref().is_some_and(|rollback| Some(rollback.time) != self.replica.rollback)
    }

    /// Keeps in memory what the rollback may need during an outage of the store, until it has ended here.
    pub(crate) async fn keep_copies(&mut self) {
        match &self.rollback {
            // What fails now is read, and reported, when it is needed.
            Some(rollback) if self.replica.hold != RollbackHold::Ended => {
                let _ = self.copies.fill(&self.history, &self.path, rollback).await;
            }
            _ => self.copies = RollbackFiles::default(),
        }
    }

    /// Tells `saves` what each file that has just changed held when it was last accepted here.
    pub(crate) async fn recall_files(&self, saves: &Saves) -> Result<(), Error> {
        for (path, sha256) in self.replica.accepted.iter().flat_map(|last| &last.files) {
            if let Some(sha256) = sha256
                && is_recent(path.as_ref())
                && let Some(contents) = self.history.file(sha256.clone()).await?
            {
                saves.recall(path.as_ref(), &contents);
            }
        }
        Ok(())
    }

    pub(crate) async fn update(&mut self, replica: Replica, entry: Option<HistoryEntry>) {
        self.replica = replica;
        match entry {
            Some(HistoryEntry::Accepted(generation)) => {
                if self.generations.len() == MAX_WAITING {
                    self.generations.pop_front();
                }
                self.generations.push_back(generation);
            }
            Some(HistoryEntry::Withdrawn(files)) => self.withdrawn = Some(files),
            None => {}
        }
        if let Err(error) = self.flush().await {
            tracing::error!(
                "`wardpost rollback` will not know of this change until the store is back: {error}"
            );
        }
    }

    /// The replica's state goes last, so whoever finds it up to date knows that the history is too.
    pub(crate) async fn flush(&mut self) -> Result<(), Error> {
        if let Some(files) = &self.withdrawn {
            self.history.withdraw(files.clone()).await?;
            self.withdrawn = None;
        }
        while let Some(generation) = self.generations.front().cloned() {
            let remembered = self.history.save_generation(generation, self.replica.generation).await?;
            self.replica.generation = remembered.or(self.replica.generation);
            self.generations.pop_front();
        }
        if self.replica != self.saved {
            self.history.save_replica(self.id.clone(), serde_json::json!(self.replica).to_string()).await?;
            self.saved = self.replica.clone();
        }
        Ok(())
    }
}
