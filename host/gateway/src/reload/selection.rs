//! Decides which generation should serve: that of the files, or the target of a rollback. It changes nothing.

use std::path::Path;

use wardpost_store::{NewGeneration, Rollback};

use super::replica::{Accepted, Hold, Replica};
use super::tracker::{HistoryEntry, Tracker};
use crate::generation::{Inputs, Keyring, Loader};
use crate::{Generation, LoadError};

/// The outcome of one look at the files.
pub(super) struct Selection {
    /// What should serve. If the files were refused it can only be a rollback's target.
    pub(super) next: Result<Generation, LoadError>,
    /// Why the files were refused, if a rollback's target is `next`.
    pub(super) refusal: Option<LoadError>,
    /// The replica's state once this has been acted on.
    pub(super) replica: Replica,
    pub(super) entry: Option<HistoryEntry>,
}

/// Reads the files through `disk`, and takes from `current` what has not changed.
pub(super) async fn select(
    loader: &Loader,
    tracker: &Tracker,
    disk: &mut Inputs,
    current: Option<&Generation>,
) -> Selection {
    let mut selector =
        Selector { loader, tracker, disk, current, replica: tracker.replica.clone(), entry: None };
    let (next, refusal) = match &tracker.rollback {
        Some(rollback) => selector.follow(rollback).await,
        None => (selector.load_files().await, None),
    };
    Selection { next, refusal, replica: selector.replica, entry: selector.entry }
}

struct Selector<'a> {
    loader: &'a Loader,
    tracker: &'a Tracker,
    disk: &'a mut Inputs,
    current: Option<&'a Generation>,
    replica: Replica,
    entry: Option<HistoryEntry>,
}

impl Selector<'_> {
    /// What should serve, and why the files do not if they were refused.
    async fn follow(&mut self, rollback: &Rollback) -> (Result<Generation, LoadError>, Option<LoadError>) {
        self.replica.hear_of(rollback);
        match self.try_files(rollback).await {
            Ok(Some(generation)) => (Ok(generation), None),
            Ok(None) => (self.load_held(rollback).await, None),
            Err(error) if self.replica.is_held() => (self.load_held(rollback).await, Some(error)),
            Err(error) => (Err(error), None),
        }
    }

    /// The generation that the files call for, or none if the rollback holds them and they are unchanged.
    async fn try_files(&mut self, rollback: &Rollback) -> Result<Option<Generation>, LoadError> {
        // Comparisons start with the configuration once it has been read, and report its errors.
        let _ = self.disk.read(&self.tracker.path).await;
        if self.replica.is_behind(rollback) {
            self.hold_if_withdrawn(rollback).await?;
        }
        if self.replica.hold == Hold::Held && self.disk.matches(&self.replica.files).await? {
            return Ok(None);
        }
        if self.replica.is_held()
            && let Some(edited) = self.edit_of_keys().await?
        {
            let generation = self.load_target(rollback, edited.keyring.clone()).await?;
            self.entry = Some(HistoryEntry::Withdrawn(edited.files.clone()));
            self.replica.files = edited.files.clone();
            (self.replica.accepted, self.replica.refusal, self.replica.hold) =
                (Some(edited), None, Hold::Held);
            return Ok(Some(generation));
        }
        self.load_files().await.map(Some)
    }

    /// Withdrawn files are held also where they arrive late, or on a machine that is new.
    async fn hold_if_withdrawn(&mut self, rollback: &Rollback) -> Result<(), LoadError> {
        for files in &rollback.withdrawn {
            if self.disk.matches(files).await? {
                self.replica = Replica {
                    files: files.clone(),
                    refusal: None,
                    accepted: None,
                    generation: Some(rollback.to.time),
                    rollback: Some(rollback.time),
                    hold: Hold::Held,
                };
                break;
            }
        }
        Ok(())
    }

    /// The files, if they differ from the last accepted ones only in which agents and keys there are.
    async fn edit_of_keys(&mut self) -> Result<Option<Accepted>, LoadError> {
        let (Ok(config), Some(last)) = (self.loader.table(self.disk).await, &self.replica.accepted) else {
            return Ok(None);
        };
        let mut files = last.files.clone();
        files.extend(
            self.disk.manifest().into_iter().filter(|(path, _)| Path::new(path) == self.tracker.path),
        );
        let now = Accepted::new(files, config);
        let is_so = now.rest_sha256 == last.rest_sha256
            && last.keyring.differs_only_in_keys(&now.keyring)
            && self.disk.matches(&now.files).await?;
        Ok(is_so.then_some(now))
    }

    async fn load_files(&mut self) -> Result<Generation, LoadError> {
        let loaded = self.loader.load(self.disk, self.current).await;
        self.disk.check_finished()?;
        let (files, replica) = (self.disk.manifest(), &mut self.replica);
        replica.files = files.clone();
        replica.refusal = loaded.as_ref().err().map(ToString::to_string);
        if loaded.is_err() {
            if replica.is_held() {
                replica.hold = Hold::Edited;
            }
            return loaded;
        }

        let is_target = self.tracker.rollback.as_ref().is_none_or(|rollback| rollback.to.files == files);
        let was_held = replica.is_held();
        if was_held || !is_target {
            replica.hold = Hold::Ended;
        }
        if was_held || replica.accepted.as_ref().is_none_or(|last| last.files != files) {
            replica.accepted = Some(Accepted::new(files.clone(), self.loader.table(self.disk).await?));
            let (contents, rollback) = (self.disk.contents(), replica.rollback);
            self.entry = Some(HistoryEntry::Accepted(NewGeneration { files, contents, rollback }));
        }
        loaded
    }

    /// The rollback's target with the keys that were last accepted here, or else with those of the held files.
    async fn load_held(&mut self, rollback: &Rollback) -> Result<Generation, LoadError> {
        let accepted = match self.replica.accepted.take() {
            Some(accepted) => accepted,
            None => Accepted::new(self.replica.files.clone(), self.loader.table(self.disk).await?),
        };
        let keyring = self.replica.accepted.insert(accepted).keyring.clone();
        self.load_target(rollback, keyring).await
    }

    async fn load_target(&self, rollback: &Rollback, keyring: Keyring) -> Result<Generation, LoadError> {
        let contents = self.tracker.history.contents(rollback.to.files.clone()).await?;
        let mut inputs = Inputs::remembered(&rollback.to.files, &contents, keyring);
        let mut generation = self.loader.load(&mut inputs, self.current).await?;
        // Changing one of these would end the rollback.
        generation.protected.add(self.disk.paths());
        Ok(generation)
    }
}
