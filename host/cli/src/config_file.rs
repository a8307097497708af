//! The `--config` argument that commands share.

use std::path::{Path, PathBuf};

use wardpost_generation::{Configuration, LoadError};
use wardpost_model::config::{self, Config};
use wardpost_operations::{KnownAgents, Operator};
use wardpost_store::{Location, Store};

use crate::failure::Failure;
use crate::user;

/// The name of the configuration that is looked for in the working folder.
pub(crate) const DEFAULT_NAME: &str = "wardpost.toml";

/// The variable that names a gateway for commands to ask, in place of the default configuration.
const GATEWAY_VARIABLE: &str = "WARDPOST_GATEWAY";

/// The `--config` flag. Add it to a command's arguments with `#[command(flatten)]`.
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

    pub(crate) fn is_named(&self) -> bool {
        self.config.is_some()
    }

    /// The gateway's address that the environment has, unless a file is named.
    pub(crate) fn gateway_in_its_place(&self) -> Option<String> {
        let address = std::env::var_os(GATEWAY_VARIABLE).filter(|it| !it.is_empty() && !self.is_named())?;
        Some(address.to_string_lossy().into_owned())
    }

    /// Fails if the user means a gateway elsewhere, whose store this command would leave untouched.
    pub(crate) fn refuse_gateway(&self) -> Result<(), Failure> {
        match self.gateway_in_its_place() {
            None => Ok(()),
            Some(_) => Err(Failure::input(format!(
                "this command needs the store itself, and {GATEWAY_VARIABLE} names a gateway; give --config, or unset it"
            ))),
        }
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

    /// Opens the store so that each commit waits for the disk, which a command's few writes can afford.
    pub(crate) async fn open_store(&self) -> Result<Store, Failure> {
        Ok(Store::open(&self.store()?, true).await?)
    }

    /// Opens the store for operations by the user who runs this command.
    pub(crate) async fn operator(&self) -> Result<Operator, Failure> {
        Ok(Operator::new(self.open_store().await?, &user::actor()))
    }

    /// The configured agents, or any agent if there is no configuration.
    pub(crate) fn known_agents(&self) -> Result<KnownAgents, Failure> {
        let configured = |config: Config| KnownAgents::new(config.agents.keys().cloned().collect(), &config);
        Ok(self.load_if_any()?.map_or(KnownAgents::Any, configured))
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
