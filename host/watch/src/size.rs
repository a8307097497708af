//! How much a file holds. A version that holds less than the one before may be the first part of a save.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;

/// Far more than a configuration has. A larger file is compared by its size alone.
const MAX_SCANNED_BYTES: u64 = 4 << 20;

#[derive(Clone, Copy)]
pub(crate) struct ContentSize {
    bytes: u64,
    /// Of a TOML file. A first part may have grown past the old size, and still lack the last rules.
    tables: Option<usize>,
}

impl ContentSize {
    pub(crate) fn of_contents(path: &Path, contents: &[u8]) -> Self {
        let bytes = contents.len() as u64;
        let lines = contents.split(|byte| *byte == b'\n');
        let headers = lines.filter(|line| line.trim_ascii_start().starts_with(b"["));
        Self { bytes, tables: has_tables(path, bytes).then(|| headers.count()) }
    }

    /// Leaves the position in `file`, which has `bytes`, where it is.
    pub(crate) fn of_file(path: &Path, file: &File, bytes: u64) -> Self {
        if has_tables(path, bytes) {
            let mut contents = vec![0; bytes as usize];
            if file.read_exact_at(&mut contents, 0).is_ok() {
                return Self::of_contents(path, &contents);
            }
        }
        Self { bytes, tables: None }
    }

    pub(crate) fn is_less_than(self, earlier: Self) -> bool {
        self.bytes < earlier.bytes || self.tables.zip(earlier.tables).is_some_and(|(now, then)| now < then)
    }
}

fn has_tables(path: &Path, bytes: u64) -> bool {
    bytes <= MAX_SCANNED_BYTES && path.extension().is_some_and(|extension| extension == "toml")
}
