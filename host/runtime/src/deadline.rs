//! Makes a running guest take turns, and stops it when its own time is up.

use std::future::{Future, poll_fn};
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::Poll;
use std::thread::{self, Thread};
use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};
use tokio::time::{Instant, sleep_until};
use wasmtime::EngineWeak;

use crate::Failure;

/// A guest's turn: the longest that it keeps a thread from other calls.
const TICK: Duration = Duration::from_millis(2);

/// An ordinary call ends within one tick, so with two it never yields.
pub(crate) const FIRST_TURN_TICKS: u64 = 2;

/// How long the ticker goes on after a guest last ran. An idle gateway does not wake the processor.
const TICKS_AFTER_USE: u32 = 32;

/// Added to a guest's allowance for waiting in host calls, because `reserve` may wait for a busy store.
const HOST_CALL_GRACE: Duration = Duration::from_secs(2);

/// Advances the engine's epoch from a thread of its own, which no guest can hold up.
pub(crate) struct Ticker {
    used: Arc<AtomicBool>,
    thread: Thread,
}

impl Ticker {
    pub(crate) fn start(engine: EngineWeak) -> std::io::Result<Self> {
        let used = Arc::new(AtomicBool::new(false));
        let flag = Arc::downgrade(&used);
        let handle = thread::Builder::new().name("epoch".into()).spawn(move || {
            while let Some(used) = flag.upgrade().map(|flag| flag.swap(false, Ordering::SeqCst)) {
                if !used {
                    thread::park_timeout(Duration::from_secs(60));
                    continue;
                }
                for _ in 0..TICKS_AFTER_USE {
                    thread::sleep(TICK);
                    engine.upgrade().inspect(|engine| engine.increment_epoch());
                }
            }
        })?;
        Ok(Self { used, thread: handle.thread().clone() })
    }

    /// Promises at least [`TICKS_AFTER_USE`] more ticks. A guest calls it whenever its next turn is measured out.
    pub(crate) fn keep_ticking(&self) {
        if !self.used.load(Ordering::SeqCst) && !self.used.swap(true, Ordering::SeqCst) {
            self.thread.unpark();
        }
    }
}

/// Runs `guest` for at most `limit` of processor time, so that a busy machine causes no denials. Time blocked in
/// host calls, which epochs cannot interrupt, is limited separately. `yielded` is set when a turn ends.
pub(crate) async fn limit<T>(
    limit: Duration,
    yielded: &AtomicBool,
    guest: impl Future<Output = wasmtime::Result<T>>,
) -> Result<T, Failure> {
    let mut guest = pin!(guest);
    // Reading the clock is a system call, so the first turn, in which nearly every call ends, is free.
    if let Poll::Ready(answer) = poll_fn(|context| Poll::Ready(guest.as_mut().poll(context))).await {
        return Ok(answer?);
    }

    let (mut ran, mut may_wait) = (Duration::ZERO, limit + HOST_CALL_GRACE);
    let mut blocked_since: Option<Instant> = None;
    let mut alarm = pin!(sleep_until(Instant::now()));
    let mut resumed = false;
    poll_fn(|context| {
        if std::mem::replace(&mut resumed, true) {
            may_wait =
                may_wait.saturating_sub(blocked_since.take().map_or(Duration::ZERO, |since| since.elapsed()));
            let before = thread_time();
            if let Poll::Ready(answer) = guest.as_mut().poll(context) {
                return Poll::Ready(answer.map_err(Failure::from));
            }
            ran += thread_time().saturating_sub(before);
        }
        if !yielded.swap(false, Ordering::Relaxed) {
            let now = *blocked_since.insert(Instant::now());
            alarm.as_mut().reset(now + may_wait);
            if may_wait.is_zero() || alarm.as_mut().poll(context).is_ready() {
                return Poll::Ready(Err(Failure::Deadline(limit)));
            }
        }
        if ran > limit { Poll::Ready(Err(Failure::Deadline(limit))) } else { Poll::Pending }
    })
    .await
}

fn thread_time() -> Duration {
    Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap_or_default()
}
