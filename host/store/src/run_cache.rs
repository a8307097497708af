//! Caches runs on SQLite, so that a call which changes nothing about its run does not have to read it.
//!
//! The cache holds for one [`DataVersion`] of the database, which every lookup compares with the current one. So
//! whatever any process has committed is seen by the next call. Only this process's writer can carry the cache over to
//! the next version, because it knows what its own commit changed.

use std::collections::HashMap;
use std::sync::Arc;

use jiff::Timestamp;
use parking_lot::Mutex;

use crate::engine::{DataVersion, WalIndex};
use crate::types::{RunKey, StoredRun};

/// Room for thousands of runs with a few labels each. A full cache starts again empty.
const MAX_BYTES: usize = 4 << 20;

/// Roughly what a run takes in memory besides its strings.
const RUN_BYTES: usize = 384;

/// The runs that were read at one version of the database.
pub(crate) struct RunCache {
    index: WalIndex,
    contents: Mutex<Contents>,
}

#[derive(Default)]
struct Contents {
    version: DataVersion,
    by_id: HashMap<String, Arc<StoredRun>>,
    /// The id of each owner's current run.
    ids: HashMap<String, String>,
    bytes: usize,
}

impl RunCache {
    pub(crate) fn new(index: WalIndex) -> Self {
        Self { index, contents: Mutex::default() }
    }

    /// The database's version now.
    pub(crate) fn version(&self) -> DataVersion {
        self.index.version()
    }

    /// The run as the database has it now, if that is known.
    pub(crate) fn get(&self, key: RunKey<'_>, now: Timestamp) -> Option<Arc<StoredRun>> {
        let contents = self.contents.lock();
        if contents.version != self.version() {
            return None;
        }
        match key {
            RunKey::Id(id) => contents.by_id.get(id).cloned(),
            RunKey::Owner(owner) => {
                contents.by_id.get(contents.ids.get(owner)?).filter(|run| run.is_current(now)).cloned()
            }
        }
    }

    /// Keeps `stored`, whose reading began at `version`, unless something has been committed since.
    pub(crate) fn insert(&self, version: DataVersion, key: RunKey<'_>, stored: &Arc<StoredRun>) {
        let (run, mut contents) = (&stored.state.run, self.contents.lock());
        if version != self.version() {
            return;
        }
        if contents.version != version || contents.bytes > MAX_BYTES {
            *contents = Contents { version, ..Contents::default() };
        }
        let siblings = stored.state.siblings.iter().map(|sibling| &sibling.labels);
        for labels in [&run.labels].into_iter().chain(siblings) {
            contents.bytes +=
                RUN_BYTES + labels.iter().map(|label| size_of::<String>() + label.len()).sum::<usize>();
        }
        contents.by_id.insert(run.id.clone(), Arc::clone(stored));
        if let RunKey::Owner(owner) = key {
            contents.bytes += owner.len();
            contents.ids.insert(owner.to_owned(), run.id.clone());
        }
    }

    /// Keeps the cache valid across a commit that began at `before`, wrote something, and changed nothing that is
    /// cached but the `touched` runs.
    pub(crate) fn carry_over(&self, before: DataVersion, touched: &[&str]) {
        let mut contents = self.contents.lock();
        let after = self.version();
        if contents.version == before && after.directly_follows(before) {
            contents.version = after;
            touched.iter().for_each(|id| _ = contents.by_id.remove(*id));
        }
    }
}
