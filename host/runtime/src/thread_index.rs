//! A small number for each thread, by which threads keep to their own counters and plugin instances.

use std::sync::atomic::{AtomicUsize, Ordering};

/// The current thread's number. Threads are numbered from zero, in the order in which they first ask.
pub(crate) fn current() -> usize {
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    thread_local! {
        static INDEX: usize = NEXT.fetch_add(1, Ordering::Relaxed);
    }
    INDEX.with(|index| *index)
}
