//! Why there is no generation.

use std::io;
use std::path::PathBuf;

use wardpost_model::config::ConfigError;
use wardpost_watch::Unfinished;

/// A reason not to start, or not to reload.
#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum LoadError {
    /// Something that the configuration says or names is wrong.
    #[error(transparent)]
    #[diagnostic(transparent)]
    Config(#[from] ConfigError),
    /// It loads, and then decides otherwise than its test cases say. There is at least one.
    #[error("{}", summary(.0))]
    Cases(Vec<ConfigError>),
    /// The configuration itself cannot be read.
    #[error(
        "cannot read the configuration {path}: {cause}; name one with --config, or write one with `wardpost init`"
    )]
    Unreadable {
        /// The file.
        path: PathBuf,
        /// What went wrong.
        cause: io::Error,
    },
    /// A file that it names cannot be read, so nobody can tell whether a rollback still holds.
    #[error("cannot read {path}: {cause}")]
    UnreadableFile {
        /// The file.
        path: PathBuf,
        /// What went wrong.
        cause: io::Error,
    },
    /// One of its files may be half of a save.
    #[error(
        "cannot use {path} yet: {cause}; finish the save, or write another file and rename it into place"
    )]
    Unfinished {
        /// The file.
        path: PathBuf,
        /// How that shows.
        cause: Unfinished,
    },
    /// It is not text.
    #[error("the configuration {0} is not UTF-8; save it with that encoding")]
    NotUtf8(PathBuf),
    /// The generated admin key cannot be kept.
    #[error("cannot keep the admin key in {path}: {cause}")]
    AdminKey {
        /// The file.
        path: PathBuf,
        /// What went wrong.
        cause: io::Error,
    },
    /// There are no default folders.
    #[error("this user has no home folder to keep Wardpost's files in; set HOME")]
    NoHome,
    /// Plugins cannot run on this machine.
    #[error(transparent)]
    Runtime(#[from] wardpost_runtime::LoadError),
    /// The store cannot be opened.
    #[error(transparent)]
    Store(#[from] wardpost_store::Error),
}

impl LoadError {
    /// Whether the system or the store is at fault, and not what the files say. Such a cause often passes.
    pub fn is_environmental(&self) -> bool {
        // A configuration's errors keep their cause only as text, in which this is how Rust writes an `errno`.
        matches!(self, Self::Store(_) | Self::Runtime(_)) || self.to_string().contains("(os error ")
    }
}

fn summary(failures: &[ConfigError]) -> String {
    match failures {
        [first, _, ..] => format!("{first} ({} cases fail; `wardpost check` lists them)", failures.len()),
        _ => failures.iter().map(ToString::to_string).collect(),
    }
}
