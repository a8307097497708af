//! Writes a plan's files so that a failure leaves the previous ones whole.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;
use wardpost_model::{Event, Planned, sha256_hex};
use wardpost_store::{AuditEntry, Store};

use super::{DispatchPlan, geojson, page, record, sheet, unsettled};
use crate::History;
use crate::supplies::deliveries::OverridesFile;

/// The mode of a plan's files, before the umask. A temporary file's own mode would keep other users from reading
/// them.
const MODE: u32 = 0o666;

/// Where a plan is written.
pub struct Folder<'a> {
    /// The folder.
    pub path: &'a Path,
    /// The text of `verified.json`, if that belongs there too.
    pub verified: Option<&'a str>,
    /// The files that the command reads, none of which is taken for a file of unsettled incidents to replace.
    pub inputs: &'a [PathBuf],
    /// What is known of the folder's earlier plan.
    pub history: &'a History,
}

/// A plan's files, fully written under temporary names. Dropping this removes them.
pub struct StagedFiles {
    drafts: Vec<(NamedTempFile, PathBuf)>,
    /// The file of unsettled incidents, and its hash when it was found to be unedited.
    overrides: (PathBuf, Option<String>),
    /// The plan's summary, for the audit log.
    summary: Planned,
}

/// A file of the plan could not be written.
#[derive(Debug, thiserror::Error)]
#[error("cannot write {}: {cause}", path.display())]
pub struct WriteError {
    path: PathBuf,
    cause: io::Error,
}

/// Why a plan was not published.
#[derive(Debug, thiserror::Error)]
pub enum PublishError {
    /// The audit log did not take its record, so no file was replaced.
    #[error(transparent)]
    Record(#[from] wardpost_store::Error),
    /// A file could not be renamed into place.
    #[error(transparent)]
    Write(#[from] WriteError),
}

fn at(path: &Path) -> impl FnOnce(io::Error) -> WriteError {
    move |cause| WriteError { path: path.to_owned(), cause }
}

fn hash_of(path: &Path) -> Option<String> {
    fs::read(path).ok().map(sha256_hex)
}

impl Folder<'_> {
    /// The first name for the unsettled incidents that holds nothing of the officer's: `overrides.csv`, then
    /// `overrides-2.csv` and so on. Returns it with the hash of the file that has it now.
    fn overrides_name(&self, new_sha256: &str) -> (String, Option<String>) {
        let inputs: Vec<_> = self.inputs.iter().filter_map(|input| input.canonicalize().ok()).collect();
        let written = self.history.overrides_file();
        let names =
            (1..).map(
                |number: u32| {
                    if number == 1 { "overrides.csv".into() } else { format!("overrides-{number}.csv") }
                },
            );
        let mut free = names.filter_map(|name: String| {
            let Ok(path) = self.path.join(&name).canonicalize() else { return Some((name, None)) };
            let sha256 = hash_of(&path).filter(|_| !inputs.contains(&path))?;
            let is_unedited = sha256 == new_sha256 || written.is_some_and(|it| it.sha256 == sha256);
            is_unedited.then_some((name, Some(sha256)))
        });
        free.next().unwrap_or_default()
    }
}

impl DispatchPlan<'_> {
    /// Renders every file into a folder.
    pub fn stage(&mut self, target: &Folder<'_>) -> Result<StagedFiles, WriteError> {
        let folder = target.path;
        let folder = fs::create_dir_all(folder).and_then(|()| folder.canonicalize()).map_err(at(folder))?;
        let (questions, count) = unsettled::render(self).map_err(at(&folder))?;
        let sha256 = sha256_hex(&questions);
        let (name, present) = target.overrides_name(&sha256);
        self.notices.extend(unsettled::notice(count, target.path, &name, &self.admitted.override_files));
        self.overrides = Some(OverridesFile { file: name.clone(), sha256 });

        let json = serde_json::to_string_pretty(self).map_err(io::Error::from).map_err(at(&folder))? + "\n";
        let summary = record::summary(self, &folder, sha256_hex(&json));
        let copies = self.delivered.into_iter().flat_map(|account| &account.copies);
        let copies = copies.map(|(name, contents)| (name.as_str(), Ok(contents.clone())));
        let html = |page: Result<String, _>| page.map(String::into_bytes).map_err(io::Error::other);
        // `plan.json` comes last, so that a program which waits for it finds the others in place.
        let files = copies.chain(target.verified.map(|text| ("verified.json", Ok(text.into())))).chain([
            (name.as_str(), Ok(questions)),
            ("plan.csv", sheet::render(self)),
            ("plan.geojson", Ok(geojson::render(self))),
            ("pick-lists.html", html(page::render_pick_lists(self))),
            ("plan.html", html(page::render(self))),
            ("plan.json", Ok(json.into_bytes())),
        ]);
        let drafts = files.map(|(name, contents)| {
            let path = folder.join(name);
            let draft = contents.and_then(|contents| draft(&folder, &path, &contents)).map_err(at(&path))?;
            Ok((draft, path))
        });
        let drafts = drafts.collect::<Result<_, _>>()?;
        Ok(StagedFiles { drafts, overrides: (folder.join(&name), present), summary })
    }
}

fn draft(folder: &Path, path: &Path, contents: &[u8]) -> io::Result<NamedTempFile> {
    // The rename would fail, with other files replaced already.
    if path.is_dir() {
        return Err(io::ErrorKind::IsADirectory.into());
    }
    let mut draft = tempfile::Builder::new().permissions(Permissions::from_mode(MODE)).tempfile_in(folder)?;
    draft.write_all(contents)?;
    draft.as_file().sync_all()?;
    Ok(draft)
}

impl StagedFiles {
    /// Records the plan in the audit log, and then renames its files into place. In that order, nothing can ship on a
    /// plan that the log does not know.
    pub async fn publish(self, store: &Store) -> Result<(), PublishError> {
        store.commit(AuditEntry { event: Event::Plan(Box::new(self.summary)), run: None }).await?;
        for (draft, path) in self.drafts {
            // The officer may have saved it while the log was written.
            if path == self.overrides.0 && hash_of(&path) != self.overrides.1 {
                continue;
            }
            draft.persist(&path).map_err(io::Error::from).map_err(at(&path))?;
        }
        Ok(())
    }
}
