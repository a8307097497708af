//! Finds and reads saved files.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::SourceError;

/// The limit on a file's size: a third of a million earthquakes in GeoJSON, the wordiest format.
const MAX_BYTES: u64 = 256 << 20;

/// The extensions of data files. A folder's other files are taken to be notes and licences.
const EXTENSIONS: [&str; 8] = ["cap", "csv", "geojson", "json", "rss", "tsv", "xlsx", "xml"];

/// The file itself, or the data files in a folder and the folders below it.
pub fn source_files(path: &Path) -> io::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files = Vec::new();
    for entry in fs::read_dir(path)? {
        let entry = entry?;
        let path = entry.path();
        let extension = path.extension().unwrap_or_default();
        let is_data = EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known));
        // A link to a folder is not followed, since it may lead in a circle.
        let is_wanted = entry.file_type()?.is_dir() || (is_data && !path.is_dir());
        if is_wanted && !name(&path).starts_with('.') {
            files.extend(source_files(&path)?);
        }
    }
    files.sort();
    Ok(files)
}

pub(super) fn name(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

/// What `parse` makes of each file at `path`.
pub(super) fn read<T>(
    path: &Path,
    parse: fn(&Path, &[u8]) -> Result<T, SourceError>,
) -> Result<Vec<T>, SourceError> {
    let files = source_files(path).map_err(|error| SourceError::new(path.display(), error))?;
    if files.is_empty() {
        let cause = format!("it holds no file that ends in {}", EXTENSIONS.join(", "));
        return Err(SourceError::new(path.display(), cause));
    }
    let read = |file: &PathBuf| {
        parse(file, &contents(file).map_err(|cause| SourceError::new(file.display(), cause))?)
    };
    files.iter().map(read).collect()
}

fn contents(path: &Path) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes));
    if read.map_err(|error| error.to_string())? as u64 > MAX_BYTES {
        return Err(format!("it is larger than {} MiB", MAX_BYTES >> 20));
    }
    Ok(bytes)
}
