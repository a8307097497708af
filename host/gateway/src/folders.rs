//! Where Wardpost keeps things when it is not told.

use std::path::PathBuf;

use etcetera::BaseStrategy;

use crate::LoadError;

fn base() -> Result<impl BaseStrategy, LoadError> {
    etcetera::choose_base_strategy().map_err(|_| LoadError::NoHome)
}

/// The store and keys of a configuration that sets no `state_dir`.
pub fn default_state_folder() -> Result<PathBuf, LoadError> {
    Ok(base()?.data_dir().join("wardpost"))
}

/// Compiled plugins.
pub fn cache_folder() -> Result<PathBuf, LoadError> {
    Ok(base()?.cache_dir().join("wardpost"))
}
