//! A change to a client's files that has been worked out and not yet made.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::diff;
use crate::error::InstallError;
use crate::transaction::{self, FileChange};

/// What `install` or `uninstall` would do.
#[derive(Default)]
pub struct Plan {
    /// What it does and leaves, for the user.
    pub notes: Vec<Note>,
    /// The name in policy of each enabled server that is wrapped, and that of the hook's tools.
    pub upstreams: BTreeSet<String>,
    pub(crate) files: Vec<FileChange>,
    pub(crate) receipts: Vec<FileChange>,
    /// Those that `install` made, to be removed if they are then empty.
    pub(crate) obsolete_folders: Vec<PathBuf>,
}

/// One line about a plan.
pub enum Note {
    /// What is done, or needs no doing.
    Info(String),
    /// What stays outside Wardpost's control.
    Warning(String),
}

impl Plan {
    /// The client's files that it changes.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(|change| change.path.as_path())
    }

    /// The lines of a unified diff, with secret values masked.
    pub fn diff(&self) -> Result<Vec<String>, InstallError> {
        let lines =
            |change: &FileChange| diff::lines(change).map_err(|it| InstallError::unusable(&change.path, it));
        Ok(self.files.iter().map(lines).collect::<Result<Vec<_>, _>>()?.concat())
    }

    /// Changes all the files, or none.
    pub fn carry_out(mut self) -> Result<(), InstallError> {
        // A receipt comes before its file's change and goes after it, so that no crash leaves a change unrecorded.
        let (kept, removed): (Vec<_>, Vec<_>) =
            self.receipts.iter().partition(|receipt| receipt.after.is_some());
        transaction::commit(&[kept, self.files.iter().collect(), removed].concat())?;
        self.obsolete_folders.sort_by(|first, second| second.cmp(first));
        transaction::remove_folders(&self.obsolete_folders);
        Ok(())
    }
}
