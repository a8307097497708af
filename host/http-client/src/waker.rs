//! A waker that lets a task drive both ends of a channel without waking itself.
//!
//! hyper passes requests, responses and body frames through channels. A task that polls both ends with its own waker
//! is scheduled again for each of them, and Tokio then wakes another thread to steal it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};

use futures_util::task::AtomicWaker;

/// A request takes up to three rounds. Past this the task yields, so that it starves no other.
const MAX_ROUNDS: usize = 8;

/// Polls again in place for a wake-up that arrives during a poll, and passes any later one on to the task.
pub(crate) struct InlineWaker {
    state: Arc<State>,
    waker: Waker,
}

#[derive(Default)]
struct State {
    is_woken: AtomicBool,
    /// Set only while the task waits.
    task: AtomicWaker,
}

impl InlineWaker {
    pub(crate) fn new() -> Self {
        let state = Arc::<State>::default();
        Self { waker: Waker::from(state.clone()), state }
    }

    /// Calls `poll` until it is ready, or is pending with no wake-up outstanding.
    pub(crate) fn drive<T>(
        &self,
        task: &Context<'_>,
        mut poll: impl FnMut(&mut Context<'_>) -> Poll<T>,
    ) -> Poll<T> {
        let State { is_woken, task: waiting } = &*self.state;
        for _ in 0..MAX_ROUNDS {
            waiting.take();
            is_woken.store(false, Ordering::SeqCst);
            if let Poll::Ready(value) = poll(&mut Context::from_waker(&self.waker)) {
                return Poll::Ready(value);
            }
            // Registered before the check, so that a wake-up between the two is not lost.
            waiting.register(task.waker());
            if !is_woken.load(Ordering::SeqCst) {
                return Poll::Pending;
            }
        }
        task.waker().wake_by_ref();
        Poll::Pending
    }
}

impl Wake for State {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        self.is_woken.store(true, Ordering::SeqCst);
        self.task.wake();
    }
}
