//! The task that ends the sessions and processes that are idle, or whose agent has been removed.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::timeout;
use wardpost_control::Gateway;

use crate::http::sessions::Sessions;

/// Idle limits are hours by default, so a minute's lateness costs nothing. A shorter limit is kept to within a quarter.
const LONGEST_INTERVAL: Duration = Duration::from_secs(60);

pub(crate) async fn end_unused(gateway: Gateway, sessions: Arc<Sessions>) {
    let mut generations = gateway.generations();
    loop {
        let (generation, mut interval) = (gateway.generation(), LONGEST_INTERVAL);
        sessions.expire(&generation);
        for upstream in generation.upstreams().values() {
            if generation.config().auth.is_none() {
                upstream.remove_people();
            }
            upstream.end_unused();
            interval = interval.min(upstream.limits().idle / 4);
        }
        // Kept, it would keep its plugins and processes past the next reload.
        drop(generation);
        if let Ok(Err(_)) = timeout(interval, generations.changed()).await {
            return;
        }
    }
}
