//! One loaded configuration: its policy, its keys and its connections.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use wardpost_feeds::{FeedCache, Subscription};
use wardpost_http_client::Endpoint;
use wardpost_identity::{AccessTokens, Issuer};
use wardpost_mcp::{Catalog, Upstream};
use wardpost_model::config::Config;
use wardpost_policy::Policy;
use wardpost_runtime::Plugin;

use crate::authenticator::Authenticator;
use crate::inputs::Inputs;
use crate::lint::known_tools::KnownTool;
use crate::lint::linter::Linter;
use crate::upstreams::Upstreams;
use crate::webhook::Webhook;

/// An immutable snapshot of all that a configuration makes. A call keeps the one that it started with; a reload makes
/// another.
pub struct Generation {
    pub(crate) policy: Policy,
    pub(crate) authenticator: Authenticator,
    pub(crate) access_tokens: Option<AccessTokens>,
    pub(crate) upstreams: Upstreams,
    /// The `task_url` of each agent that has one.
    pub(crate) workers: BTreeMap<String, Endpoint>,
    pub(crate) webhook: Option<Webhook>,
    pub(crate) allocator: Option<Plugin>,
    pub(crate) subscriptions: Vec<Arc<Subscription>>,
    pub(crate) feed_cache: FeedCache,
    /// The files that it was made from, to make it again with a newer feed.
    pub(crate) inputs: Inputs,
    pub(crate) warnings: Vec<String>,
    pub(crate) cases_passed: usize,
    /// The tools of each upstream that the configuration has been compared with.
    pub(crate) compared: Mutex<BTreeMap<String, Vec<KnownTool>>>,
}

impl Generation {
    /// What judges calls.
    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    /// Its number, which counts from 1 in each process.
    pub fn number(&self) -> u64 {
        self.policy.generation()
    }

    /// The configuration that it was made from.
    pub fn config(&self) -> &Config {
        self.policy.config()
    }

    /// What says whose a key is.
    pub fn authenticator(&self) -> &Authenticator {
        &self.authenticator
    }

    /// Where people sign in, if they do.
    pub fn issuer(&self) -> Option<&Arc<Issuer>> {
        self.access_tokens().map(AccessTokens::issuer)
    }

    /// What says whose an access token is, if people sign in.
    pub fn access_tokens(&self) -> Option<&AccessTokens> {
        self.access_tokens.as_ref()
    }

    /// The upstream of this name, if this process reaches it.
    pub fn upstream(&self, name: &str) -> Option<&Arc<Upstream>> {
        self.upstreams.get(name)
    }

    /// Every upstream that this process reaches.
    pub fn upstreams(&self) -> &Upstreams {
        &self.upstreams
    }

    /// Where `agent` takes delegated tasks, if it has a `task_url`.
    pub fn worker(&self, agent: &str) -> Option<&Endpoint> {
        self.workers.get(agent)
    }

    /// Where requests for approval are announced, if anywhere.
    pub fn webhook(&self) -> Option<&Webhook> {
        self.webhook.as_ref()
    }

    /// The allocator that `[crisis]` names.
    pub fn allocator(&self) -> Option<&Plugin> {
        self.allocator.as_ref()
    }

    /// The feeds that its plugins subscribe to.
    pub fn subscriptions(&self) -> &[Arc<Subscription>] {
        &self.subscriptions
    }

    /// Where the copies of those feeds are kept.
    pub fn feed_cache(&self) -> &FeedCache {
        &self.feed_cache
    }

    /// The files that it was made from, as they were then.
    pub fn inputs(&self) -> Inputs {
        self.inputs.frozen()
    }

    /// How many test cases it has. It would not have loaded had one failed.
    pub fn cases_passed(&self) -> usize {
        self.cases_passed
    }

    /// Keeps calls from naming these files too.
    pub fn protect<'a>(&mut self, paths: impl Iterator<Item = &'a Path>) {
        self.policy.protect(paths);
    }

    /// What looks wrong but does not stop it from serving. Each starts with its file and line.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Logs [`Self::warnings`].
    pub fn log_warnings(&self) {
        self.warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
    }

    /// Logs each grant or rule that is meant for `upstream` and fits none of the tools in its `catalog`. Each
    /// generation does so once.
    pub fn warn_about_unknown_tools(&self, upstream: &str, catalog: &Catalog) {
        let linter = Linter { policy: &self.policy, upstreams: &self.upstreams };
        linter.warn_about_unknown_tools(upstream, catalog, &mut self.compared.lock());
    }
}
