//! What a call reads about its run, and what its record adds to it.

use jiff::Timestamp;
use wardpost_model::{Event, Run};

/// A run ends after this long without a call: longer than a person's pause within one task, and short enough that the
/// next task starts clean.
pub(crate) const IDLE_MICROSECONDS: i64 = 30 * 60 * 1_000_000;

/// A run's idle clock moves in steps of a second, which spares most commits a page.
pub(crate) const CLOCK_STEP_MICROSECONDS: i64 = 1_000_000;

/// An event to record, with the changes to its run that are committed in the same transaction.
#[derive(Debug)]
pub struct AuditEntry {
    /// What to record.
    pub event: Event,
    /// The run that it belongs to, whose idle clock starts again.
    pub run: Option<RunUpdate>,
}

/// What an event adds to its run.
#[derive(Clone, Debug, Default)]
pub struct RunUpdate {
    /// The run's id.
    pub id: String,
    /// Labels to add. A run has at most [`wardpost_model::MAX_RUN_LABELS`].
    pub labels: Vec<String>,
    /// Markers that its agent is given in place of hidden text. They are remembered for all runs.
    pub markers: Vec<String>,
}

/// Everything that an ordinary call needs from the store before it is judged.
#[derive(Clone, Debug)]
pub struct RunState {
    /// Its run.
    pub run: Run,
    /// False if no agent at all is suspended.
    pub may_be_suspended: bool,
    /// False if no approval or denial by a person is in force at all.
    pub may_have_approval_decision: bool,
}

/// How a run is looked up.
#[derive(Clone, Copy)]
pub(crate) enum RunKey<'a> {
    /// The current run of an agent, or of `agent/name`. It must not have gone idle.
    Owner(&'a str),
    /// The run with this id, whether or not it has ended.
    Id(&'a str),
}

/// A run as the database has it.
pub(crate) struct StoredRun {
    pub(crate) state: RunState,
    /// In microseconds since 1970.
    pub(crate) last_active: i64,
    /// False once it has been reset, or another run has taken its place.
    pub(crate) is_latest: bool,
}

impl StoredRun {
    /// Whether its owner's next call belongs to it.
    pub(crate) fn is_current(&self, now: Timestamp) -> bool {
        self.is_latest && self.last_active > now.as_microsecond() - IDLE_MICROSECONDS
    }

    /// Whether a call at `now` moves its idle clock.
    pub(crate) fn needs_touch(&self, now: Timestamp) -> bool {
        self.last_active < now.as_microsecond() - CLOCK_STEP_MICROSECONDS
    }
}
