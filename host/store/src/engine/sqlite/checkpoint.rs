//! Moves the write-ahead log into the database on its own thread, so that commits do not wait for the disk.

use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{self, SyncSender};

use rusqlite::OpenFlags;

use super::connect::{FILE, connect, wait_briefly};
use super::handle::Handle;
use crate::error::{Error, Result};

const PAGE_BYTES: usize = 4096;
/// Besides its records, a commit writes the chain's head and part of a page or two.
const COMMIT_BYTES: usize = 3 * PAGE_BYTES;
/// A checkpoint syncs twice, so it should have a good deal to move.
const CHECKPOINT_BYTES: usize = 8 << 20;
/// Past this size writers are held up for a moment so that the log can start again.
const RESTART_BYTES: usize = 2 * CHECKPOINT_BYTES;
/// What is kept of the file when it starts again: its usual size, so that it need not grow each time.
pub(super) const KEPT_WAL_BYTES: i64 = 2 * RESTART_BYTES as i64;

/// Wakes the checkpoint thread once enough has been written. The thread ends when this is dropped.
pub(crate) struct Checkpointer {
    wake: SyncSender<()>,
    written: usize,
}

impl Checkpointer {
    pub(crate) fn spawn(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE);
        let mut connection = Handle::new(connect(&path, OpenFlags::empty())?, &path, &Arc::default())?;
        connection.busy_handler(Some(wait_briefly))?;
        let (wake, woken) = mpsc::sync_channel(1);
        let work = move || {
            for () in woken {
                if let Err(error) = checkpoint(&connection) {
                    tracing::warn!("cannot checkpoint the store: {error}");
                }
            }
        };
        std::thread::Builder::new()
            .name("store-checkpoint".into())
            .spawn(work)
            .map_err(Error::unavailable)?;
        // The log is shared: counting what is there lets many short-lived processes add up to a checkpoint.
        let existing = folder.join(format!("{FILE}-wal")).metadata().map_or(0, |file| file.len());
        Ok(Self { wake, written: usize::try_from(existing).unwrap_or(CHECKPOINT_BYTES) })
    }

    /// Notes a commit of records of this total size.
    pub(crate) fn committed(&mut self, bytes: usize) {
        self.written += bytes + COMMIT_BYTES;
        if self.written >= CHECKPOINT_BYTES {
            self.written = 0;
            _ = self.wake.try_send(());
        }
    }
}

fn checkpoint(connection: &Handle) -> Result<()> {
    let run = |sql| -> Result<i64> {
        connection.check_places()?;
        Ok(connection.query_row(sql, [], |row| row.get(1))?)
    };
    let pages = run("PRAGMA wal_checkpoint(PASSIVE)")?;
    // The log starts again only once all of it is moved, which under steady writing never happens by
    // itself. A second pass leaves little to move while writers are held.
    if pages > (RESTART_BYTES / PAGE_BYTES) as i64 {
        run("PRAGMA wal_checkpoint(PASSIVE)")?;
        run("PRAGMA wal_checkpoint(RESTART)")?;
    }
    Ok(())
}
