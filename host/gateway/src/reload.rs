//! The one task that notices changed files and replaces the generation.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher};
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::Notify;
use tokio::time::sleep;

use crate::gateway::Shared;
use crate::generation::{Inputs, Loader};

/// Files must rest this long before they are read, because editors and `cp` write in several steps.
const SETTLE: Duration = Duration::from_millis(40);

/// The backstop for changes that raise no event, as on network file systems.
const POLL: Duration = Duration::from_secs(2);

/// Starts watching at once, and returns the task that acts on what is seen.
pub(crate) fn watch(loader: Loader, mut tried: Inputs, shared: Arc<Shared>) -> impl Future<Output = ()> {
    // With no files there is nothing to reload, and a hang-up should end the process as usual.
    let mut alarm = (!tried.is_empty()).then(Alarm::new);
    async move {
        let Some(alarm) = &mut alarm else { return };
        loop {
            alarm.watch(tried.folders());
            let mut forced = false;
            while !forced && !tried.touched() {
                forced = alarm.rings().await;
            }
            settle(&tried).await;
            tried = attempt(&loader, tried, &shared, forced).await;
        }
    }
}

async fn settle(inputs: &Inputs) {
    let mut before = inputs.stamps();
    loop {
        sleep(SETTLE).await;
        if std::mem::replace(&mut before, inputs.stamps()) == before {
            return;
        }
    }
}

/// Builds the next generation aside and publishes the outcome. Returns the files that it looked at.
async fn attempt(loader: &Loader, tried: Inputs, shared: &Shared, forced: bool) -> Inputs {
    let mut inputs = tried.read_again().await;
    if inputs.same_contents(&tried) && !forced {
        return inputs;
    }
    let current = shared.generation();
    let next = loader.load(&mut inputs, Some(&current)).await;
    match next {
        // What was read may be half of a save: a policy that is valid and lacks its last guard.
        _ if inputs.touched() => inputs.forget_contents(),
        Ok(next) if next.sha256() == current.sha256() => {
            if shared.reload_error.lock().take().is_some() || forced {
                tracing::info!("generation {} is live, and the files match it", current.number());
            }
        }
        next => shared.publish(next.map_err(|error| error.to_string())).await,
    }
    inputs
}

/// Everything that prompts a look at the files.
struct Alarm {
    watcher: Option<RecommendedWatcher>,
    watched: BTreeSet<PathBuf>,
    event: Arc<Notify>,
    hang_up: Option<Signal>,
}

impl Alarm {
    fn new() -> Self {
        let event = Arc::new(Notify::new());
        let ring = Arc::clone(&event);
        let watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            if !event.is_ok_and(|event| matches!(event.kind, EventKind::Access(_))) {
                ring.notify_one();
            }
        })
        .inspect_err(|error| tracing::warn!("changed files will be noticed only every {POLL:?}: {error}"));
        Self {
            watcher: watcher.ok(),
            watched: BTreeSet::new(),
            event,
            hang_up: signal(SignalKind::hangup()).ok(),
        }
    }

    /// Folders are watched and not files, because a save by rename or a swapped link replaces the file.
    fn watch(&mut self, folders: BTreeSet<PathBuf>) {
        let Some(watcher) = &mut self.watcher else { return };
        for folder in self.watched.difference(&folders) {
            let _ = watcher.unwatch(folder);
        }
        // A folder that cannot be watched, or is not there yet, is left to the poll.
        self.watched = folders;
        self.watched.retain(|folder| watcher.watch(folder, RecursiveMode::NonRecursive).is_ok());
    }

    /// Waits, and says whether it was SIGHUP, which asks for a reload even if no file looks changed.
    async fn rings(&mut self) -> bool {
        tokio::select! {
            Some(()) = async { self.hang_up.as_mut()?.recv().await } => true,
            // A busy neighbour such as a log file must not keep this task spinning.
            () = async { self.event.notified().await; sleep(SETTLE / 4).await } => false,
            () = sleep(POLL) => false,
        }
    }
}
