//! The `--config` argument that commands share.
#![expect(dead_code, reason = "no command reads a configuration yet")]

use std::io;
use std::path::{Path, PathBuf};

use wardpost_model::config::Config;

use crate::Failure;

/// Looked for in the working folder.
pub(crate) const DEFAULT_NAME: &str = "wardpost.toml";

/// Add it to a command's arguments with `#[command(flatten)]`.
#[derive(clap::Args)]
pub(crate) struct ConfigFile {
    /// The configuration [default: ./wardpost.toml]
    #[arg(long, value_name = "FILE", global = true)]
    config: Option<PathBuf>,
}

impl ConfigFile {
    /// The named file or the default one, which must exist.
    pub(crate) fn load(&self) -> Result<Config, Failure> {
        load(self.config.as_deref().unwrap_or(Path::new(DEFAULT_NAME)))
    }

    /// The same, but none if no file is named and the working folder has none.
    pub(crate) fn load_if_any(&self) -> Result<Option<Config>, Failure> {
        let absent = self.config.is_none() && Path::new(DEFAULT_NAME).symlink_metadata().is_err();
        if absent { Ok(None) } else { self.load().map(Some) }
    }
}

pub(crate) fn load(path: &Path) -> Result<Config, Failure> {
    let unreadable = |error: io::Error| {
        let fix = match error.kind() {
            io::ErrorKind::NotFound => "; name one with --config, or write one with `wardpost init`",
            io::ErrorKind::InvalidData => "; save it as UTF-8",
            _ => "",
        };
        Failure::input(format!("cannot read the configuration {}: {error}{fix}", path.display()))
    };
    let text = std::fs::read_to_string(path).map_err(unreadable)?;
    Ok(Config::parse(&std::path::absolute(path).map_err(unreadable)?, &text)?)
}
