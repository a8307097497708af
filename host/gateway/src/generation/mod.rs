//! One immutable snapshot of a configuration with its plugins and upstreams.

mod cases;
mod client_roots;
mod commands;
mod delegation;
mod error;
mod idle_rules;
mod inputs;
mod keyring;
mod keys;
mod known_tools;
mod loader;
mod plugins;
mod server_folders;
mod target;
mod upstreams;
mod warnings;

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use wardpost_mcp::Upstream;
use wardpost_model::config::{self, Config};
use wardpost_runtime::Plugin;

pub use cases::describe;
pub(crate) use client_roots::Roots;
pub use error::LoadError;
pub(crate) use inputs::{File, Inputs};
pub(crate) use keyring::Keyring;
pub(crate) use loader::Loader;
pub use loader::{Configuration, Options, Purpose};
pub(crate) use server_folders::folder_named;
pub(crate) use target::FOLDER_BYTES;
pub use target::Target;

use crate::approvals::Webhook;
use crate::chain::Worker;
use crate::feeds::{Shelf, Subscription};
use crate::pipeline::Protected;

/// All that judges and routes a call. It never changes; a reload makes another.
pub struct Generation {
    number: u64,
    sha256: String,
    config: Config,
    /// One for each of `config.plugins`.
    plugins: Vec<Plugin>,
    allocator: Option<Plugin>,
    /// The files that it was made from, to make it again with a newer feed.
    inputs: Inputs,
    pub(crate) feeds: Vec<Arc<Subscription>>,
    pub(crate) shelf: Shelf,
    upstreams: BTreeMap<String, Arc<Upstream>>,
    workers: BTreeMap<String, Worker>,
    pub(crate) webhook: Option<Webhook>,
    keys: keys::Keys,
    pub(crate) protected: Protected,
    pub(crate) server_folders: server_folders::ServerFolders,
    warnings: Vec<String>,
    cases_passed: usize,
    /// The upstreams whose tools the configuration has been compared with.
    compared: Mutex<BTreeMap<String, Vec<known_tools::KnownTool>>>,
}

impl Generation {
    /// Loads a generation that serves no traffic. It opens no store and starts no upstream.
    pub async fn load(options: Options) -> Result<Self, LoadError> {
        Loader::new(options)?.load(&mut Inputs::default(), None).await
    }

    /// Counts from 1 in each process.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// Identifies the contents of the configuration, its plugins and their files, wherever they are kept.
    pub fn sha256(&self) -> &str {
        &self.sha256
    }

    /// What it was made from.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Its plugins, in the order in which they judge.
    pub fn plugins(&self) -> impl Iterator<Item = (&config::Plugin, &Plugin)> {
        self.config.plugins.iter().zip(&self.plugins)
    }

    /// The allocator that `[crisis]` names.
    pub fn allocator(&self) -> Option<&Plugin> {
        self.allocator.as_ref()
    }

    /// The upstream of this name, if this process reaches it.
    pub fn upstream(&self, name: &str) -> Option<&Arc<Upstream>> {
        self.upstreams.get(name)
    }

    /// Every upstream that this process reaches, by name.
    pub fn upstreams(&self) -> &BTreeMap<String, Arc<Upstream>> {
        &self.upstreams
    }

    /// The agent whose key this is.
    pub(crate) fn authenticate(&self, key: &str) -> Option<&str> {
        self.keys.agent(key)
    }

    pub(crate) fn is_admin(&self, key: &str) -> bool {
        self.keys.is_admin(key)
    }

    /// Differs for another admin key.
    pub(crate) fn admin_fingerprint(&self) -> String {
        hex::encode(self.keys.admin.unwrap_or_default())
    }

    /// How many test cases it has. It would not have loaded had one failed.
    pub fn cases_passed(&self) -> usize {
        self.cases_passed
    }

    /// What looks wrong but does not stop it from serving. Each starts with its file and line.
    pub(crate) fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Logs what looks wrong but does not stop it from serving.
    pub fn log_warnings(&self) {
        self.warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
    }
}
