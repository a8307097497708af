//! Time limits and time slicing for guests, built on wasmtime's epochs.
//!
//! A guest runs on a fiber so that it can be suspended at the end of a time slice. Without one, the only way to free
//! its thread would be to abort it, and a guest that the system had merely descheduled would be aborted too.

use std::future::{Future, poll_fn};
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::Poll;
use std::thread::{self, Thread};
use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};
use tokio::time::{Instant, sleep_until};
use wasmtime::{EngineWeak, Store, UpdateDeadline};

use crate::error::Failure;

/// A guest's time slice: the longest that it keeps a thread from other calls.
const TICK: Duration = Duration::from_millis(2);

/// An ordinary call ends within one tick, so with two it never yields.
const FIRST_SLICE_TICKS: u64 = 2;

/// How long the ticker goes on after a guest last ran. An idle gateway does not wake the processor.
const TICKS_AFTER_USE: u32 = 32;

/// Added to a guest's allowance for waiting in host calls, because `reserve` may wait for a busy store.
const HOST_CALL_GRACE: Duration = Duration::from_secs(2);

/// A handle to the thread that advances the engine's epoch. No guest can hold that thread up.
#[derive(Clone)]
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

    /// Promises at least [`TICKS_AFTER_USE`] more ticks. Call it whenever a guest starts a time slice.
    fn keep_ticking(&self) {
        if !self.used.load(Ordering::SeqCst) && !self.used.swap(true, Ordering::SeqCst) {
            self.thread.unpark();
        }
    }
}

/// Slices and limits the running time of one store's guest.
pub(crate) struct Timer {
    ticker: Ticker,
    /// Set when the guest is suspended because its slice has ended, and not because a host call is blocked.
    yielded: Arc<AtomicBool>,
}

impl Timer {
    /// Makes the guest of `store` yield at the end of each time slice.
    pub(crate) fn install<T>(store: &mut Store<T>, ticker: &Ticker) -> Self {
        let timer = Self { ticker: ticker.clone(), yielded: Arc::default() };
        let (ticker, yielded) = (ticker.clone(), Arc::clone(&timer.yielded));
        store.epoch_deadline_callback(move |_| {
            yielded.store(true, Ordering::Relaxed);
            let ticker = ticker.clone();
            // Tokio's own yield lets it poll sockets before this guest's next slice.
            let pause = async move {
                tokio::task::yield_now().await;
                ticker.keep_ticking();
            };
            Ok(UpdateDeadline::YieldCustom(1, Box::pin(pause)))
        });
        timer
    }

    /// Starts the guest's first time slice. Call it before each [`Timer::limit`].
    pub(crate) fn start<T>(&self, store: &mut Store<T>) {
        store.set_epoch_deadline(FIRST_SLICE_TICKS);
        self.ticker.keep_ticking();
    }

    /// Runs `guest` for at most `limit()` of processor time, so that a busy machine causes no denials. Time blocked in
    /// host calls, which epochs cannot interrupt, is limited separately.
    ///
    /// Nearly every call ends within its first slice, so that slice reads no clock, sets no timer and is not counted.
    pub(crate) async fn limit<T>(
        &self,
        limit: impl FnOnce() -> Duration,
        mut guest: Pin<&mut impl Future<Output = wasmtime::Result<T>>>,
    ) -> Result<T, Failure> {
        match poll_fn(|context| Poll::Ready(guest.as_mut().poll(context))).await {
            Poll::Ready(answer) => Ok(answer?),
            // Boxed, so that the timer does not enlarge the future of every call.
            Poll::Pending => Box::pin(self.limit_later_slices(limit(), guest)).await,
        }
    }

    /// Goes on with a `guest` that has just been suspended.
    async fn limit_later_slices<T>(
        &self,
        limit: Duration,
        mut guest: Pin<&mut impl Future<Output = wasmtime::Result<T>>>,
    ) -> Result<T, Failure> {
        let (mut ran, mut may_wait) = (Duration::ZERO, limit + HOST_CALL_GRACE);
        let mut blocked_since: Option<Instant> = None;
        let mut alarm = pin!(sleep_until(Instant::now()));
        let mut resumed = false;
        poll_fn(|context| {
            if std::mem::replace(&mut resumed, true) {
                may_wait = may_wait
                    .saturating_sub(blocked_since.take().map_or(Duration::ZERO, |since| since.elapsed()));
                let before = thread_time();
                if let Poll::Ready(answer) = guest.as_mut().poll(context) {
                    return Poll::Ready(answer.map_err(Failure::from));
                }
                ran += thread_time().saturating_sub(before);
            }
            if !self.yielded.swap(false, Ordering::Relaxed) {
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
}

fn thread_time() -> Duration {
    Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap_or_default()
}
