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

struct Session {
    client: Arc<Client>,
    used: Instant,
}

impl Session {
    fn is_busy(&self) -> bool {
        Arc::strong_count(&self.client) > 1
    }
}

/// By agent, and then by id.
#[derive(Default)]
pub(crate) struct Sessions(Mutex<HashMap<Principal, HashMap<String, Session>>>);

impl Sessions {
    pub(crate) fn add(&self, id: String, client: Arc<Client>) {
        let mut agents = self.0.lock();
        let sessions = agents.entry(client.principal().clone()).or_default();
        if sessions.len() >= PER_AGENT {
            let stalest = sessions.iter().min_by_key(|(_, session)| (session.is_busy(), session.used));
            if let Some(evicted) = stalest.map(|(id, _)| id.clone()).and_then(|id| sessions.remove(&id)) {
                evicted.client.closed.cancel();
            }
        }
        sessions.insert(id, Session { client, used: Instant::now() });
    }

    pub(crate) fn find(&self, agent: &Principal, route: &Route, id: &str) -> Option<Arc<Client>> {
        let mut agents = self.0.lock();
        let session = agents.get_mut(agent)?.get_mut(id).filter(|session| session.client.route == *route)?;
        session.used = Instant::now();
        Some(session.client.clone())
    }

    pub(crate) fn remove(&self, agent: &Principal, id: &str) {
        self.0.lock().get_mut(agent).map(|sessions| sessions.remove(id));
    }

    /// Ends the sessions that are idle or whose agent has been removed. A client that has been idle for as long as its
    /// upstream allows keeps its session here, and loses only the one there.
    pub(crate) fn expire(&self, generation: &Generation) {
        self.0.lock().retain(|agent, sessions| {
            if !generation.config().agents.contains_key(agent.id()) {
                // Its streams end with its key, and its calls in hand are still answered.
                return false;
            }
            sessions.retain(|_, session| {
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
            true
        });
    }
}
