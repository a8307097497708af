//! Builds a whole generation, or none of it.

use std::collections::BTreeMap;
use std::io;
use std::path::{self, Path, PathBuf};
use std::sync::{Arc, OnceLock};

use sha2::{Digest, Sha256};
use tokio::sync::watch;
use toml::Table;
use wardpost_feeds::{FeedCache, FeedUpdate, Subscription, subscribe};
use wardpost_identity::AccessTokens;
use wardpost_model::config::{Cases, Config, FIRST_KEY_FILE, PluginSource};
use wardpost_model::credentials::Vault;
use wardpost_model::{HashedFile, sha256_hex};
use wardpost_oauth::TokenBroker;
use wardpost_policy::{Policy, PolicyVersion, ProtectedPaths, ServerFolders};
use wardpost_runtime::{Plugin, Runtime, builtin};
use wardpost_store::{Manifest, Store};

use crate::allocator::load_configured;
use crate::authenticator::Authenticator;
use crate::commands::check_new_commands;
use crate::error::LoadError;
use crate::folders::store_location;
use crate::folders::{cache_folder, state_folder};
use crate::generation::Generation;
use crate::inputs::Inputs;
use crate::lint::linter::Linter;
use crate::lint::warnings::at_load;
use crate::options::{Configuration, Options, Purpose};
use crate::webhook::Webhook;
use crate::{delegation, plugins, upstreams};

impl Generation {
    /// Loads a generation that serves no traffic. It opens no store and starts no upstream.
    pub async fn load(options: Options) -> Result<Self, LoadError> {
        Loader::new(options)?.load(&mut Inputs::default(), None).await
    }
}

/// Builds the generations of one process, which share its plugin runtime.
pub struct Loader {
    options: Options,
    runtime: Runtime,
    cache_folder: PathBuf,
    /// That of the first configuration: a reload cannot move the store.
    state_folder: OnceLock<PathBuf>,
    /// What its upstreams are filled from. It stays empty unless a broker feeds it.
    pub vault: watch::Sender<Arc<Vault>>,
    /// Where its upstreams get their OAuth tokens.
    pub tokens: TokenBroker,
}

impl Loader {
    /// Starts the plugin runtime. It reads no file yet.
    pub fn new(options: Options) -> Result<Self, LoadError> {
        let cache_folder = cache_folder()?;
        Ok(Self {
            options,
            runtime: Runtime::new(cache_folder.clone())?,
            cache_folder,
            state_folder: OnceLock::new(),
            vault: watch::Sender::default(),
            tokens: TokenBroker::default(),
        })
    }

    /// The path by which the store knows this configuration.
    pub fn path(&self) -> Option<PathBuf> {
        let Configuration::File(file) = &self.options.configuration else { return None };
        stable_path(file).ok()
    }

    /// Opens the store that the configuration names.
    pub async fn open_store(&self, inputs: &mut Inputs) -> Result<Store, LoadError> {
        let config = self.config(inputs).await?;
        Ok(Store::open(&store_location(&config.gateway)?, config.gateway.survive_power_loss).await?)
    }

    fn state_folder(&self, config: &Config) -> Result<&Path, LoadError> {
        let folder = state_folder(&config.gateway)?;
        Ok(self.state_folder.get_or_init(|| folder))
    }

    /// Reads through `inputs`, and takes from `previous` each plugin and upstream that has not changed.
    pub async fn load(
        &self,
        inputs: &mut Inputs,
        previous: Option<&Generation>,
    ) -> Result<Generation, LoadError> {
        inputs.begin();
        let generation = self.build(inputs, previous, None).await;
        inputs.end();
        generation
    }

    /// Makes `current` again with a new version of a feed. The disk has no say, so a rollback or a refused change stays so.
    pub async fn load_with_update(
        &self,
        current: &Generation,
        update: &FeedUpdate,
    ) -> Result<Generation, LoadError> {
        let next = self.build(&mut current.inputs.frozen(), Some(current), Some(update)).await?;
        update.check(next.policy())?;
        Ok(next)
    }

    async fn build(
        &self,
        inputs: &mut Inputs,
        previous: Option<&Generation>,
        update: Option<&FeedUpdate>,
    ) -> Result<Generation, LoadError> {
        let mut config = self.config(inputs).await?;
        if let Purpose::Crisis(command) = &self.options.purpose {
            config.admit_planner(command)?;
        }
        let cases = self.cases(&config, inputs).await?;
        let (purpose, state_folder) = (&self.options.purpose, self.state_folder(&config)?);

        let mut warnings = Vec::new();
        upstreams::expand_variables(&mut config, purpose, &mut warnings);
        let (vault, known) = (self.vault.subscribe(), previous.map(Generation::upstreams));
        if let Ok(location) = store_location(&config.gateway) {
            self.tokens.locate_store(location);
        }
        let upstreams =
            upstreams::connect(&config, purpose, (&vault, &self.tokens), inputs, known, &mut warnings)
                .await?;

        let feed_cache = FeedCache::new(state_folder, config.source.path());
        let (is_candidate, known) =
            (matches!(purpose, Purpose::Inspect), previous.map_or(&[][..], Generation::subscriptions));
        let subscriptions = subscribe(&config, &feed_cache, is_candidate, known, &mut warnings).await;
        let copies = feed_contents(&subscriptions, update);

        let known: Vec<_> =
            previous.iter().flat_map(|it| it.policy.plugins()).map(|(_, plugin)| plugin).collect();
        let plugins = plugins::load(&config, &self.runtime, inputs, &copies, &known).await?;
        let known = previous.and_then(Generation::allocator);
        let allocator = load_configured(&config, &self.runtime, inputs, known).await?;
        let authenticator = Authenticator::load(&config, purpose, state_folder, &mut warnings)?;
        let issuer = crate::issuer::load(&config, inputs, previous.and_then(Generation::issuer)).await?;
        let workers = delegation::workers(&config)?;
        let webhook = Webhook::load(&config, &mut warnings);

        let version = PolicyVersion {
            generation: previous.map_or(1, |previous| previous.number() + 1),
            sha256: identify(&config, inputs, &copies, plugins.iter().chain(&allocator)),
        };
        let folders = upstreams::folders(&upstreams);
        let protected_paths = self.protected_paths(&config, inputs, &folders)?;
        let known = previous.map(|previous| previous.policy.server_folders());
        let server_folders =
            ServerFolders::new(&config, upstreams::child_folders(&upstreams, &folders), known);
        let policy = Policy::new(version, config, plugins, protected_paths, server_folders);

        // A newer agent's grant must not stop a rollback. With no rules to govern them, its hops are denied.
        if inputs.keyring.is_none() {
            delegation::check_governed(&policy, !workers.is_empty())?;
        }
        let previous_config = previous.map(Generation::config);
        warnings.extend(at_load(
            &Linter { policy: &policy, upstreams: &upstreams },
            previous_config,
            &folders,
        ));
        if let Some(cases) = &cases {
            let failures = policy.failing_cases(cases).await;
            if !failures.is_empty() {
                // A warning, such as of a feed's skipped entry, may explain a failure.
                warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
                return Err(LoadError::Cases(failures));
            }
        }
        check_new_commands(policy.config(), &upstreams, purpose, previous_config, &mut warnings).await?;
        Ok(Generation {
            policy,
            authenticator,
            access_tokens: issuer.map(AccessTokens::new),
            upstreams,
            workers,
            webhook,
            allocator,
            subscriptions,
            feed_cache,
            inputs: inputs.frozen(),
            warnings,
            cases_passed: cases.map_or(0, |cases| cases.cases.len()),
            compared: Default::default(),
        })
    }

    /// The files that no call may name. `folders` are those that children are given.
    fn protected_paths(
        &self,
        config: &Config,
        inputs: &Inputs,
        folders: &[(String, PathBuf)],
    ) -> Result<ProtectedPaths, LoadError> {
        let bases = folders.iter().map(|(_, folder)| folder.as_path()).chain([config.source.folder()]);
        let working = config.upstreams.values().filter_map(|upstream| upstream.cwd.as_deref());
        let mut protected = ProtectedPaths::new(bases.chain(working));
        protected.add(inputs.paths().chain([self.state_folder(config)?, &self.cache_folder]));
        protected.add([&*config.source.folder().join(FIRST_KEY_FILE)].into_iter());
        protected.add(
            [&config.gateway.tls_cert, &config.gateway.tls_key].into_iter().filter_map(Option::as_deref),
        );
        let clients = config.upstreams.values().filter_map(|upstream| upstream.oauth.as_ref());
        protected.add(clients.filter_map(|oauth| oauth.private_key_file.as_deref()));
        Ok(protected)
    }

    async fn config(&self, inputs: &mut Inputs) -> Result<Config, LoadError> {
        let file = match &self.options.configuration {
            Configuration::File(file) => file,
            Configuration::Default(text) => {
                return Ok(Config::parse("/default configuration".as_ref(), text)?);
            }
        };
        let unreadable = |cause| LoadError::Unreadable { path: file.clone(), cause };
        let path = stable_path(file).map_err(unreadable)?;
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
    pub async fn table(&self, inputs: &mut Inputs) -> Result<Table, LoadError> {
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

/// The contents of each feed that has any: those of `update` for its own subscription, and else the version in force.
fn feed_contents<'a>(
    subscriptions: &'a [Arc<Subscription>],
    update: Option<&FeedUpdate>,
) -> Vec<(&'a Subscription, HashedFile)> {
    let contents = |feed: &'a Arc<Subscription>| {
        let update = update.filter(|update| Arc::ptr_eq(&update.subscription, feed));
        Some((&**feed, update.map(|update| update.version.clone()).or_else(|| feed.version())?.file))
    };
    subscriptions.iter().filter_map(contents).collect()
}

/// The hash of all that a policy is made from.
fn identify<'a>(
    config: &Config,
    inputs: &Inputs,
    feeds: &[(&Subscription, HashedFile)],
    plugins: impl Iterator<Item = &'a Plugin>,
) -> String {
    let mut hash = Sha256::new_with_prefix(config.source.text());
    inputs.identify(&mut hash);
    feeds.iter().for_each(|(feed, file)| hash.update(format!("{feed} {}", file.sha256)));
    plugins.for_each(|plugin| hash.update(plugin.component().sha256()));
    hex::encode(hash.finalize())
}

/// The hash that records carry if this release made them under `config`, when its files were `files`. It follows
/// `identify` and loads nothing. It does not fit a configuration with feeds, whose copies are not remembered.
pub fn saved_policy_sha256(config: &Config, files: &Manifest) -> Option<String> {
    let files: BTreeMap<&Path, &String> =
        files.iter().filter_map(|(path, sha256)| Some((Path::new(path), sha256.as_ref()?))).collect();
    let mut hash = Sha256::new_with_prefix(config.source.text());
    files.values().for_each(|sha256| hash.update(sha256));
    for source in config.plugins.iter().map(|plugin| &plugin.source).chain(&config.crisis.allocator) {
        match source {
            PluginSource::Builtin(name) => hash.update(sha256_hex(builtin(name)?)),
            PluginSource::File(path) => hash.update(files.get(path.as_path())?),
        }
    }
    Some(hex::encode(hash.finalize()))
}

/// One spelling for the paths by which gateways and commands name a file. Links are kept, since they may be swapped.
fn stable_path(file: &Path) -> io::Result<PathBuf> {
    let mut stable_path = PathBuf::new();
    for component in path::absolute(file)?.components() {
        stable_path.push(component);
        if component == path::Component::ParentDir {
            stable_path = stable_path.canonicalize()?;
        }
    }
    Ok(stable_path)
}

fn table(config: &Config) -> Result<Table, LoadError> {
    let table = toml::from_str(config.source.text());
    Ok(table.map_err(|error| config.source.error("", error.message()))?)
}

fn text<'a>(path: &Path, bytes: &'a [u8]) -> Result<&'a str, LoadError> {
    str::from_utf8(bytes).map_err(|_| LoadError::NotUtf8(path.to_owned()))
}
