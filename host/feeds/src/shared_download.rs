//! A feed's schedule and last download, which every process on a state folder shares, whatever its configuration.
//!
//! So a restart, or one more `wrap`, costs the publisher nothing. The download may be one that no plugin accepts.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use tokio::task::spawn_blocking;

use crate::cache;
use crate::error::DownloadError;
use crate::schedule::Schedule;
use crate::version::FeedVersion;

/// The lock is held for one small read and write. A process that keeps it for a second in all has been suspended.
const LOCK_TRIES: u32 = 100;
const LOCK_PAUSE: Duration = Duration::from_millis(10);

pub(crate) struct SharedDownload {
    /// Where the download is kept. The schedule is beside it.
    place: PathBuf,
    /// As last read or changed. It still holds this process back if the folder cannot be written.
    pub(crate) schedule: Schedule,
}

impl SharedDownload {
    pub(crate) fn new(place: PathBuf) -> Self {
        Self { place, schedule: Schedule::default() }
    }

    /// Whether the feed is due, and this process is the one to download it. `interval` is given the latest schedule.
    pub(crate) async fn claim(
        &mut self,
        interval: impl FnOnce(&Schedule) -> Duration + Send + 'static,
    ) -> bool {
        self.update(move |schedule| {
            let now = Timestamp::now();
            let is_due = schedule.time_left(interval(schedule), now).is_zero();
            if is_due {
                schedule.begin(now);
            }
            is_due
        })
        .await
    }

    /// Tells the other processes what came of a [claim](Self::claim).
    pub(crate) async fn publish(&mut self, outcome: Result<FeedVersion, DownloadError>) {
        if let Ok(version) = &outcome {
            // If the folder cannot be written, accepting the download says so.
            let _ = cache::write(self.place.clone(), None, version.clone()).await;
        }
        self.update(move |schedule| {
            schedule.end(outcome.as_ref().map(|version| version.time), Timestamp::now());
            true
        })
        .await;
    }

    pub(crate) async fn read(&self) -> io::Result<FeedVersion> {
        cache::read(self.place.clone()).await
    }

    /// Applies `change` to the latest schedule, and stores that if it returns true.
    async fn update(&mut self, change: impl FnOnce(&mut Schedule) -> bool + Send + 'static) -> bool {
        let (path, known) = (self.place.with_extension("schedule"), self.schedule.clone());
        let updating = spawn_blocking(move || {
            let file = open_locked(&path).ok();
            let stored = file.as_ref().and_then(read_schedule);
            let mut schedule = stored.filter(|stored| stored.attempted >= known.attempted).unwrap_or(known);
            let is_changed = change(&mut schedule);
            if let Some(file) = file.filter(|_| is_changed) {
                let _ = write_schedule(&file, &schedule);
            }
            (schedule, is_changed)
        });
        let Ok((schedule, is_changed)) = updating.await else { return false };
        self.schedule = schedule;
        is_changed
    }
}

/// The lock ends when the file is closed. If it cannot be had, the worst that follows is one request too many.
fn open_locked(path: &Path) -> io::Result<File> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    let file = File::options().read(true).write(true).create(true).truncate(false).mode(0o600).open(path)?;
    for _ in 0..LOCK_TRIES {
        match file.try_lock() {
            Err(fs::TryLockError::WouldBlock) => std::thread::sleep(LOCK_PAUSE),
            _ => break,
        }
    }
    Ok(file)
}

fn read_schedule(mut file: &File) -> Option<Schedule> {
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).ok()?;
    // A process that ends between the two steps of a write leaves the end of the old schedule behind the new.
    serde_json::Deserializer::from_slice(&bytes).into_iter().next()?.ok().filter(Schedule::has_known_version)
}

/// In place, because the lock is on this very file.
fn write_schedule(file: &File, schedule: &Schedule) -> io::Result<()> {
    let bytes = serde_json::to_vec(schedule)?;
    file.write_all_at(&bytes, 0)?;
    file.set_len(bytes.len() as u64)
}
