//! When a refused reload is tried again. Its cause may pass with no change to the files.

use std::time::{Duration, Instant};

use wardpost_generation::LoadError;

/// The wait while the system is at fault, as when it has no free descriptors, and the first wait otherwise.
const SHORTEST: Duration = Duration::from_secs(1);

/// Where the doubling ends if the files seem at fault. Even a failing case may be due to a plugin's lack of memory.
const LONGEST: Duration = Duration::from_secs(3600);

/// Attempts that are slow, as with a large feed, take no more than a fifth of the time.
const PAUSE_PER_WORK: u32 = 4;

/// The time of the next attempt at a refused reload.
#[derive(Clone, Copy)]
pub(crate) struct Retry {
    failed: Instant,
    delay: Duration,
}

impl Retry {
    pub(crate) fn at_once() -> Self {
        Self { failed: Instant::now(), delay: Duration::ZERO }
    }

    /// After an attempt that began at `started` and failed. `last` is the retry that it was, if the files were the same.
    pub(crate) fn after(error: &LoadError, started: Instant, last: Option<Self>) -> Self {
        let doubled = last.filter(|_| !error.is_environmental()).map_or(SHORTEST, |last| last.delay * 2);
        let delay = doubled.max(started.elapsed() * PAUSE_PER_WORK).clamp(SHORTEST, LONGEST);
        Self { failed: Instant::now(), delay }
    }

    pub(crate) fn is_due(self) -> bool {
        self.failed.elapsed() >= self.delay
    }
}
