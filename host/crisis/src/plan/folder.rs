//! Writes a plan's files so that a failure leaves the previous ones whole.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;
use wardpost_model::{Event, Planned, sha256_hex};
use wardpost_store::{AuditEntry, Store};

use super::{DispatchPlan, geojson, page, record, sheet};

/// The mode of a plan's files, before the umask. A temporary file's own mode would keep other users from reading
/// them.
const MODE: u32 = 0o666;

/// A plan's files, fully written under temporary names. Dropping this removes them.
pub struct StagedFiles {
    drafts: Vec<(NamedTempFile, PathBuf)>,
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

impl DispatchPlan<'_> {
    /// Renders every file into `folder`, with the text of `verified.json` if that belongs there too.
    pub fn stage(&self, folder: &Path, verified: Option<&str>) -> Result<StagedFiles, WriteError> {
        let folder = fs::create_dir_all(folder).and_then(|()| folder.canonicalize()).map_err(at(folder))?;
        let json = serde_json::to_string_pretty(self).map_err(io::Error::from).map_err(at(&folder))? + "\n";
        let summary = record::summary(self, &folder, sha256_hex(&json));
        // `plan.json` comes last, so that a program which waits for it finds the others in place.
        let files = verified.map(|text| ("verified.json", Ok(text.into()))).into_iter().chain([
            ("plan.csv", sheet::render(self)),
            ("plan.geojson", Ok(geojson::render(self))),
            ("plan.html", page::render(self).map(String::into_bytes).map_err(io::Error::other)),
            ("plan.json", Ok(json.into_bytes())),
        ]);
        let drafts = files.map(|(name, contents)| {
            let path = folder.join(name);
            let draft = contents.and_then(|contents| draft(&folder, &path, &contents)).map_err(at(&path))?;
            Ok((draft, path))
        });
        Ok(StagedFiles { drafts: drafts.collect::<Result<_, _>>()?, summary })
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
            draft.persist(&path).map_err(io::Error::from).map_err(at(&path))?;
        }
        Ok(())
    }
}
