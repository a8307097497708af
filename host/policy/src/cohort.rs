//! Cohort scheduling: a busy gateway runs one stage for many calls before it starts the next stage for any.
//!
//! One call passes through more code than a processor's caches hold, so a thread that takes each call from start to end
//! fetches nearly all of that code again for every call. If calls give way to each other between stages, all but the
//! first find each stage's code in the cache. The order of one call's own steps does not change.

use std::future::poll_fn;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::task::Poll;

/// With fewer calls in flight there is seldom another to share a stage with, and giving way would only add latency.
const MIN_CALLS: usize = 8;

/// One count for the process, since its calls all share the same processors.
static IN_FLIGHT: AtomicUsize = AtomicUsize::new(0);

/// Counts one call as in flight until it is dropped.
pub struct CohortMember(());

impl CohortMember {
    /// Starts to count a call.
    pub fn join() -> Self {
        IN_FLIGHT.fetch_add(1, Ordering::Relaxed);
        Self(())
    }
}

impl Drop for CohortMember {
    fn drop(&mut self) {
        IN_FLIGHT.fetch_sub(1, Ordering::Relaxed);
    }
}

/// Marks the start of a stage. On a busy gateway it lets the other calls that are ready run first.
pub async fn next_stage() {
    // Tokio's own `yield_now` also polls the sockets, which costs as much as the warm cache saves.
    let mut gives_way = IN_FLIGHT.load(Ordering::Relaxed) >= MIN_CALLS;
    poll_fn(|context| {
        if !std::mem::take(&mut gives_way) {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}

#[cfg(test)]
mod tests {
    use std::pin::pin;
    use std::task::{Context, Waker};

    use super::*;

    #[test]
    fn a_call_gives_way_once_and_only_on_a_busy_gateway() {
        let polls = || {
            let (mut stage, mut context) = (pin!(next_stage()), Context::from_waker(Waker::noop()));
            (1..=3).find(|_| stage.as_mut().poll(&mut context).is_ready())
        };
        let mut members: Vec<_> = (0..MIN_CALLS).map(|_| CohortMember::join()).collect();
        assert_eq!(polls(), Some(2));
        members.pop();
        assert_eq!(polls(), Some(1));
    }
}
