//! Tells the store that this gateway is running, and on which generation.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::json;
use wardpost_generation::Purpose;

use crate::state::{GatewayState, HeartbeatState};

const INTERVAL: Duration = Duration::from_secs(10);

/// A gateway that has missed this much has died, hangs, or cannot reach the store.
pub const QUIET_AFTER: Duration = INTERVAL.saturating_mul(3);

/// Beats until the gateway stops, and at once for each new generation.
pub(crate) async fn beat(state: &GatewayState, purpose: &Purpose) {
    let command = match purpose {
        Purpose::Serve => "serve".to_owned(),
        Purpose::Wrap { name, .. } => format!("wrap {name}"),
        Purpose::Hook | Purpose::Crisis(_) | Purpose::Inspect => return,
    };
    let (started, mut generations) = (Timestamp::now(), state.published.subscribe());
    let host = hostname::get().unwrap_or_default().to_string_lossy().into_owned();
    loop {
        let generation = state.generation();
        let facts = json!({
            "command": command,
            "host": host,
            "pid": std::process::id(),
            "version": env!("CARGO_PKG_VERSION"),
            "started": started,
            "configuration": generation.config().source.path().to_string_lossy(),
            "generation": generation.number(),
            "generation_sha256": generation.policy().sha256(),
            "reload_error": state.reload_error.lock().clone(),
        });
        // An old generation is freed when its last call ends, and this is no call.
        drop(generation);
        {
            let mut heartbeat = state.heartbeat.lock().await;
            if *heartbeat == HeartbeatState::Stopped {
                return;
            }
            *heartbeat = HeartbeatState::Beating;
            // The writer reports a store that is down.
            let _ = state.store().write_heartbeat(Some(facts)).await;
        }
        let _ = tokio::time::timeout(INTERVAL, generations.changed()).await;
    }
}
