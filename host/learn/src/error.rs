//! Why no configuration can be written.

use std::path::PathBuf;

/// A reason to write nothing.
#[derive(Debug, thiserror::Error)]
pub enum LearnError {
    /// A setting would mean something else in another folder, and cannot be rewritten.
    #[error(
        "{setting}, so the configuration would mean something else in another folder; name a file in {folder} after -o"
    )]
    TiedToFolder {
        /// The setting, and how it depends on the folder.
        setting: String,
        /// The configuration's folder.
        folder: PathBuf,
    },
    /// A file's text cannot be parsed for editing.
    #[error("cannot edit the file: {}", .0.message())]
    Toml(#[from] toml_edit::TomlError),
}
