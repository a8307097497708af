//! The folders that connected clients have given their servers as MCP roots.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

/// The roots of one client. They count for as long as it holds this.
pub(crate) struct Roots {
    /// None for a client that reaches every upstream.
    upstream: Option<String>,
    pub(crate) folders: Mutex<BTreeSet<PathBuf>>,
}

/// Every client's roots, by agent. It outlasts reloads, as the servers that were told them do.
#[derive(Default)]
pub(crate) struct ClientRoots(Mutex<HashMap<String, Vec<Weak<Roots>>>>);

impl ClientRoots {
    pub(crate) fn register(&self, agent: &str, upstream: Option<String>) -> Arc<Roots> {
        let roots = Arc::new(Roots { upstream, folders: Mutex::default() });
        let mut by_agent = self.0.lock();
        let clients = by_agent.entry(agent.to_owned()).or_default();
        clients.retain(|client| client.strong_count() > 0);
        clients.push(Arc::downgrade(&roots));
        roots
    }

    /// What any client of `agent` has told the server of `tool`.
    pub(crate) fn of(&self, agent: &str, tool: &str) -> BTreeSet<PathBuf> {
        let (by_agent, mut folders) = (self.0.lock(), BTreeSet::new());
        let upstream = tool.split_once("__").map(|(upstream, _)| upstream);
        for roots in by_agent.get(agent).into_iter().flatten().filter_map(Weak::upgrade) {
            if roots.upstream.is_none() || roots.upstream.as_deref() == upstream {
                folders.extend(roots.folders.lock().iter().cloned());
            }
        }
        folders
    }
}
