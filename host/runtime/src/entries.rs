//! A process-wide count of calls into plugins.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::thread_index;

/// The count is split into this many parts, so that threads seldom write to the same cache line.
const SHARDS: usize = 32;

/// One part of the count, on a cache line of its own.
#[repr(align(128))]
struct Shard(AtomicU64);

static ENTRIES: [Shard; SHARDS] = [const { Shard(AtomicU64::new(0)) }; SHARDS];

pub(crate) fn count() {
    ENTRIES[thread_index::current() % SHARDS].0.fetch_add(1, Ordering::Relaxed);
}

/// How often this process has entered a plugin to judge or allocate. A hook that was skipped does not count.
pub fn plugin_entries() -> u64 {
    ENTRIES.iter().map(|shard| shard.0.load(Ordering::Relaxed)).sum()
}
