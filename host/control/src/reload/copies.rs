//! The store's copies of the files that one rollback names. Each is read once, so that a key can be replaced while the
//! store is down.

use std::collections::HashMap;
use std::path::Path;

use parking_lot::Mutex;
use tokio::sync::OnceCell;
use toml::Table;
use wardpost_store::{Contents, Error, History, Manifest, Rollback};

use crate::reload::replica::AcceptedFiles;

/// The files of one rollback that have been read from the store so far.
#[derive(Default)]
pub(crate) struct RollbackFiles {
    target: OnceCell<Contents>,
    /// By hash: the target's, and one for each withdrawn version. None for one that the store does not have.
    configurations: Mutex<HashMap<String, Option<Table>>>,
}

impl RollbackFiles {
    pub(crate) async fn target(&self, history: &History, rollback: &Rollback) -> Result<&Contents, Error> {
        self.target.get_or_try_init(|| history.contents(rollback.to.files.clone())).await
    }

    /// What the configuration at `path` said when the files were `files`.
    pub(crate) async fn version(
        &self,
        history: &History,
        path: &Path,
        files: &Manifest,
    ) -> Result<Option<AcceptedFiles>, Error> {
        let Some(Some(sha256)) = files.get(&*path.to_string_lossy()) else { return Ok(None) };
        let known = self.configurations.lock().get(sha256).cloned();
        let config = match known {
            Some(config) => config,
            None => {
                let config = history.file(sha256.clone()).await?;
                let config = config.and_then(|bytes| toml::from_slice::<Table>(&bytes).ok());
                self.configurations.lock().insert(sha256.clone(), config.clone());
                config
            }
        };
        Ok(config.map(|config| AcceptedFiles::new(files.clone(), config)))
    }

    /// Reads all that has not been needed yet.
    pub(crate) async fn fill(
        &self,
        history: &History,
        path: &Path,
        rollback: &Rollback,
    ) -> Result<(), Error> {
        for files in rollback.withdrawn.iter().chain([&rollback.to.files]) {
            self.version(history, path, files).await?;
        }
        self.target(history, rollback).await.map(drop)
    }
}
