//! The files that a generation is made from, as they were when they were read.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sha2::{Digest, Sha256};
use wardpost_model::HashedFile;
use wardpost_store::{Contents, Manifest};
use wardpost_watch::{Saves, Stamp, Unfinished, stamp, stamp_of};

use crate::error::LoadError;
use crate::keyring::Keyring;

/// Far more than a feed of a million indicators, and small enough that a wrong path cannot exhaust memory.
const FILE_BYTES: u64 = 512 << 20;

/// Every file that a load asked for, whether or not it could be read: a missing one may yet appear.
#[derive(Default)]
pub struct Inputs {
    files: BTreeMap<PathBuf, InputFile>,
    /// Read already, and part of the inputs only if the load asks for them.
    prefetched: BTreeMap<PathBuf, InputFile>,
    source: InputSource,
    /// The agents and keys that replace those of the configuration, after a rollback.
    pub(crate) keyring: Option<Keyring>,
}

#[derive(Default)]
enum InputSource {
    /// The disk as it is, for a command that judges no traffic.
    #[default]
    Disk,
    /// The disk, where a file cannot be read until its save is finished.
    Saved(Arc<Saves>),
    /// Only the files that are there already.
    Memory,
}

#[derive(Clone)]
struct InputFile {
    stamp: Stamp,
    file: Result<HashedFile, Arc<io::Error>>,
}

impl InputFile {
    fn unfinished(&self) -> Option<Unfinished> {
        Unfinished::behind(self.file.as_ref().err()?)
    }
}

fn open(path: &Path, saves: Option<&Saves>) -> io::Result<(fs::File, Stamp)> {
    let found = fs::metadata(path);
    if let Some(saves) = saves
        && found.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
    {
        saves.check_missing(path)?;
    }
    if !found?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let file = fs::File::open(path)?;
    let metadata = file.metadata()?;
    if metadata.len() > FILE_BYTES {
        return Err(io::Error::other(format!("it is larger than {} MiB", FILE_BYTES >> 20)));
    }
    saves.map_or(Ok(()), |saves| saves.check(path, &file, &metadata))?;
    Ok((file, stamp_of(&metadata)))
}

fn read(path: &Path, saves: Option<&Saves>) -> io::Result<HashedFile> {
    let (mut file, opened) = open(path, saves)?;
    let mut contents = Vec::new();
    file.read_to_end(&mut contents)?;
    if saves.is_some() && stamp_of(&file.metadata()?) != opened {
        return Err(Unfinished::Recent.into());
    }
    Ok(HashedFile::new(&contents))
}

fn missing() -> Arc<io::Error> {
    Arc::new(io::ErrorKind::NotFound.into())
}

impl Inputs {
    /// Files from the disk, each only once `saves` finds it finished.
    pub fn saved(saves: &Arc<Saves>) -> Self {
        Self { source: InputSource::Saved(Arc::clone(saves)), ..Self::default() }
    }

    /// The files of a generation that the store remembers, with today's agents and keys.
    pub fn remembered(files: &Manifest, contents: &Contents, keyring: Keyring) -> Self {
        let input = |(path, sha256): (&String, &Option<String>)| {
            let file = sha256
                .clone()
                .and_then(|sha256| Some(HashedFile { contents: contents.get(&sha256)?.clone(), sha256 }));
            (path.into(), InputFile { stamp: None, file: file.ok_or_else(missing) })
        };
        let files = files.iter().map(input).collect();
        Self { files, source: InputSource::Memory, keyring: Some(keyring), ..Self::default() }
    }

    /// Has the next load find `contents` at `path`, or no file at all, whatever is on the disk.
    pub fn substitute(&mut self, path: &Path, contents: Option<&[u8]>) {
        let file = contents.map(HashedFile::new).ok_or_else(missing);
        self.files.insert(path.to_owned(), InputFile { stamp: None, file });
    }

    /// These files as they were read, whatever happens on the disk.
    pub(crate) fn frozen(&self) -> Self {
        let (files, keyring) = (self.files.clone(), self.keyring.clone());
        Self { files, source: InputSource::Memory, keyring, ..Self::default() }
    }

    /// A file is read once. Asking again gives the same contents, or the same error.
    pub async fn read(&mut self, path: &Path) -> io::Result<HashedFile> {
        let known = self.prefetched.remove(path).or_else(|| self.files.get(path).cloned());
        let input = match (known, &self.source) {
            (Some(input), _) => input,
            (None, InputSource::Memory) => InputFile { stamp: None, file: Err(missing()) },
            (None, InputSource::Disk | InputSource::Saved(_)) => {
                let (path, saves) = (path.to_owned(), self.saves().cloned());
                let look = move || InputFile {
                    stamp: stamp(&path),
                    file: read(&path, saves.as_deref()).map_err(Arc::new),
                };
                tokio::task::spawn_blocking(look).await?
            }
        };
        self.files.insert(path.to_owned(), input.clone());
        input.file.map_err(|error| io::Error::new(error.kind(), error))
    }

    /// Whether the files that `manifest` lists are as it says. One that cannot be read is neither the same nor changed.
    pub async fn matches(&mut self, manifest: &Manifest) -> Result<bool, LoadError> {
        // What has been read already, which is the configuration at least, may spare reading a large feed.
        let (read, unread): (Vec<_>, Vec<_>) =
            manifest.iter().partition(|(path, _)| self.files.contains_key(Path::new(path)));
        for (path, expected) in read.into_iter().chain(unread) {
            let found = match self.read(path.as_ref()).await {
                Ok(file) => Some(file.sha256),
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => None,
                Err(cause) => return Err(LoadError::UnreadableFile { path: path.into(), cause }),
            };
            if found != *expected {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn saves(&self) -> Option<&Arc<Saves>> {
        if let InputSource::Saved(saves) = &self.source { Some(saves) } else { None }
    }

    /// Starts a load, which may no longer need every file that the last one did.
    pub(crate) fn begin(&mut self) {
        self.prefetched = std::mem::take(&mut self.files);
    }

    /// Ends a load, and lets go of the files that it did not ask for.
    pub(crate) fn end(&mut self) {
        self.prefetched.clear();
    }

    /// The hash of each file, or none for one that could not be read.
    pub fn manifest(&self) -> Manifest {
        let entry = |(path, input): (&PathBuf, &InputFile)| {
            (path.to_string_lossy().into_owned(), input.file.as_ref().ok().map(|file| file.sha256.clone()))
        };
        self.files.iter().map(entry).collect()
    }

    /// The contents of each file that could be read, by hash.
    pub fn contents(&self) -> Contents {
        self.present().map(|file| (file.sha256.clone(), file.contents.clone())).collect()
    }

    /// Adds the contents, and not the paths, to `hash`: the same files in another place are the same policy.
    pub(crate) fn identify(&self, hash: &mut Sha256) {
        self.present().for_each(|file| hash.update(&file.sha256));
    }

    fn present(&self) -> impl Iterator<Item = &HashedFile> {
        self.files.values().filter_map(|input| input.file.as_ref().ok())
    }

    /// The path of each file.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.keys().map(PathBuf::as_path)
    }

    /// The stamp that each file has now.
    pub fn stamps(&self) -> Vec<Stamp> {
        self.paths().map(stamp).collect()
    }

    /// Fails if a file could not be read because it was still being written.
    pub fn check_finished(&self) -> Result<(), LoadError> {
        let unfinished = self.files.iter().find_map(|(path, input)| Some((path, input.unfinished()?)));
        unfinished.map_or(Ok(()), |(path, cause)| Err(LoadError::Unfinished { path: path.clone(), cause }))
    }

    /// Whether reading again may give something else: a file has changed, or its save has got further.
    pub fn touched(&self) -> bool {
        self.files.iter().any(|(path, input)| match input.unfinished() {
            Some(cause) => {
                let error = open(path, self.saves().map(Arc::as_ref)).err();
                error.as_ref().and_then(Unfinished::behind) != Some(cause)
            }
            None => stamp(path) != input.stamp,
        })
    }

    /// The folder of each file, and of what it links to.
    pub fn folders(&self) -> BTreeSet<PathBuf> {
        let places =
            self.paths().flat_map(|path| [Some(path.to_owned()), path.canonicalize().ok()]).flatten();
        places.filter_map(|place| place.parent()?.canonicalize().ok()).collect()
    }
}
