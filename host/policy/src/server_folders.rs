//! Which upstreams share the gateway's file system, and the folders that they may start a relative path from.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use url::{Host, Url};
use wardpost_model::Call;
use wardpost_model::config::Config;

use crate::client_roots::ClientRoots;

/// The folders of each upstream.
pub struct ServerFolders {
    /// None for an upstream on another machine.
    by_upstream: HashMap<String, Option<Arc<[PathBuf]>>>,
    none: Arc<[PathBuf]>,
    /// The folders that connected clients have given their servers.
    pub roots: Arc<ClientRoots>,
}

impl ServerFolders {
    /// `children` has the folders of each upstream that the gateway starts. Clients' roots carry over from `previous`.
    pub fn new(
        config: &Config,
        children: impl Iterator<Item = (String, Arc<[PathBuf]>)>,
        previous: Option<&Self>,
    ) -> Self {
        let remote = config.upstreams.iter().filter(|(_, it)| it.url.as_deref().is_some_and(is_remote));
        let mut by_upstream: HashMap<_, _> = remote.map(|(name, _)| (name.clone(), None)).collect();
        by_upstream.extend(children.map(|(name, folders)| (name, Some(folders))));
        let roots = previous.map(|previous| previous.roots.clone()).unwrap_or_default();
        Self { by_upstream, none: Arc::new([]), roots }
    }

    /// Those of the server that `call` goes to, with its clients' roots, unless it is on another machine. A tool that the
    /// agent runs by itself counts as one on this machine, since following a link can only find more that a rule forbids.
    pub(crate) fn of(&self, call: &Call) -> Option<Arc<[PathBuf]>> {
        let known = call.tool.upstream().and_then(|upstream| self.by_upstream.get(upstream));
        let own = known.map_or(Some(&self.none), Option::as_ref)?;
        let roots = self.roots.of(&call.principal, &call.tool);
        Some(if roots.is_empty() {
            own.clone()
        } else {
            roots.into_iter().chain(own.iter().cloned()).collect()
        })
    }
}

/// The folder that a server takes `text` for, be it a `file:` URI, a path from the home folder or another path.
pub fn folder_named(text: &str) -> Option<PathBuf> {
    match Url::parse(text) {
        Ok(url) if url.scheme() == "file" => return url.to_file_path().ok(),
        Ok(url) if url.has_host() => return None,
        _ => {}
    }
    match ["~", "$HOME", "${HOME}"].into_iter().find_map(|home| Path::new(text).strip_prefix(home).ok()) {
        Some(rest) => Some(std::env::home_dir()?.join(rest)),
        None => (!text.is_empty()).then(|| text.into()),
    }
}

fn is_remote(url: &str) -> bool {
    Url::parse(url).is_ok_and(|url| match url.host() {
        Some(Host::Domain(name)) => name.trim_end_matches('.').rsplit('.').next() != Some("localhost"),
        Some(Host::Ipv4(address)) => !address.is_loopback() && !address.is_unspecified(),
        Some(Host::Ipv6(address)) => !address.to_canonical().is_loopback() && !address.is_unspecified(),
        None => false,
    })
}
