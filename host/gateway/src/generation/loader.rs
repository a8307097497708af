//! Builds a whole generation, or none of it.

use std::path::{self, PathBuf};

use sha2::{Digest, Sha256};
use wardpost_model::config::Config;
use wardpost_runtime::Runtime;

use super::keys::Keys;
use super::{Generation, Inputs, LoadError, plugins, upstreams, warnings};
use crate::pipeline::Protected;
use crate::{cache_folder, default_state_folder};

/// What to load, and what for.
#[derive(Clone, Debug)]
pub struct Options {
    /// The configuration.
    pub configuration: Configuration,
    /// What the process does with it.
    pub purpose: Purpose,
}

/// Where a configuration comes from.
#[derive(Clone, Debug)]
pub enum Configuration {
    /// This file, which is watched.
    File(PathBuf),
    /// This TOML, for a command that was given no file.
    Default(String),
}

/// What a process does with its configuration.
#[derive(Clone, Debug)]
pub enum Purpose {
    /// Serves HTTP: every key must be there.
    Serve,
    /// Stands in front of one server and reaches no other.
    Wrap {
        /// The upstream's name.
        name: String,
        /// Its program and arguments.
        command: Vec<String>,
    },
    /// Judges no traffic: a missing key is only worth a warning.
    Inspect,
}

pub(crate) struct Loader {
    options: Options,
    runtime: Runtime,
    cache_folder: PathBuf,
}

impl Loader {
    pub(crate) fn new(options: Options) -> Result<Self, LoadError> {
        let cache_folder = cache_folder()?;
        Ok(Self { options, runtime: Runtime::new(cache_folder.clone())?, cache_folder })
    }

    /// Reads through `inputs`, and takes from `previous` each plugin and upstream that has not changed.
    pub(crate) async fn load(
        &self,
        inputs: &mut Inputs,
        previous: Option<&Generation>,
    ) -> Result<Generation, LoadError> {
        inputs.begin();
        let config = self.config(inputs).await?;
        let purpose = &self.options.purpose;
        let state_folder = match (previous, &config.gateway.state_dir) {
            (Some(previous), _) => previous.state_folder.clone(),
            (None, Some(folder)) => folder.clone(),
            (None, None) => default_state_folder()?,
        };

        let mut warnings = Vec::new();
        let mut hash = Sha256::new();
        let mut identify = |part: &[u8]| hash.update(Sha256::digest(part));
        identify(config.source.text().as_bytes());

        let upstreams = upstreams::connect(&config, purpose, inputs, previous, &mut warnings).await?;
        let plugins = plugins::load(&config, &self.runtime, inputs, previous).await?;
        let keys = Keys::load(&config, purpose, &state_folder, &mut warnings)?;
        for plugin in &plugins {
            identify(plugin.component().sha256().as_bytes());
            plugin.setup().files.iter().for_each(|file| identify(&file.contents));
        }
        upstreams.values().filter_map(|upstream| upstreams::roots(upstream)).for_each(identify);

        let folders = upstreams::folders(&upstreams);
        let protected = Protected::new(
            inputs.paths(),
            [state_folder.as_path(), self.cache_folder.as_path()],
            folders.iter().map(|(_, folder)| folder.as_path()).chain([config.source.folder()]),
        );
        let mut generation = Generation {
            number: previous.map_or(1, |previous| previous.number + 1),
            sha256: hex::encode(hash.finalize()),
            config,
            plugins,
            upstreams,
            keys,
            state_folder,
            protected,
            warnings: Vec::new(),
            compared: Default::default(),
        };
        warnings.extend(warnings::at_load(&generation, previous, &folders));
        generation.warnings = warnings;
        Ok(generation)
    }

    async fn config(&self, inputs: &mut Inputs) -> Result<Config, LoadError> {
        let file = match &self.options.configuration {
            Configuration::File(file) => file,
            Configuration::Default(text) => {
                return Ok(Config::parse("/default configuration".as_ref(), text)?);
            }
        };
        let unreadable = |cause| LoadError::Unreadable { path: file.clone(), cause };
        let path = path::absolute(file).map_err(unreadable)?;
        let bytes = inputs.read(&path).await.map_err(unreadable)?;
        let text = str::from_utf8(&bytes).map_err(|_| LoadError::NotUtf8(file.clone()))?;
        Ok(Config::parse(&path, text)?)
    }
}
