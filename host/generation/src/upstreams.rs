//! Turns configured upstreams into connections, keeping those that have not changed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{self, Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use wardpost_mcp::{Credentials, Inheritance, PoolLimits, Transport, Upstream, UpstreamSpec};
use wardpost_model::config::{self, Config, ConfigError, pointer};
use wardpost_model::{HOOK_UPSTREAM, printable};
use wardpost_oauth::TokenBroker;
use wardpost_policy::folder_named;

use crate::inputs::Inputs;
use crate::options::Purpose;
use crate::remote;

/// The upstreams that a process reaches, by name.
pub type Upstreams = BTreeMap<String, Arc<Upstream>>;

/// Fills the environment into each upstream's settings. One that lacks a variable costs a warning, and fails its own calls.
pub(crate) fn expand_variables(config: &mut Config, purpose: &Purpose, warnings: &mut Vec<String>) {
    let keys = key_variables(config);
    let value = |name: &str| std::env::var(name).ok().filter(|_| !keys.contains(name));
    for (name, upstream) in &mut config.upstreams {
        let is_used = match purpose {
            Purpose::Wrap { name: wrapped, .. } => name == wrapped,
            purpose => !matches!(purpose, Purpose::Hook),
        };
        if let Err(fault) = upstream.expand(name, &config.source, value)
            && is_used
        {
            warnings.push(fault.to_string());
        }
    }
}

pub(crate) async fn connect(
    config: &Config,
    purpose: &Purpose,
    (credentials, tokens): (&Credentials, &TokenBroker),
    inputs: &mut Inputs,
    previous: Option<&Upstreams>,
    warnings: &mut Vec<String>,
) -> Result<Upstreams, ConfigError> {
    let keys = key_variables(config);
    let child = |upstream: &config::Upstream, command: &[String], more: &[String], folder: Option<&Path>| {
        let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        let offered = names.filter(|name| {
            !name.starts_with("WARDPOST_") && !keys.contains(name) && !upstream.env.contains_key(name)
        });
        Transport::Stdio {
            command: command.to_vec(),
            env: upstream.env.clone(),
            inherited: Inheritance::new(offered, &[upstream.pass_env.as_slice(), more].concat()),
            folder: folder.map(Path::to_owned),
        }
    };
    for (name, upstream) in &config.upstreams {
        let is_started = match purpose {
            Purpose::Serve | Purpose::Inspect => upstream.command.is_some(),
            Purpose::Wrap { name: wrapped, .. } => name == wrapped,
            Purpose::Hook | Purpose::Crisis(_) => false,
        };
        for variable in upstream.pass_env.iter().filter(|entry| is_started && !entry.ends_with('*')) {
            let why = match std::env::var_os(variable) {
                None => "is not set",
                Some(_) if keys.contains(variable) => "holds one of Wardpost's own keys",
                Some(_) => continue,
            };
            let at = config.source.location(&pointer(&["upstreams", name, "pass_env"]));
            warnings
                .push(printable(&format!("{at}: upstream `{name}` is not given `{variable}`, which {why}")));
        }
    }

    let unlisted = config::Upstream::default();
    let mut transports = Vec::new();
    if matches!(purpose, Purpose::Wrap { .. } | Purpose::Hook) {
        // Every gateway on a configuration reads the same files, so that each can serve what another remembered.
        for (name, upstream) in &config.upstreams {
            read_roots(config, name, upstream, inputs).await?;
        }
        if let Purpose::Wrap { name, command, pass_env, headers } = purpose {
            let upstream = config.upstreams.get(name).unwrap_or(&unlisted);
            let transport = match headers.as_ref().zip(command.first()) {
                Some((headers, url)) => remote::wrapped(
                    config,
                    name,
                    url,
                    headers,
                    read_roots(config, name, upstream, inputs).await?,
                )?,
                None => child(upstream, command, pass_env, upstream.cwd.as_deref()),
            };
            transports.push((name, upstream, transport));
        }
    } else {
        for (name, upstream) in &config.upstreams {
            match (&upstream.command, &upstream.url) {
                (Some(command), _) => {
                    let folder = Some(upstream.cwd.as_deref().unwrap_or(config.source.folder()));
                    transports.push((name, upstream, child(upstream, command, &[], folder)));
                }
                (None, Some(url)) => {
                    let ca_pem = read_roots(config, name, upstream, inputs).await?;
                    let http =
                        Transport::Http { url: url.clone(), kind: upstream.transport, headers: upstream.headers.clone(), ca_pem };
                    transports.push((name, upstream, http));
                }
                (None, None) if matches!(purpose, Purpose::Serve) && name != HOOK_UPSTREAM => warnings.push(format!(
                    "{}: upstream `{name}` has no `command` or `url`, so only `wrap` and /v1/evaluate use it",
                    config.source.location(&pointer(&["upstreams", name]))
                )),
                (None, None) => {}
            }
        }
    }

    let connection = |(name, upstream, transport): (&String, &config::Upstream, Transport)| {
        let timeout = Duration::from_secs(upstream.timeout_seconds);
        let oauth = remote::oauth(config, name, &transport, tokens, warnings);
        let is_personal = oauth.as_ref().is_some_and(|oauth| oauth.is_personal);
        // `wrap` has one agent, whose process must outlast a reload that briefly leaves the agent out.
        let is_shared = !is_personal && (upstream.shared || matches!(purpose, Purpose::Wrap { .. }));
        let spec = UpstreamSpec {
            name: name.clone(),
            transport,
            is_shared,
            timeout,
            limits: config.limits,
            oauth,
            expansion: upstream.expansion.clone(),
        };
        let limits = PoolLimits {
            max_agents: upstream.agent_limit(),
            idle: Duration::from_secs(upstream.idle_seconds),
        };
        let agents = config.agents.keys().map(String::as_str);
        let before = previous.and_then(|previous| previous.get(name)).map(Arc::as_ref);
        let connection = Upstream::new(spec, limits, agents, credentials, before).map_err(|error| {
            config.source.error(&pointer(&["upstreams", name]), format!("upstream `{name}`: {error}"))
        })?;
        Ok((name.clone(), Arc::new(connection)))
    };
    transports.into_iter().map(connection).collect()
}

/// The variables that a child must not inherit. One that is no longer named still holds what was a key.
fn key_variables(config: &Config) -> BTreeSet<String> {
    static EVER_NAMED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let mut hidden = EVER_NAMED.lock();
    hidden.extend(config.secret_variables().filter(|name| std::env::var_os(name).is_some()).cloned());
    hidden.clone()
}

async fn read_roots(
    config: &Config,
    name: &str,
    upstream: &config::Upstream,
    inputs: &mut Inputs,
) -> Result<Option<Vec<u8>>, ConfigError> {
    let Some(file) = &upstream.ca_file else { return Ok(None) };
    let read = inputs.read(file).await.map_err(|cause| {
        let at = pointer(&["upstreams", name, "ca_file"]);
        config.source.error(&at, format!("cannot read {}: {cause}", file.display()))
    })?;
    Ok(Some(read.contents.to_vec()))
}

/// The folders that children are given as arguments, each after its upstream's name.
pub(crate) fn folders(upstreams: &Upstreams) -> Vec<(String, PathBuf)> {
    let mut folders = Vec::new();
    for (name, upstream) in upstreams {
        let Transport::Stdio { command, folder, .. } = &upstream.spec().transport else { continue };
        let is_shell = command.first().is_some_and(|program| program.ends_with("sh"));
        for argument in command.iter().skip(1) {
            let value = argument.split_once('=').map(|(_, value)| value);
            // `sh -c "server ~/work"` has the folder inside an argument.
            let words = wardpost_shell::fragments(argument).filter(|_| is_shell);
            for path in [argument.as_str()].into_iter().chain(value).chain(words).filter_map(folder_named) {
                let path = path::absolute(folder.clone().unwrap_or_default().join(path));
                let path = path.and_then(|path| path.canonicalize()).ok().filter(|path| path.is_dir());
                let found = path.map(|path| (name.clone(), path)).filter(|found| !folders.contains(found));
                folders.extend(found);
            }
        }
    }
    folders
}

/// For each child, the folders that it may start a relative path from: those that it is `given`, and its working folder.
pub(crate) fn child_folders(
    upstreams: &Upstreams,
    given: &[(String, PathBuf)],
) -> impl Iterator<Item = (String, Arc<[PathBuf]>)> {
    upstreams.iter().filter_map(|(name, upstream)| {
        let Transport::Stdio { folder, .. } = &upstream.spec().transport else { return None };
        let given = given.iter().filter(|(owner, _)| owner == name).map(|(_, folder)| folder.clone());
        let working = folder.clone().or_else(|| std::env::current_dir().ok());
        Some((name.clone(), given.chain(working).collect()))
    })
}
