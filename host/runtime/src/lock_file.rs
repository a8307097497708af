//! A lock between processes that only saves work, and so is ignored when its holder makes no progress.

use std::fs::{File, OpenOptions, TryLockError};
use std::io;
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

/// How often the holder touches the file, to show that it is running.
const HEARTBEAT: Duration = Duration::from_millis(200);

/// A holder that has been silent for this long is suspended. It is more than a file system's coarsest timestamps.
const SILENCE: Duration = Duration::from_secs(3);

/// Short beside the seconds that compiling takes.
const POLL: Duration = Duration::from_millis(20);

/// Runs `work` with the lock at `path`; or without it, if it cannot be made or its holder is suspended.
pub(crate) fn with_lock<T>(path: &Path, work: impl FnOnce() -> T) -> T {
    let Ok(Some(file)) = acquire(path) else { return work() };
    thread::scope(|scope| {
        let (file, (_working, ended)) = (&file, mpsc::channel::<()>());
        // Without this thread the others only do the work too.
        let _ = thread::Builder::new().name("lock-heartbeat".into()).spawn_scoped(scope, move || {
            while ended.recv_timeout(HEARTBEAT) == Err(RecvTimeoutError::Timeout) {
                let _ = file.set_modified(SystemTime::now());
            }
        });
        work()
    })
}

fn acquire(path: &Path) -> io::Result<Option<File>> {
    // Truncating would touch the file, and pass for a heartbeat.
    let file = OpenOptions::new().write(true).create(true).truncate(false).open(path)?;
    let (mut heartbeat, mut heard) = (file.metadata()?.modified()?, Instant::now());
    while heard.elapsed() < SILENCE {
        match file.try_lock() {
            Ok(()) => return Ok(Some(file)),
            Err(TryLockError::WouldBlock) => thread::sleep(POLL),
            Err(TryLockError::Error(error)) => return Err(error),
        }
        let latest = file.metadata()?.modified()?;
        if latest != heartbeat {
            (heartbeat, heard) = (latest, Instant::now());
        }
    }
    tracing::warn!("going on without {}, whose holder seems to be suspended", path.display());
    Ok(None)
}
