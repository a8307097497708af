//! An event log that a test can wait on, and the timeout for every wait.

use std::time::Duration;

use tokio::sync::watch;

/// The default timeout, which is only there to end a hung test. A debug build that compiles its plugins on a busy
/// machine needs a good part of it.
const DEADLINE_SECONDS: u64 = 120;

/// Awaits `future`, or fails the test at the deadline, which `E2E_DEADLINE_SECONDS` can change.
pub(crate) async fn with_timeout<T>(what: &str, future: impl Future<Output = T>) -> T {
    let seconds =
        std::env::var("E2E_DEADLINE_SECONDS").map_or(DEADLINE_SECONDS, |text| text.parse().unwrap());
    let outcome = tokio::time::timeout(Duration::from_secs(seconds), future).await;
    outcome.unwrap_or_else(|_| panic!("gave up waiting for {what}"))
}

/// An append-only list of events. Clones share their entries.
#[derive(Clone)]
pub(crate) struct EventLog<T>(watch::Sender<Entries<T>>);

struct Entries<T> {
    /// The events, each with whether it has been taken.
    list: Vec<(T, bool)>,
    closed: bool,
}

impl<T: Clone> EventLog<T> {
    pub(crate) fn new() -> Self {
        Self(watch::Sender::new(Entries { list: Vec::new(), closed: false }))
    }

    pub(crate) fn push(&self, entry: T) {
        self.0.send_modify(|entries| entries.list.push((entry, false)));
    }

    /// Says that nothing more will come, so that waiting fails at once.
    pub(crate) fn close(&self) {
        self.0.send_modify(|entries| entries.closed = true);
    }

    /// Everything so far, taken or not.
    pub(crate) fn all(&self) -> Vec<T> {
        self.0.borrow().list.iter().map(|(entry, _)| entry.clone()).collect()
    }

    /// Waits for the oldest wanted entry that has not been taken, and takes it.
    pub(crate) async fn take(&self, what: &str, wanted: impl Fn(&T) -> bool) -> T {
        let available = |(entry, taken): &(T, bool)| !taken && wanted(entry);
        let mut changes = self.0.subscribe();
        let arrival = changes.wait_for(|entries| entries.closed || entries.list.iter().any(available));
        drop(with_timeout(what, arrival).await);
        let mut found = None;
        self.0.send_modify(|entries| {
            if let Some((entry, taken)) = entries.list.iter_mut().find(|item| available(item)) {
                *taken = true;
                found = Some(entry.clone());
            }
        });
        found.unwrap_or_else(|| panic!("the output ended before {what}"))
    }
}
