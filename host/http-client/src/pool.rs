//! The idle connections to one server.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::time::{Instant, sleep_until};

use crate::connection::Connection;

/// Node and uvicorn close an idle connection after five seconds. A call written just as they do could not be
/// sent again, because it may have run, so we let go first.
const IDLE_TIMEOUT: Duration = Duration::from_secs(4);

/// Keeps connections for reuse, and closes each after [`IDLE_TIMEOUT`].
#[derive(Default)]
pub(crate) struct Pool(Mutex<Idle>);

#[derive(Default)]
struct Idle {
    /// Each with the time at which it expires, oldest first.
    connections: VecDeque<(Instant, Box<Connection>)>,
    /// Whether a task is running [`close_expired`].
    has_reaper: bool,
}

impl Pool {
    /// The connection that was used last, so that a surplus expires.
    pub(crate) fn take(&self) -> Option<Box<Connection>> {
        let (expiry, connection) = self.0.lock().connections.pop_back()?;
        (Instant::now() < expiry).then_some(connection)
    }

    pub(crate) fn put(self: &Arc<Self>, connection: Box<Connection>) {
        let expiry = Instant::now() + IDLE_TIMEOUT;
        let mut idle = self.0.lock();
        idle.connections.push_back((expiry, connection));
        if !idle.has_reaper
            && let Ok(runtime) = Handle::try_current()
        {
            idle.has_reaper = true;
            runtime.spawn(close_expired(Arc::downgrade(self), expiry));
        }
    }
}

/// Closes connections as they expire, until the pool is empty or dropped.
async fn close_expired(pool: Weak<Pool>, mut next: Instant) {
    loop {
        sleep_until(next).await;
        let Some(pool) = pool.upgrade() else { return };
        let (mut idle, now) = (pool.0.lock(), Instant::now());
        idle.connections.retain(|(expiry, _)| now < *expiry);
        let Some((expiry, _)) = idle.connections.front() else {
            idle.has_reaper = false;
            return;
        };
        next = *expiry;
    }
}
