//! Hands the rollup a summary of the records that this process has just committed, so that it need not read and parse
//! them again.

use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicBool, Ordering};

use jiff::Timestamp;
use parking_lot::Mutex;
use wardpost_model::Event;

use super::summary::Summary;

/// The rollup writes a summary in one transaction, and one of this size holds the lock for some milliseconds.
const MAX_SUMMARY_BYTES: usize = 512 << 10;

/// The summary of this process's latest stretch of consecutive records. It is only a shortcut: the rollup reads
/// whatever it lacks from the log.
#[derive(Default)]
pub(crate) struct RecentRecords {
    is_enabled: AtomicBool,
    stretch: Mutex<Option<(RangeInclusive<i64>, Summary)>>,
}

impl RecentRecords {
    /// Starts summarising. A process that keeps no rollup never does.
    pub(crate) fn enable(&self) {
        self.is_enabled.store(true, Ordering::Relaxed);
    }

    /// Adds `events`, which were committed at `time` in consecutive rows, of which the last has `last_id`.
    pub(crate) fn add<'a>(
        &self,
        events: impl ExactSizeIterator<Item = &'a Event>,
        last_id: i64,
        time: Timestamp,
    ) {
        if !self.is_enabled.load(Ordering::Relaxed) {
            return;
        }
        let (mut stretch, previous_id) = (self.stretch.lock(), last_id - events.len() as i64);
        stretch.take_if(|(ids, summary)| *ids.end() != previous_id || summary.bytes() > MAX_SUMMARY_BYTES);
        let (ids, summary) = stretch.get_or_insert_with(|| (previous_id + 1..=last_id, Summary::default()));
        *ids = *ids.start()..=last_id;
        for (event, id) in events.zip(previous_id + 1..) {
            summary.add(id, time, event);
        }
    }

    /// The ids of the records summarised since the last time, and their summary.
    pub(crate) fn take(&self) -> Option<(RangeInclusive<i64>, Summary)> {
        self.stretch.lock().take()
    }
}
