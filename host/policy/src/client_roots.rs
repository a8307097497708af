//! The folders that connected clients have given their servers as MCP roots.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use wardpost_model::{Principal, ToolName};

/// The roots of one client. They count until this is dropped.
pub struct Roots {
    /// None for a client that reaches every upstream.
    upstream: Option<String>,
    /// The folders, as absolute paths.
    pub folders: Mutex<BTreeSet<PathBuf>>,
}

/// Every client's roots, by agent. It outlasts reloads, as the servers that were told them do.
#[derive(Default)]
pub struct ClientRoots(Mutex<HashMap<Principal, Vec<Weak<Roots>>>>);

impl ClientRoots {
    /// Adds a client of `principal`, which has no roots yet. `upstream` is the only one that it reaches, if any.
    pub fn register(&self, principal: &Principal, upstream: Option<String>) -> Arc<Roots> {
        let roots = Arc::new(Roots { upstream, folders: Mutex::default() });
        let mut by_agent = self.0.lock();
        // People come and go, so those with no client left are forgotten before the table grows.
        if by_agent.len() == by_agent.capacity() {
            by_agent.retain(|_, clients| clients.iter().any(|client| client.strong_count() > 0));
        }
        let clients = by_agent.entry(principal.clone()).or_default();
        clients.retain(|client| client.strong_count() > 0);
        clients.push(Arc::downgrade(&roots));
        roots
    }

    /// What any client of `principal` has told the server of `tool`.
    pub(crate) fn of(&self, principal: &Principal, tool: &ToolName) -> BTreeSet<PathBuf> {
        let (by_agent, mut folders) = (self.0.lock(), BTreeSet::new());

        for roots in by_agent.get(principal).into_iter().flatten().filter_map(Weak::upgrade) {
            if roots.upstream.is_none() || roots.upstream.as_deref() == tool.upstream() {
                folders.extend(roots.folders.lock().iter().cloned());
            }
        }
        folders
    }
}
