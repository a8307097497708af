//! Builds a whole generation, or none of it.

use std::io;
use std::path::{self, Path, PathBuf};
use std::sync::{Arc, OnceLock};

use sha2::{Digest, Sha256};
use tokio::sync::watch;
use toml::Table;
use wardpost_model::config::{Cases, Config, FIRST_KEY_FILE};
use wardpost_model::credentials::Vault;
use wardpost_runtime::Runtime;
use wardpost_store::Store;

use super::keys::Keys;
use super::server_folders::ServerFolders;
use super::{Generation, Inputs, LoadError, delegation, plugins, upstreams, warnings};
use crate::approvals::Webhook;
use crate::feeds::{self, Offer, Shelf};
use crate::pipeline::Protected;
use crate::{cache_folder, state_folder, store_location};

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
        /// Variables that it inherits besides those of its `pass_env`.
        pass_env: Vec<String>,
    },
    /// Judges one use of a coding agent's own tool, and ends.
    Hook,
    /// Plans for a crisis. Wardpost's own search and registry tools are started by this command.
    Crisis(Vec<String>),
    /// Judges no traffic: a missing key is only worth a warning.
    Inspect,
}

pub(crate) struct Loader {
    options: Options,
    runtime: Runtime,
    cache_folder: PathBuf,
    /// That of the first configuration: a reload cannot move the store.
    state_folder: OnceLock<PathBuf>,
    /// What its upstreams are filled from. It stays empty unless a broker feeds it.
    pub(crate) vault: watch::Sender<Arc<Vault>>,
}

impl Loader {
    pub(crate) fn new(options: Options) -> Result<Self, LoadError> {
        let cache_folder = cache_folder()?;
        Ok(Self {
            options,
            runtime: Runtime::new(cache_folder.clone())?,
            cache_folder,
            state_folder: OnceLock::new(),
            vault: watch::Sender::default(),
        })
    }

    /// The path by which the store knows this configuration.
    pub(crate) fn path(&self) -> Option<PathBuf> {
        let Configuration::File(file) = &self.options.configuration else { return None };
        settled(file).ok()
    }

    pub(crate) async fn open_store(&self, inputs: &mut Inputs) -> Result<Store, LoadError> {
        let config = self.config(inputs).await?;
        Ok(Store::open(&store_location(&config.gateway)?, config.gateway.survive_power_loss).await?)
    }

    fn state_folder(&self, config: &Config) -> Result<&Path, LoadError> {
        let folder = state_folder(&config.gateway)?;
        Ok(self.state_folder.get_or_init(|| folder))
    }

    /// Reads through `inputs`, and takes from `previous` each plugin and upstream that has not changed.
    pub(crate) async fn load(
        &self,
        inputs: &mut Inputs,
        previous: Option<&Generation>,
    ) -> Result<Generation, LoadError> {
        inputs.begin();
        let generation = self.build(inputs, previous, None).await;
        inputs.end();
        generation
    }

    /// Makes `current` again with the offered feed. The disk has no say, so a rollback or a refused change stays so.
    pub(crate) async fn load_offer(
        &self,
        current: &Generation,
        offer: &Offer,
    ) -> Result<Generation, LoadError> {
        let next = self.build(&mut current.inputs.frozen(), Some(current), Some(offer)).await?;
        offer.check(&next)?;
        Ok(next)
    }

    async fn build(
        &self,
        inputs: &mut Inputs,
        previous: Option<&Generation>,
        offer: Option<&Offer>,
    ) -> Result<Generation, LoadError> {
        let mut config = self.config(inputs).await?;
        if let Purpose::Crisis(command) = &self.options.purpose {
            config.admit_planner(command)?;
        }
        let cases = self.cases(&config, inputs).await?;
        let (purpose, state_folder) = (&self.options.purpose, self.state_folder(&config)?);

        let mut warnings = Vec::new();
        let upstreams =
            upstreams::connect(&config, purpose, &self.vault.subscribe(), inputs, previous, &mut warnings)
                .await?;
        let shelf = Shelf::new(state_folder, config.source.path());
        let known = previous.map_or(&[][..], |previous| &previous.feeds);
        let feeds = feeds::subscribe(&config, &shelf, purpose, known, &mut warnings).await;
        let copies: Vec<_> = feeds
            .iter()
            .filter_map(|feed| {
                let offered = offer.filter(|offer| Arc::ptr_eq(&offer.subscription, feed));
                Some((&**feed, offered.map(|offer| offer.edition.clone()).or_else(|| feed.edition())?.file))
            })
            .collect();
        let plugins = plugins::load(&config, &self.runtime, inputs, &copies, previous).await?;
        let allocator = plugins::load_allocator(&config, &self.runtime, inputs, previous).await?;
        let keys = Keys::load(&config, purpose, state_folder, &mut warnings)?;

        let mut hash = Sha256::new_with_prefix(config.source.text());
        inputs.identify(&mut hash);
        copies.iter().for_each(|(feed, file)| hash.update(format!("{feed} {}", file.sha256)));
        plugins.iter().chain(&allocator).for_each(|plugin| hash.update(plugin.component().sha256()));

        let folders = upstreams::folders(&upstreams);
        let bases = folders.iter().map(|(_, folder)| folder.as_path()).chain([config.source.folder()]);
        let mut protected = Protected::new(bases);
        protected.add(inputs.paths().chain([state_folder, &self.cache_folder]));
        protected.add([&*config.source.folder().join(FIRST_KEY_FILE)].into_iter());
        protected.add(
            [&config.gateway.tls_cert, &config.gateway.tls_key].into_iter().filter_map(Option::as_deref),
        );

        let mut generation = Generation {
            number: previous.map_or(1, |previous| previous.number + 1),
            sha256: hex::encode(hash.finalize()),
            cases_passed: cases.as_ref().map_or(0, |cases| cases.cases.len()),
            workers: delegation::workers(&config)?,
            webhook: Webhook::load(&config, &mut warnings),
            server_folders: ServerFolders::new(&config, &upstreams, &folders, previous),
            config,
            plugins,
            allocator,
            inputs: inputs.frozen(),
            feeds,
            shelf,
            upstreams,
            keys,
            protected,
            warnings: Vec::new(),
            compared: Default::default(),
        };
        // A newer agent's grant must not stop a rollback. With no rules to govern them, its hops are denied.
        if inputs.keyring.is_none() {
            generation.check_delegation()?;
        }
        warnings.extend(warnings::at_load(&generation, previous, &folders));
        generation.warnings = warnings;
        if let Some(cases) = &cases {
            let failures = generation.failing(cases).await;
            if !failures.is_empty() {
                // A warning, such as of a feed's skipped entry, may explain a failure.
                generation.log_warnings();
                return Err(LoadError::Cases(failures));
            }
        }
        generation.vet_commands(purpose, previous).await?;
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
        let path = settled(file).map_err(unreadable)?;
        let read = inputs.read(&path).await.map_err(unreadable)?;
        let config = Config::parse(&path, text(&path, &read.contents)?)?;
        let Some(keyring) = &inputs.keyring else { return Ok(config) };
        let written = table(&config)?;
        let merged = keyring.apply(&written);
        if merged == written {
            return Ok(config);
        }
        let merged = toml::to_string(&merged).map_err(|error| config.source.error("", error))?;
        Ok(Config::parse(&path, &merged)?)
    }

    /// The configuration as plain TOML, if it is valid.
    pub(crate) async fn table(&self, inputs: &mut Inputs) -> Result<Table, LoadError> {
        table(&self.config(inputs).await?)
    }

    async fn cases(&self, config: &Config, inputs: &mut Inputs) -> Result<Option<Cases>, LoadError> {
        let Configuration::File(_) = self.options.configuration else { return Ok(None) };
        let path = Cases::beside(config.source.path());
        match inputs.read(&path).await {
            Ok(read) => {
                let mut cases = Cases::parse(&path, text(&path, &read.contents)?)?;
                if let Some(keyring) = inputs.keyring.clone()
                    && let Ok(written) = inputs.read(config.source.path()).await
                    && let Ok(written) = toml::from_slice(&written.contents)
                {
                    keyring.adapt(&mut cases.cases, &written);
                }
                Ok(Some(cases))
            }
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(cause) => {
                Err(config.source.error("", format!("cannot read {}: {cause}", path.display())).into())
            }
        }
    }
}

/// One spelling for the paths by which gateways and commands name a file. Links are kept, since they may be swapped.
fn settled(file: &Path) -> io::Result<PathBuf> {
    let mut settled = PathBuf::new();
    for component in path::absolute(file)?.components() {
        settled.push(component);
        if component == path::Component::ParentDir {
            settled = settled.canonicalize()?;
        }
    }
    Ok(settled)
}

fn table(config: &Config) -> Result<Table, LoadError> {
    let table = toml::from_str(config.source.text());
    Ok(table.map_err(|error| config.source.error("", error.message()))?)
}

fn text<'a>(path: &Path, bytes: &'a [u8]) -> Result<&'a str, LoadError> {
    str::from_utf8(bytes).map_err(|_| LoadError::NotUtf8(path.to_owned()))
}
