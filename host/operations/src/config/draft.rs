//! Replaces a file in one step, unless somebody else has changed it.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// The cause given when another writer came first.
pub(super) const OVERTAKEN: &str = "somebody else has changed the file meanwhile";

/// Whether the file at `path` has exactly `text`.
pub(super) fn holds(path: &Path, text: &str) -> bool {
    fs::read(path).is_ok_and(|contents| contents == text.as_bytes())
}

/// A temporary file with new contents for another file, and with its owner and mode.
pub(super) struct Draft {
    file: NamedTempFile,
    /// Where any link leads.
    target: PathBuf,
}

impl Draft {
    /// Writes the draft. A file marked read-only is left alone even by root.
    pub(super) fn new(path: &Path, text: &str) -> io::Result<Self> {
        let target = path.canonicalize()?;
        let old = fs::metadata(&target)?;
        if old.permissions().readonly() {
            return Err(io::Error::other("it is read-only"));
        }
        let mut file = NamedTempFile::new_in(target.parent().unwrap_or(&target))?;
        file.write_all(text.as_bytes())?;
        fchown(file.as_file(), Some(old.uid()), Some(old.gid()))?;
        file.as_file().set_permissions(old.permissions())?;
        file.as_file().sync_all()?;
        Ok(Self { file, target })
    }

    /// Takes the file's place in one step, unless that would lose what somebody has saved since it was `expected`.
    pub(super) fn replace(self, expected: &str) -> io::Result<()> {
        if !holds(&self.target, expected) {
            return Err(io::Error::other(OVERTAKEN));
        }
        Ok(self.file.persist(self.target).map(drop)?)
    }
}
