//! Reads files, and replaces several of them: all or none, and each in one step.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, fchown};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::error::InstallError;

/// Claude Code's file grows with use, to a few megabytes.
const MAX_BYTES: u64 = 64 << 20;

/// As many as the kernel follows.
const MAX_LINKS: usize = 40;

/// One file's text before and after. None stands for no file.
pub(crate) struct FileChange {
    pub(crate) path: PathBuf,
    pub(crate) before: Option<String>,
    pub(crate) after: Option<String>,
}

/// None if there is no such file.
pub(crate) fn read(path: &Path) -> Result<Option<String>, InstallError> {
    let unusable = |cause: &dyn std::fmt::Display| InstallError::unusable(path, cause);
    match fs::metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        Err(error) => return Err(unusable(&error)),
        Ok(file) if !file.is_file() => return Err(unusable(&"it is not a regular file")),
        Ok(file) if file.len() > MAX_BYTES => {
            return Err(unusable(&format!("it is over {} MiB", MAX_BYTES >> 20)));
        }
        Ok(_) => {}
    }
    let mut bytes = Vec::new();
    File::open(path).and_then(|mut file| file.read_to_end(&mut bytes)).map_err(|error| unusable(&error))?;
    let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    text.map(Some).ok_or_else(|| unusable(&"it is not UTF-8; save it with that encoding"))
}

/// The folders that writing `path` would make, the innermost first.
pub(crate) fn missing_folders(path: &Path) -> Vec<PathBuf> {
    behind_links(path).ancestors().skip(1).take_while(|folder| !folder.exists()).map(Path::to_owned).collect()
}

/// Removes those of `folders` that are empty.
pub(crate) fn remove_folders<'a>(folders: impl IntoIterator<Item = &'a PathBuf>) {
    folders.into_iter().for_each(|folder| drop(fs::remove_dir(folder)));
}

/// Makes the changes in order, once every new text is on the disk and no file has changed since it was read.
pub(crate) fn commit(changes: &[&FileChange]) -> Result<(), InstallError> {
    let mut new_folders: Vec<PathBuf> =
        changes.iter().flat_map(|change| missing_folders(&change.path)).collect();
    new_folders.sort_by(|first, second| second.cmp(first));
    write_all(changes).inspect_err(|_| remove_folders(&new_folders))
}

fn write_all(changes: &[&FileChange]) -> Result<(), InstallError> {
    let mut drafts = Vec::new();
    for FileChange { path, before, after } in changes {
        // The old text is drafted too, so that putting it back needs no room on the disk.
        let both = Draft::new(path, after.as_deref())
            .and_then(|new| Ok((new, Draft::new(path, before.as_deref())?)));
        drafts.push(both.map_err(|cause| InstallError::Unwritable { path: path.clone(), cause })?);
    }
    for FileChange { path, before, .. } in changes {
        if read(path)? != *before {
            return Err(InstallError::ChangedMeanwhile(path.clone()));
        }
    }
    let mut written: Vec<Draft> = Vec::new();
    for (new, old) in drafts {
        let path = new.target.clone();
        if let Err(cause) = new.put_in_place() {
            for old in written.into_iter().rev() {
                let written = old.target.clone();
                if old.put_in_place().is_err() {
                    return Err(InstallError::PartlyWritten { path, cause, written });
                }
            }
            return Err(InstallError::Unwritable { path, cause });
        }
        written.push(old);
    }
    Ok(())
}

/// A file's next state, ready beside it.
struct Draft {
    target: PathBuf,
    /// None to remove the file.
    file: Option<NamedTempFile>,
}

impl Draft {
    /// A new file and its folders are private. An existing one keeps its owner and permissions.
    fn new(path: &Path, text: Option<&str>) -> io::Result<Self> {
        let target = behind_links(path);
        let (Some(text), Some(folder)) = (text, target.parent()) else {
            return Ok(Self { target, file: None });
        };
        DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        let mut file = NamedTempFile::new_in(folder)?;
        file.write_all(text.as_bytes())?;
        if let Ok(existing) = fs::metadata(&target) {
            fchown(file.as_file(), Some(existing.uid()), Some(existing.gid()))?;
            file.as_file().set_permissions(existing.permissions())?;
        }
        file.as_file().sync_all()?;
        Ok(Self { target, file: Some(file) })
    }

    fn put_in_place(self) -> io::Result<()> {
        match self.file {
            Some(file) => file.persist(&self.target).map(drop).map_err(io::Error::from),
            None => fs::remove_file(&self.target),
        }
    }
}

/// The file that `path` leads to, which need not exist. Replacing a link itself would cut it from its owner's dotfiles.
fn behind_links(path: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(MAX_LINKS).last().unwrap_or_default()
}
