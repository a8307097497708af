//! The two files that `learn` writes, and the care that it takes over them.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;
use wardpost_model::config::Cases;

use crate::failure::Failure;
use crate::output;

/// The mode that `init` gives a configuration.
const PRIVATE: u32 = 0o600;

pub(super) struct Destination {
    pub(super) configuration: PathBuf,
    pub(super) cases: PathBuf,
    /// The present configuration, if it is a file.
    original: Option<PathBuf>,
    force: bool,
}

/// Whether both paths lead to one file or folder that exists.
fn is_same(one: &Path, other: &Path) -> bool {
    let identity = |path: &Path| path.metadata().ok().map(|found| (found.dev(), found.ino()));
    identity(one).is_some() && identity(one) == identity(other)
}

fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

impl Destination {
    /// Refuses at once what could not be written in the end.
    pub(super) fn new(configuration: PathBuf, original: Option<&Path>, force: bool) -> Result<Self, Failure> {
        let cases = Cases::beside(&configuration);
        let this = Self { configuration, cases, original: original.map(Path::to_owned), force };
        for path in [&this.configuration, &this.cases] {
            output::check(path)?;
            let is_present_cases = original.map(Cases::beside).is_some_and(|present| {
                present.file_name() == path.file_name() && is_same(folder_of(&present), folder_of(path))
            });
            if is_present_cases && !this.is_in_place() {
                return Err(Failure::input(format!(
                    "{} is where the present configuration has its cases; choose another name after -o",
                    path.display()
                )));
            }
            if !force && path.symlink_metadata().is_ok() {
                return Err(Failure::input(format!("{} exists; give --force to replace it", path.display())));
            }
        }
        Ok(this)
    }

    /// Whether it is the present configuration itself.
    pub(super) fn is_in_place(&self) -> bool {
        self.original.as_ref().is_some_and(|original| is_same(original, &self.configuration))
    }

    /// Whether relative paths would start from another folder there.
    pub(super) fn is_elsewhere(&self) -> bool {
        self.original
            .as_ref()
            .is_some_and(|original| !is_same(folder_of(original), folder_of(&self.configuration)))
    }

    /// Drafts both files before it puts either in place. Each gets the permissions of its original, which may hold tokens.
    pub(super) fn write(&self, configuration: &str, cases: &str) -> Result<(), Failure> {
        let model = self.original.as_ref().and_then(|original| original.metadata().ok());
        let present_cases =
            self.original.as_ref().and_then(|original| Cases::beside(original).metadata().ok());
        let failed = |path: &Path, error| Failure::job(format!("cannot write {}: {error}", path.display()));
        let mut drafts = Vec::new();
        for (path, text, model) in [
            (&self.cases, cases, present_cases.as_ref().or(model.as_ref())),
            (&self.configuration, configuration, model.as_ref()),
        ] {
            // A link stays a link.
            let target = path.canonicalize().unwrap_or_else(|_| path.clone());
            drafts.push((draft(&target, text, model).map_err(|error| failed(path, error))?, target));
        }
        for (draft, target) in drafts {
            let placed = if self.force { draft.persist(&target) } else { draft.persist_noclobber(&target) };
            placed.map_err(|error| failed(&target, error.error))?;
        }
        Ok(())
    }
}

fn draft(target: &Path, text: &str, model: Option<&fs::Metadata>) -> io::Result<NamedTempFile> {
    fs::create_dir_all(folder_of(target))?;
    let mut draft = NamedTempFile::new_in(folder_of(target))?;
    draft.write_all(text.as_bytes())?;
    let file = draft.as_file();
    let mode = model.map_or(PRIVATE, |model| {
        // Only root can give a file away. Under another group, the group's rights would go to other people.
        let owned = fchown(file, Some(model.uid()), Some(model.gid()))
            .or_else(|_| fchown(file, None, Some(model.gid())));
        model.mode() & if owned.is_ok() { 0o777 } else { 0o707 }
    });
    file.set_permissions(Permissions::from_mode(mode))?;
    file.sync_all()?;
    Ok(draft)
}
