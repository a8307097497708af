//! Decides which generation should serve: that of the files, or the target of a rollback. It changes nothing.

use std::path::Path;

use wardpost_generation::{Generation, Inputs, Keyring, LoadError, Loader};
use wardpost_store::{Manifest, NewGeneration, Rollback, Store};

use crate::reload::replica::{AcceptedFiles, Replica, RollbackHold};
use crate::reload::tracker::{HistoryEntry, HistoryTracker};

/// The outcome of one look at the files.
pub(crate) struct Selection {
    /// What should serve. If the files were refused it can only be a rollback's target.
    pub(crate) next: Result<Generation, LoadError>,
    /// Why the files were refused, if a rollback's target is `next`.
    pub(crate) refusal: Option<LoadError>,
    /// The replica's state once this has been acted on.
    pub(crate) replica: Replica,
    pub(crate) entry: Option<HistoryEntry>,
}

/// Reads the files through `disk`, and takes from `current` what has not changed.
pub(crate) async fn select(
    loader: &Loader,
    tracker: &HistoryTracker,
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

/// The generation that a gateway on `store` serves, and whether a rollback holds it in place of the files.
pub async fn serving_generation(
    loader: &Loader,
    store: Option<&Store>,
) -> Result<(Generation, bool), LoadError> {
    let mut disk = Inputs::default();
    let Some((store, path)) = store.zip(loader.path()) else {
        return Ok((loader.load(&mut disk, None).await?, false));
    };
    let selection = select(loader, &HistoryTracker::open(store, path).await?, &mut disk, None).await;
    Ok((selection.next?, selection.replica.is_held()))
}

struct Selector<'a> {
    loader: &'a Loader,
    tracker: &'a HistoryTracker,
    disk: &'a mut Inputs,
    current: Option<&'a Generation>,
    replica: Replica,
    entry: Option<HistoryEntry>,
}

impl Selector<'_> {
    /// What should serve, and why the files do not if they were refused.
    async fn follow(&mut self, rollback: &Rollback) -> (Result<Generation, LoadError>, Option<LoadError>) {
        self.replica.note_rollback(rollback);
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
        if self.replica.hold == RollbackHold::Held && self.disk.matches(&self.replica.files).await? {
            return Ok(None);
        }
        if self.replica.hold != RollbackHold::Ended
            && let Some(last) = self.replica.accepted.clone()
            && let Some(now) = self.same_policy_as(&last).await?
        {
            if self.replica.is_held() {
                if now.files == rollback.to.files && now.files == last.files {
                    // Only a refused edit had kept this machine from being spared.
                    self.replica.hold = RollbackHold::Spared;
                } else if now.files == last.files || now.keyring != last.keyring {
                    // A refused edit was undone, or keys were changed. A comment alone is how a rollback is ended.
                    let is_withdrawn = now.files != last.files && rollback.withdrawn.contains(&last.files);
                    let entry = is_withdrawn.then(|| HistoryEntry::Withdrawn(now.files.clone()));
                    let generation = self.hold(rollback, now).await?;
                    self.entry = entry;
                    return Ok(Some(generation));
                }
            }
        } else if self.replica.is_behind(rollback)
            && let Some(now) = self.withdrawn_with_other_keys(rollback).await?
        {
            return self.hold(rollback, now).await.map(Some);
        }
        self.load_files().await.map(Some)
    }

    /// Holds the files, which are `now`, and serves the rollback's target with their agents and keys.
    async fn hold(&mut self, rollback: &Rollback, now: AcceptedFiles) -> Result<Generation, LoadError> {
        let generation = self.load_target(rollback, now.keyring.clone()).await?;
        self.replica = Replica::held(rollback, now.files.clone(), Some(now));
        Ok(generation)
    }

    /// Withdrawn files are held also where they arrive late, or on a machine that is new.
    async fn hold_if_withdrawn(&mut self, rollback: &Rollback) -> Result<(), LoadError> {
        for files in &rollback.withdrawn {
            if self.disk.matches(files).await? {
                self.replica = Replica::held(rollback, files.clone(), None);
                break;
            }
        }
        Ok(())
    }

    /// The files, if they are withdrawn ones with other agents or keys.
    async fn withdrawn_with_other_keys(
        &mut self,
        rollback: &Rollback,
    ) -> Result<Option<AcceptedFiles>, LoadError> {
        if self.has_policy_of(&rollback.to.files).await? {
            return Ok(None);
        }
        for files in &rollback.withdrawn {
            if let Some(withdrawn) = self.version(files).await?
                && let Some(now) = self.same_policy_as(&withdrawn).await?
                && now.keyring != withdrawn.keyring
            {
                return Ok(Some(now));
            }
        }
        Ok(None)
    }

    async fn version(&self, files: &Manifest) -> Result<Option<AcceptedFiles>, LoadError> {
        let HistoryTracker { copies, history, path, .. } = self.tracker;
        Ok(copies.version(history, path, files).await?)
    }

    /// Whether the files have the same policy as `files`, which the rollback names.
    async fn has_policy_of(&mut self, files: &Manifest) -> Result<bool, LoadError> {
        let Some(version) = self.version(files).await? else { return Ok(false) };
        Ok(self.same_policy_as(&version).await?.is_some())
    }

    /// The files, if they differ from `last` at most in agents, keys and the configuration's comments and layout.
    async fn same_policy_as(&mut self, last: &AcceptedFiles) -> Result<Option<AcceptedFiles>, LoadError> {
        let Ok(config) = self.loader.table(self.disk).await else { return Ok(None) };
        let mut files = last.files.clone();
        files.extend(
            self.disk.manifest().into_iter().filter(|(path, _)| Path::new(path) == self.tracker.path),
        );
        let now = AcceptedFiles::new(files, config);
        let is_so = now.rest_sha256 == last.rest_sha256
            && (last.keyring == now.keyring || last.keyring.differs_only_in_keys(&now.keyring))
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
                replica.hold = RollbackHold::Edited;
            }
            return loaded;
        }

        let was_held = replica.is_held();
        if !was_held && replica.accepted.as_ref().is_some_and(|last| last.files == files) {
            return loaded;
        }

        if was_held {
            replica.hold = RollbackHold::Ended;
        }
        let (contents, mut reinstated) = (self.disk.contents(), Vec::new());
        // The files serve also if the store is down. Then nothing is reinstated, and a spared machine stays so.
        if let Some(rollback) = &self.tracker.rollback {
            let is_target =
                rollback.to.files == files || self.has_policy_of(&rollback.to.files).await.unwrap_or(true);
            if !is_target {
                self.replica.hold = RollbackHold::Ended;
            }
            for withdrawn in rollback.withdrawn.iter().filter(|_| !is_target) {
                if self.has_policy_of(withdrawn).await.unwrap_or(false) {
                    reinstated.push(withdrawn.clone());
                }
            }
        }
        self.replica.accepted = Some(AcceptedFiles::new(files.clone(), self.loader.table(self.disk).await?));
        let rollback = self.replica.rollback;
        self.entry = Some(HistoryEntry::Accepted(NewGeneration { files, contents, rollback, reinstated }));
        loaded
    }

    /// The rollback's target with the keys that were last accepted here, or else with those of the held files.
    async fn load_held(&mut self, rollback: &Rollback) -> Result<Generation, LoadError> {
        let accepted = match self.replica.accepted.take() {
            Some(accepted) => accepted,
            None => AcceptedFiles::new(self.replica.files.clone(), self.loader.table(self.disk).await?),
        };
        let keyring = self.replica.accepted.insert(accepted).keyring.clone();
        self.load_target(rollback, keyring).await
    }

    async fn load_target(&self, rollback: &Rollback, keyring: Keyring) -> Result<Generation, LoadError> {
        let contents = self.tracker.copies.target(&self.tracker.history, rollback).await?;
        let mut inputs = Inputs::remembered(&rollback.to.files, contents, keyring);
        let mut generation = self.loader.load(&mut inputs, self.current).await?;
        // Changing one of these would end the rollback.
        generation.protect(self.disk.paths());
        Ok(generation)
    }
}
