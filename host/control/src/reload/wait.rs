//! Waits for a save to be finished, in a process that has no generation to serve meanwhile.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::time::sleep;
use wardpost_generation::{Inputs, LoadError, Loader};
use wardpost_store::Store;
use wardpost_watch::{Saves, Unfinished};

/// How often an unfinished file is looked at.
pub(crate) const LOOK: Duration = Duration::from_millis(25);

/// Longer than a save and its rest take, and far less than a coding agent allows a hook before it lets the call pass.
pub(crate) const SAVE_TIME: Duration = Duration::from_secs(5);

/// A gateway that is starting has nobody waiting for it but a client or a supervisor, which allow it about a minute.
pub(crate) const START_TIME: Duration = Duration::from_secs(30);

/// Says what is waited for. A file that only has to rest is not worth a line.
pub(crate) fn announce(unfinished: &LoadError) {
    if let LoadError::Unfinished { path, cause: cause @ Unfinished::Open } = unfinished {
        tracing::info!("waiting for {}: {cause}", path.display());
    }
}

/// Returns false at once if every file of `disk` was finished, and otherwise true when it is worth reading them again.
pub(crate) async fn for_save(disk: &Inputs, deadline: Instant) -> Result<bool, LoadError> {
    let Err(unfinished) = disk.check_finished() else { return Ok(false) };
    announce(&unfinished);
    while Instant::now() < deadline {
        sleep(LOOK).await;
        if disk.touched() {
            return Ok(true);
        }
    }
    Err(unfinished)
}

/// Half of a configuration may name another store, or none.
pub(crate) async fn open_store(
    loader: &Loader,
    saves: &Arc<Saves>,
    deadline: Instant,
) -> Result<Store, LoadError> {
    loop {
        let mut disk = Inputs::saved(saves);
        let store = loader.open_store(&mut disk).await;
        if !for_save(&disk, deadline).await? {
            return store;
        }
    }
}
