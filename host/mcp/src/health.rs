//! Whether a server is failing one tenant, when to try it again, and the word to clients once it is back.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::{broadcast, watch};
use tokio::time::sleep;

use crate::error::UpstreamError;
use crate::list_kind::ListKind;

/// How long the last list stands in for one that fails: longer than a restart or a deployment.
const GRACE: Duration = Duration::from_secs(5 * 60);

/// The pause before a retry doubles between these, since a retry may start a child that only dies. The longest leaves
/// a server as long again to start, if clients are to hear of it within half a minute.
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);

/// The longest pause while a retry contacts nobody, and a person may be waiting to see the tools.
const PAUSE_FOR_PERSON: Duration = Duration::from_secs(4);

/// The pause starts short again only after this long without a retry, so a server that keeps dying stays slowed.
const CALM_AFTER: Duration = Duration::from_secs(60);

/// A few rounds of every kind. A listener that lags loses only repetitions.
const QUEUED_ANNOUNCEMENTS: usize = 16;

/// The failures of a server as one tenant has met them.
#[derive(Default)]
pub struct Health {
    /// Which lists must be given again before the server counts as back.
    due: watch::Sender<[bool; 4]>,
    state: Mutex<State>,
    announcements: OnceLock<broadcast::Sender<ListKind>>,
}

#[derive(Default)]
struct State {
    failing: [Option<Failing>; 4],
    /// Since when each list has been awaited.
    asked: [Option<Instant>; 4],
    last_retry: Option<Instant>,
    pause: Duration,
}

#[derive(Clone, Copy)]
struct Failing {
    since: Instant,
    has_expired: bool,
}

impl Health {
    /// Notes that the server was lost or could not be reached, so that any of its lists may change.
    pub fn note_outage(&self) {
        self.due.send_if_modified(|due| std::mem::replace(due, [true; 4]) != [true; 4]);
    }

    /// Notes that a list could not be had. Once that has gone on for too long, clients are told that it is gone.
    pub fn note_failure(&self, kind: ListKind, failure: &UpstreamError) {
        if failure.is_outage() {
            self.note_outage();
        }
        self.due.send_if_modified(|due| !std::mem::replace(&mut due[kind as usize], true));
        self.note_failure_at(kind, failure, Instant::now());
    }

    fn note_failure_at(&self, kind: ListKind, failure: &UpstreamError, now: Instant) {
        let mut state = self.state.lock();
        if failure.awaits_person() {
            // A call tells the person what to do, so the tools stay.
            (state.failing[kind as usize], state.pause) = (None, state.pause.min(PAUSE_FOR_PERSON));
            return;
        }
        let failing = state.failing[kind as usize].get_or_insert(Failing { since: now, has_expired: false });
        if now.duration_since(failing.since) >= GRACE && !std::mem::replace(&mut failing.has_expired, true) {
            self.announce(kind);
        }
    }

    /// Notes that a list has been given. If it was due and the server `has_list`, clients are told.
    pub fn note_listed(&self, kind: ListKind, has_list: bool) {
        let was_due = self.due.send_if_modified(|due| std::mem::take(&mut due[kind as usize]));
        let mut state = self.state.lock();
        state.failing[kind as usize] = None;
        if was_due && kind == ListKind::Tools {
            // The outage is over, and the next gets its own grace.
            state.failing = Default::default();
        }
        // One notification covers both, and a retry asks for resources last.
        let is_announced_later = kind == ListKind::Templates && self.is_due(ListKind::Resources);
        if was_due && has_list && !is_announced_later {
            self.announce(kind);
        }
    }

    /// Whether the last list of this kind may still stand in for one that fails.
    pub fn keeps_list(&self, kind: ListKind) -> bool {
        self.state.lock().failing[kind as usize].is_none_or(|failing| !failing.has_expired)
    }

    /// Notes that a list is being asked for, and returns for how long an earlier request has been unanswered.
    pub fn begin_listing(&self, kind: ListKind) -> Duration {
        self.state.lock().asked[kind as usize].get_or_insert_with(Instant::now).elapsed()
    }

    /// Notes that a request for a list has been answered or has failed.
    pub fn end_listing(&self, kind: ListKind) {
        self.state.lock().asked[kind as usize] = None;
    }

    /// Whether this list has not been given since the last failure.
    pub fn is_due(&self, kind: ListKind) -> bool {
        self.due.borrow()[kind as usize]
    }

    /// Waits until one of `kinds` is due.
    pub async fn until_due(&self, kinds: &[ListKind]) {
        let _ = self.due.subscribe().wait_for(|due| kinds.iter().any(|&kind| due[kind as usize])).await;
    }

    /// Waits until the server has listed its tools since the last failure. It makes no attempt of its own.
    pub async fn until_back(&self) {
        let _ = self.due.subscribe().wait_for(|due| !due[ListKind::Tools as usize]).await;
    }

    /// Waits until it is time for a retry, and returns whether it falls to this caller and not to another who waited.
    pub async fn retry_turn(&self) -> bool {
        let (last, pause) = {
            let state = self.state.lock();
            let is_calm = state.last_retry.is_none_or(|last| last.elapsed() >= CALM_AFTER);
            (state.last_retry, if is_calm { FIRST_PAUSE } else { state.pause })
        };
        sleep(pause.saturating_sub(last.map_or(pause, |last| last.elapsed())).max(FIRST_PAUSE)).await;
        let mut state = self.state.lock();
        let is_ours = state.last_retry == last;
        if is_ours {
            (state.last_retry, state.pause) = (Some(Instant::now()), (pause * 2).min(LONGEST_PAUSE));
        }
        is_ours
    }

    /// Subscribes to the lists that clients should ask for again.
    pub fn announcements(&self) -> broadcast::Receiver<ListKind> {
        self.announcements.get_or_init(|| broadcast::Sender::new(QUEUED_ANNOUNCEMENTS)).subscribe()
    }

    /// Tells the clients that listen to ask for this list again.
    pub fn announce(&self, kind: ListKind) {
        if let Some(announcements) = self.announcements.get() {
            let _ = announcements.send(kind);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_is_kept_through_the_grace_and_its_end_is_announced_once() {
        let (health, start) = (Health::default(), Instant::now());
        let announcements = health.announcements();
        for (after, is_kept, announced) in [(0, true, 0), (299, true, 0), (300, false, 1), (900, false, 1)] {
            let now = start + Duration::from_secs(after);
            health.note_failure_at(ListKind::Tools, &UpstreamError::Disconnected, now);
            assert_eq!((health.keeps_list(ListKind::Tools), announcements.len()), (is_kept, announced));
        }
        health.note_listed(ListKind::Tools, true);
        assert!(health.keeps_list(ListKind::Tools));
    }
}
