//! The `--config` argument that commands share.

use std::path::{Path, PathBuf};

use wardpost_generation::{Configuration, LoadError};
use wardpost_model::config::{self, Config, suggestion};
use wardpost_store::{Location, Store};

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
    /// The named file or the default one.
    pub(crate) fn configuration(&self) -> Configuration {
        Configuration::File(self.path().to_owned())
    }

    /// Whether no file is named and the working folder has none.
    pub(crate) fn is_absent(&self) -> bool {
        self.config.is_none() && self.path().symlink_metadata().is_err()
    }

    /// The `[gateway]` table. Reading it takes no keys and no plugins.
    pub(crate) fn settings(&self) -> Result<config::Gateway, Failure> {
        Ok(self.load_if_any()?.map(|config| config.gateway).unwrap_or_default())
    }

    pub(crate) fn state_folder(&self) -> Result<PathBuf, Failure> {
        Ok(wardpost_generation::state_folder(&self.settings()?)?)
    }

    pub(crate) fn store(&self) -> Result<Location, Failure> {
        Ok(wardpost_generation::store_location(&self.settings()?)?)
    }

    /// For a command, whose few writes can wait for the disk.
    pub(crate) async fn open_store(&self) -> Result<Store, Failure> {
        Ok(Store::open(&self.store()?, true).await?)
    }

    /// Refuses an agent that the configuration, if there is one, does not have.
    pub(crate) fn check_agent(&self, agent: &str) -> Result<(), Failure> {
        let agents = self.load_if_any()?.map(|config| config.agents);
        if let Some(agents) = agents.filter(|agents| !agents.contains_key(agent)) {
            let hint = suggestion(agent, agents.keys().map(String::as_str));
            return Err(Failure::input(format!("there is no agent `{agent}`{hint}")));
        }
        Ok(())
    }

    /// The file's settings without its plugins, unless it [is absent](Self::is_absent).
    pub(crate) fn load_if_any(&self) -> Result<Option<Config>, Failure> {
        if self.is_absent() {
            return Ok(None);
        }
        let unreadable = |cause| LoadError::Unreadable { path: self.path().to_owned(), cause };
        let text = std::fs::read_to_string(self.path()).map_err(unreadable)?;
        Ok(Some(Config::parse(&std::path::absolute(self.path()).map_err(unreadable)?, &text)?))
    }

    pub(crate) fn path(&self) -> &Path {
        self.config.as_deref().unwrap_or(Path::new(DEFAULT_NAME))
    }
}
