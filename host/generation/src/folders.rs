//! Where Wardpost keeps things.

use std::path::PathBuf;

use etcetera::BaseStrategy;
use wardpost_model::config;
use wardpost_store::Location;

use crate::error::LoadError;

fn base() -> Result<impl BaseStrategy, LoadError> {
    etcetera::choose_base_strategy().map_err(|_| LoadError::NoHome)
}

/// Where keys, copies of feeds and a SQLite store are.
pub fn state_folder(settings: &config::Gateway) -> Result<PathBuf, LoadError> {
    settings.state_dir.clone().map_or_else(|| Ok(base()?.data_dir().join("wardpost")), Ok)
}

/// Where the store is.
pub fn store_location(settings: &config::Gateway) -> Result<Location, LoadError> {
    match &settings.store_url_env {
        Some(variable) => Ok(Location::from_environment(variable)?),
        None => state_folder(settings).map(Location::Folder),
    }
}

/// Compiled plugins.
pub fn cache_folder() -> Result<PathBuf, LoadError> {
    Ok(base()?.cache_dir().join("wardpost"))
}
