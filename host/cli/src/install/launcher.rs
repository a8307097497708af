//! Decides how a client is to start Wardpost, and checks the policy that it will then be under.

use std::collections::BTreeSet;
use std::path::{self, Path, PathBuf};

use wardpost_generation::{Configuration, Generation, Options, Purpose};
use wardpost_install::Launcher;
use wardpost_model::config::Config;
use wardpost_model::{HOOK_UPSTREAM, ToolName};
use wardpost_policy::{GrantList, Rights};

use crate::failure::Failure;
use crate::sidecar::{Sidecar, default_text};

/// Where these are set, `wrap` needs them to find the store and the compiled plugins, and to reach the network.
const OWN_VARIABLES: [&str; 13] = [
    "XDG_DATA_HOME",
    "XDG_CACHE_HOME",
    "WARDPOST_MASTER_KEY",
    "ALL_PROXY",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "NO_PROXY",
    "all_proxy",
    "http_proxy",
    "https_proxy",
    "no_proxy",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
];

/// A configuration that loads, and the agent of it that the client acts as.
pub(super) struct Policy {
    pub(super) launcher: Launcher,
    config: Config,
    agent: String,
}

impl Policy {
    /// Without `config` it keeps that of the `earlier` installation, so that wrapping one more server drops no policy.
    pub(super) async fn load(
        config: Option<PathBuf>,
        agent: Option<String>,
        earlier: Option<&Launcher>,
    ) -> Result<Self, Failure> {
        let (file, agent) = match (config, earlier) {
            (Some(file), _) => (Some(path::absolute(file).map_err(Failure::input)?), agent),
            (None, Some(Launcher { config: Some(file), agent: known, .. })) => {
                tracing::info!("keeping --config {file} from the last install");
                (Some(file.into()), agent.or_else(|| known.clone()))
            }
            (None, _) => (None, agent),
        };
        let sidecar = Sidecar::new(file.clone(), agent.clone());
        let config = match sidecar.configuration() {
            Configuration::Default(text) => Config::parse(Path::new("/"), &text)?,
            configuration => load(configuration).await?.config().clone(),
        };
        let named = [&config.gateway.store_url_env, &config.approvals.webhook_url_env].into_iter().flatten();
        let set = OWN_VARIABLES.into_iter().filter(|name| std::env::var_os(name).is_some());
        let launcher = Launcher {
            program: text_of(&std::env::current_exe().map_err(Failure::job)?)?,
            config: file.as_deref().map(text_of).transpose()?,
            agent,
            variables: set.map(String::from).chain(named.cloned()).collect(),
        };
        Ok(Self { launcher, agent: sidecar.agent(&config)?, config })
    }

    /// Fails with the grants to add, if every call to one of `upstreams` would be denied.
    pub(super) fn check_grants(&self, upstreams: &BTreeSet<String>) -> Result<(), String> {
        let is_granted = |name: &str| {
            let mut grants = Rights::of_agent(&self.config, &self.agent).grants(GrantList::MayCall);
            grants.any(|written| ToolName::glob_may_match_upstream(written.grant.glob.as_str(), name))
        };
        let (mut denied, mut grants) = (Vec::new(), Vec::new());
        for name in upstreams.iter().filter(|name| !is_granted(name)) {
            denied.push(if name == HOOK_UPSTREAM {
                "the client's own tools".into()
            } else {
                format!("`{name}`")
            });
            grants.push(format!("\"{name}__*\""));
        }
        if denied.is_empty() {
            return Ok(());
        }
        Err(format!(
            "{} would deny every call to {}; add {} to `may_call` in [agents.{}]",
            self.config.source.path().display(),
            denied.join(" and "),
            grants.join(", "),
            self.agent
        ))
    }

    /// Fills the cache, so that the client's first call does not time out. Loading a named file has done that already.
    pub(super) async fn compile_plugins(&self) -> Result<(), Failure> {
        if self.launcher.config.is_none() {
            load(Configuration::Default(default_text())).await?;
        }
        Ok(())
    }
}

async fn load(configuration: Configuration) -> Result<Generation, Failure> {
    Ok(Generation::load(Options { configuration, purpose: Purpose::Hook }).await?)
}

fn text_of(path: &Path) -> Result<String, Failure> {
    let unwritable =
        || Failure::input(format!("{} is not UTF-8, so settings cannot name it", path.display()));
    path.to_str().map(String::from).ok_or_else(unwritable)
}
