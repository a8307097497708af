//! The one task that changes which generation serves, when files are saved, a feed is updated or a rollback is ordered.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::time::sleep;
use wardpost_feeds::{FeedUpdate, Refresher};
use wardpost_generation::{Generation, Inputs, LoadError, Loader, Purpose};
use wardpost_store::Store;
use wardpost_watch::Saves;

use crate::reload::replica::RollbackHold;
use crate::reload::retry::Retry;
use crate::reload::selection::{Selection, select};
use crate::reload::tracker::HistoryTracker;
use crate::reload::trigger::ReloadTrigger;
use crate::reload::wait;
use crate::state::{GatewayState, RollbackStatus};

/// Files that are replaced together, such as a configuration and its cases, follow each other within this time.
const SETTLE: Duration = Duration::from_millis(40);

/// A file that never rests must not keep a rollback waiting for more than about half a second.
const SETTLE_ROUNDS: usize = 12;

/// Watches a configuration's files, its feeds and the store's rollbacks, and publishes the generation that they call for.
pub(crate) struct Reloader {
    loader: Loader,
    saves: Arc<Saves>,
    /// None if the configuration is no file, and so has nothing to reload.
    tracker: Option<HistoryTracker>,
    /// The files as they were at the last attempt, whatever came of it.
    seen: Inputs,
    /// Since when a file has been unfinished, until that has been reported.
    waiting_since: Option<Instant>,
    /// Set if the last attempt must be made again even with the same files.
    retry: Option<Retry>,
}

impl Reloader {
    /// Opens the store that the configuration names, and loads the first generation.
    pub(crate) async fn start(
        loader: Loader,
        purpose: &Purpose,
    ) -> Result<(Self, Store, Generation), LoadError> {
        let patience = if matches!(purpose, Purpose::Hook) { wait::SAVE_TIME } else { wait::START_TIME };
        let (deadline, saves) = (Instant::now() + patience, Arc::default());
        let store = wait::open_store(&loader, &saves, deadline).await?;
        let mut reloader =
            Self { loader, saves, tracker: None, seen: Inputs::default(), waiting_since: None, retry: None };
        let first = match reloader.loader.path() {
            Some(path) => reloader.load_first(HistoryTracker::open(&store, path).await?, deadline).await?,
            None => reloader.loader.load(&mut reloader.seen, None).await?,
        };
        Ok((reloader, store, first))
    }

    async fn load_first(
        &mut self,
        mut tracker: HistoryTracker,
        deadline: Instant,
    ) -> Result<Generation, LoadError> {
        tracker.recall_files(&self.saves).await?;
        let Selection { next, refusal, replica, entry } = loop {
            self.seen = Inputs::saved(&self.saves);
            let selection = select(&self.loader, &tracker, &mut self.seen, None).await;
            if !wait::for_save(&self.seen, deadline).await? {
                break selection;
            }
            tracker.poll().await;
        };
        // Files that other processes serve are not at fault if this one lacks a variable.
        if next.is_ok() || replica.files != tracker.replica.files {
            tracker.update(replica, entry).await;
        }
        let first = next?;
        if let Some(refusal) = refusal {
            tracing::error!("the files were refused: {refusal}");
            self.retry = Some(Retry::at_once());
        }
        log_rollback_state(&tracker);
        self.tracker = Some(tracker);
        Ok(first)
    }

    /// Why the files were refused, where a rollback's target serves in their place.
    pub(crate) fn refusal(&self) -> Option<String> {
        self.tracker.as_ref()?.replica.refusal.clone()
    }

    pub(crate) fn rollback_status(&self) -> RollbackStatus {
        let replica = self.tracker.as_ref().map(|tracker| &tracker.replica);
        replica
            .map(|replica| RollbackStatus { time: replica.rollback, is_held: replica.is_held() })
            .unwrap_or_default()
    }

    /// Starts watching at once, and returns the task that acts on what is seen.
    pub(crate) fn watch(mut self, state: Arc<GatewayState>) -> impl Future<Output = ()> {
        // With nothing to reload, a hang-up should end the process as usual.
        let mut trigger = self
            .tracker
            .is_some()
            .then(|| ReloadTrigger::new(state.store().changes(), Arc::clone(&self.saves)));
        trigger.iter_mut().for_each(|trigger| trigger.watch(self.seen.folders()));
        async move {
            let Some(mut trigger) = trigger else { return };
            let mut forced = false;
            let mut refresher = Refresher::default();
            loop {
                let serving = state.generation();
                refresher.follow(serving.number(), serving.subscriptions(), serving.feed_cache());
                // Kept, it would keep its plugins and processes past the next reload.
                drop(serving);
                if let Some(tracker) = &mut self.tracker {
                    tracker.keep_copies().await;
                }
                let mut hung_up = false;
                while !hung_up && !self.is_due(&state).await {
                    tokio::select! {
                        is_hang_up = trigger.wait() => hung_up = is_hang_up,
                        () = sleep(wait::LOOK), if self.waiting_since.is_some() => {}
                        Some(update) = refresher.updates.recv() => self.try_feed_update(&state, update).await,
                    }
                }
                if hung_up {
                    forced = true;
                    self.saves.events.forget_writers();
                }
                self.settle().await;
                let is_done = self.attempt(&state, forced).await;
                forced &= !is_done;
                trigger.watch(self.seen.folders());
            }
        }
    }

    /// Says whether there is cause for an attempt. Meanwhile it gives the store what that has missed.
    async fn is_due(&mut self, state: &GatewayState) -> bool {
        let Some(tracker) = &mut self.tracker else { return false };
        if self.seen.touched() {
            return true;
        }
        state.reload_log.flush(state.store()).await;
        // The first failure was reported.
        let _ = tracker.flush().await;
        if self.waiting_since.take_if(|since| since.elapsed() > wait::SAVE_TIME).is_some()
            && let Err(unfinished) = self.seen.check_finished()
        {
            state.refuse(unfinished.to_string()).await;
        }
        tracker.poll().await || self.retry.is_some_and(Retry::is_due)
    }

    async fn settle(&self) {
        let mut before = self.seen.stamps();
        for _ in 0..SETTLE_ROUNDS {
            sleep(SETTLE).await;
            if std::mem::replace(&mut before, self.seen.stamps()) == before {
                return;
            }
        }
    }

    /// Builds the next generation aside and publishes the outcome. Returns false if the files were not final.
    async fn attempt(&mut self, state: &GatewayState, forced: bool) -> bool {
        let Some(tracker) = &mut self.tracker else { return true };
        let is_new_rollback = tracker.poll().await;
        let last = std::mem::replace(&mut self.seen, Inputs::saved(&self.saves)).manifest();
        let started = Instant::now();
        let Selection { next, refusal, replica, entry } =
            select(&self.loader, tracker, &mut self.seen, Some(&state.generation())).await;
        // A rollback's target does not depend on the files, so it need not wait for them to stop changing.
        if self.seen.touched() && !(is_new_rollback && replica.is_held()) {
            self.retry = Some(Retry::at_once());
            return false;
        }
        let is_held = replica.is_held();
        let is_news = is_new_rollback || entry.is_some() || is_held != tracker.replica.is_held();
        tracker.update(replica, entry).await;
        if is_news {
            log_rollback_state(tracker);
        }

        let (next, mut error) = next.map_or_else(|error| (None, Some(error)), |next| (Some(next), refusal));
        let unfinished = self.seen.check_finished().err();
        self.waiting_since = unfinished.as_ref().map(|_| self.waiting_since.unwrap_or_else(Instant::now));
        if let Some(unfinished) = &unfinished {
            wait::announce(unfinished);
            // A save under way is no failure, but a rollback's target that does not load is one.
            error.take_if(|_| !is_held || next.is_some());
        }
        let is_repeat = !forced && last == self.seen.manifest();
        self.retry =
            error.as_ref().map(|error| Retry::after(error, started, self.retry.filter(|_| is_repeat)));

        // A refusal stays on show through a rollback, and while the next save is under way.
        let (shown, error) = (state.reload_error.lock().clone(), error.map(|error| error.to_string()));
        let standing = if unfinished.is_some() { shown.clone() } else { error.clone().or(self.refusal()) };
        *state.rollback.lock() = self.rollback_status();
        let current = state.generation();
        match next {
            Some(next) if next.policy().sha256() != current.policy().sha256() => {
                state.publish(next, is_held, standing).await
            }
            Some(_) if error.is_none() && (forced || standing != shown) => {
                *state.reload_error.lock() = standing;
                tracing::info!("generation {} is live, and stays", current.number());
            }
            _ => {}
        }
        if let Some(error) = error.filter(|error| !is_repeat || Some(error) != shown.as_ref()) {
            state.refuse(error).await;
        }
        unfinished.is_none()
    }

    /// Tries the serving generation with a new copy of a feed. The history is of files, and never hears of it.
    async fn try_feed_update(&self, state: &GatewayState, update: FeedUpdate) {
        let current = state.generation();
        // Its subscription may have ended while it waited.
        if !current.subscriptions().iter().any(|feed| Arc::ptr_eq(feed, &update.subscription)) {
            return;
        }
        let outcome = match self.loader.load_with_update(&current, &update).await {
            Ok(mut next) => {
                if self.rollback_status().is_held {
                    next.protect(self.seen.paths());
                }
                let going_live = state.publish_feed(next, &update.subscription);
                update.subscription.accept(update.version, going_live).await;
                Ok(())
            }
            Err(error) => Err(format!("the download was refused: {error}")),
        };
        let _ = update.answer.send(outcome);
    }
}

fn log_rollback_state(HistoryTracker { replica, rollback, .. }: &HistoryTracker) {
    if replica.is_held() {
        tracing::warn!(
            "this configuration was rolled back; an earlier generation serves, with today's agents and keys, until \
             something else in its files changes"
        );
    } else if rollback.is_some() && replica.hold == RollbackHold::Spared {
        tracing::info!("the fleet was rolled back to the files that this gateway has; it serves its own");
    }
}
