//! What a call reads about its run, and what its record adds to it.

use std::sync::Arc;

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
    /// The current runs of its agent and of that agent's windows. Empty for a named run, and if there are no windows.
    pub siblings: Arc<[SiblingRun]>,
}

/// An agent's own current run, or that of one of its windows.
#[derive(Clone, Debug)]
pub struct SiblingRun {
    /// The run's id.
    pub id: String,
    /// The name of its window. None for the agent's own run.
    pub window: Option<String>,
    /// Its labels.
    pub labels: Vec<String>,
    /// When its last call was made, to within a second.
    pub last_active: Timestamp,
}

/// The owner of a window's run starts with this, which no agent's id does. The statements find such owners between
/// `/window0` and `/window9`, a range that an index serves under any collation.
const WINDOW_PREFIX: &str = "/window1/";

/// The owner of the run of one of `agent`'s windows.
pub(crate) fn window_owner(agent: &str, window: &str) -> String {
    [WINDOW_PREFIX, agent, "/", window].concat()
}

/// The agent that `owner` is, or is a window of. None for a named run's.
pub(crate) fn agent_of(owner: &str) -> Option<&str> {
    match owner.strip_prefix(WINDOW_PREFIX) {
        Some(rest) => rest.split('/').next(),
        None => (!owner.contains('/')).then_some(owner),
    }
}

/// How a run is looked up.
#[derive(Clone, Copy)]
pub(crate) enum RunKey<'a> {
    /// The current run of an agent, of `agent/name` or of a window. It must not have gone idle.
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
    /// Its owner, if any window of any agent has a current run.
    pub(crate) owner_among_windows: Option<String>,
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
