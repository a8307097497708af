//! Prunes the audit log to `gateway.retain_days`.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use wardpost_store::{PruneRequest, Result};

use crate::state::GatewayState;

/// Each pruning is itself a record, so records outstay their time by up to this much.
const INTERVAL: Duration = Duration::from_secs(60 * 60);

/// An agent waits for a hook, and this many records are removed in some tens of milliseconds.
const HOOK_RECORDS: usize = 1024;

/// Prunes at the start, with each new generation, and every hour.
pub(crate) async fn keep(state: &GatewayState) {
    let mut generations = state.published.subscribe();
    loop {
        report(prune(state, Duration::ZERO, None).await);
        let _ = tokio::time::timeout(INTERVAL, generations.changed()).await;
    }
}

/// For a `hook`, which ends at once: prunes a little, if no gateway has done so in time.
pub(crate) async fn catch_up(state: &GatewayState) {
    report(prune(state, INTERVAL, Some(HOOK_RECORDS)).await);
}

/// Does nothing until the oldest record is `overdue` past its time.
async fn prune(state: &GatewayState, overdue: Duration, limit: Option<usize>) -> Result<()> {
    let days = state.generation().config().gateway.retain_days;
    let kept = days.map(|days| SignedDuration::from_hours(24 * i64::from(days)));
    let Some(before) = kept.and_then(|kept| Timestamp::now().checked_sub(kept).ok()) else { return Ok(()) };
    let oldest = state.store().oldest_time().await?;
    if oldest.is_none_or(|oldest| oldest >= before.checked_sub(overdue).unwrap_or(before)) {
        return Ok(());
    }
    let request = PruneRequest { before, by: Some("retain_days".into()), force: false, limit };
    let pruned = request.run(state.store().location()).await?;
    if pruned.records > 0 {
        tracing::info!("pruned {} records from before {before:.0}", pruned.records);
    }
    if let Some(fault) = pruned.fault {
        tracing::error!("pruning has stopped, because {fault}; see `wardpost audit prune --force`");
    }
    Ok(())
}

fn report(outcome: Result<()>) {
    if let Err(error) = outcome {
        tracing::error!("cannot prune the audit log: {error}");
    }
}
