//! The sessions of clients that start with `initialize`: bound to an agent and a route, bounded, and expiring.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use wardpost_generation::Generation;
use wardpost_model::Principal;

use crate::client::{Client, Route};

/// Few clients end their sessions, so past this an agent's longest unused one gives way. Other agents lose nothing.
const PER_AGENT: usize = 1024;

/// Longer than a person's lunch. A session with a request or stream open is never idle.
const IDLE_LIMIT: Duration = Duration::from_secs(2 * 60 * 60);

/// What a session takes besides its `initialize`: its queue of server-initiated messages, and its state.
const BASE_BYTES: usize = 24 << 10;

/// What all sessions may take together. Past this, the agent whose sessions take most loses its longest unused one.
const TOTAL_BYTES: usize = 1 << 30;

struct Session {
    client: Arc<Client>,
    used: Instant,
    bytes: usize,
}

impl Session {
    fn is_busy(&self) -> bool {
        Arc::strong_count(&self.client) > 1
    }
}

/// The sessions of one agent, by id.
#[derive(Default)]
struct AgentSessions {
    by_id: HashMap<String, Session>,
    /// The sum of their sizes.
    bytes: usize,
}

impl AgentSessions {
    fn remove(&mut self, id: &str) -> Option<Session> {
        self.by_id.remove(id).inspect(|session| self.bytes -= session.bytes)
    }

    /// Ends the session that has been unused for longest, and returns its size.
    fn evict(&mut self) -> Option<usize> {
        let (id, _) = self.by_id.iter().min_by_key(|(_, session)| (session.is_busy(), session.used))?;
        let evicted = self.remove(&id.clone())?;
        evicted.client.closed.cancel();
        Some(evicted.bytes)
    }
}

/// Every agent's sessions.
#[derive(Default)]
pub(crate) struct Sessions(Mutex<HashMap<Principal, AgentSessions>>);

impl Sessions {
    /// Adds a session that keeps `kept_bytes` of its client's `initialize`, and evicts others to make room for it.
    pub(crate) fn add(&self, id: String, client: Arc<Client>, kept_bytes: usize) {
        let (mut agents, bytes) = (self.0.lock(), BASE_BYTES + kept_bytes);
        if let Some(full) = agents.get_mut(&client.principal()).filter(|own| own.by_id.len() >= PER_AGENT) {
            full.evict();
        }
        let mut total = bytes + agents.values().map(|sessions| sessions.bytes).sum::<usize>();
        while total > TOTAL_BYTES
            && let Some(freed) =
                agents.values_mut().max_by_key(|sessions| sessions.bytes).and_then(AgentSessions::evict)
        {
            total -= freed;
        }
        let sessions = agents.entry(client.principal()).or_default();
        sessions.bytes += bytes;
        sessions.by_id.insert(id, Session { client, used: Instant::now(), bytes });
    }

    pub(crate) fn find(&self, agent: &Principal, route: &Route, id: &str) -> Option<Arc<Client>> {
        let mut agents = self.0.lock();
        let session =
            agents.get_mut(agent)?.by_id.get_mut(id).filter(|session| session.client.route == *route)?;
        session.used = Instant::now();
        session.client.renew(agent);
        Some(session.client.clone())
    }

    pub(crate) fn remove(&self, agent: &Principal, id: &str) {
        self.0.lock().get_mut(agent).map(|sessions| sessions.remove(id));
    }

    /// Ends the sessions that are idle or whose agent has been removed. A client that has been idle for as long as its
    /// upstream allows keeps its session here, and loses only the one there.
    pub(crate) fn expire(&self, generation: &Generation) {
        self.0.lock().retain(|agent, sessions| {
            if !generation.config().has_caller(agent.id()) {
                // Its streams end with its key, and its calls in hand are still answered.
                return false;
            }
            sessions.by_id.retain(|_, session| {
                if session.is_busy() {
                    session.used = Instant::now();
                }
                let upstream_limit = match &session.client.route {
                    Route::Transparent(name) => {
                        generation.upstream(name).map(|upstream| upstream.limits().idle)
                    }
                    Route::Combined => None,
                };
                let (unused, upstream_limit) = (session.used.elapsed(), upstream_limit.unwrap_or_default());
                if !session.is_busy() && unused >= upstream_limit {
                    session.client.release_connection();
                }
                unused < IDLE_LIMIT.max(upstream_limit)
            });
            sessions.bytes = sessions.by_id.values().map(|session| session.bytes).sum();
            !sessions.by_id.is_empty()
        });
    }
}
