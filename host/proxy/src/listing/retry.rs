//! Tries the upstreams that have failed again, for as long as a client listens, and restores its subscriptions.

use std::sync::Arc;

use futures_util::future::join_all;
use tokio_util::task::AbortOnDropHandle;
use wardpost_generation::Generation;
use wardpost_mcp::protocol::Era;
use wardpost_mcp::{Connection, ListKind, Upstream, UpstreamError};

use crate::client::{Client, Route};
use crate::listing::access::may_list;
use crate::listing::fetch::{LONG_WAIT, ListingError, Source};

/// Looks after the upstreams of a listening client in one generation, until the handle is dropped. The agent's
/// listeners take turns, so more of them make no more attempts.
pub(crate) fn start(client: Arc<Client>, generation: Arc<Generation>) -> AbortOnDropHandle<()> {
    let may_read = |name: &str| {
        generation.upstream(name).is_some()
            && may_list(generation.policy(), &client.principal(), name, ListKind::Resources)
    };
    client.state.lock().watches.retain_upstreams(may_read);
    AbortOnDropHandle::new(tokio::spawn(async move {
        let reached = generation.upstreams().iter().filter(|(name, _)| client.route.reaches(name));
        join_all(reached.map(|(_, upstream)| look_after(&client, &generation, upstream))).await;
    }))
}

async fn look_after(client: &Client, generation: &Generation, upstream: &Arc<Upstream>) {
    let era = if client.has_session { Era::Legacy } else { Era::Modern };
    let Ok(source) = Source::new(upstream, &client.principal(), era) else { return };
    let is_shown = |kind: &ListKind| may_list(generation.policy(), &client.principal(), source.name(), *kind);
    let kinds: Vec<_> = ListKind::ALL.into_iter().filter(is_shown).collect();
    if kinds.is_empty() {
        return;
    }
    let health = source.tenant.health();
    // The attempts are boxed, because this future is kept for each listener and upstream.
    let retrying = async {
        if client.route == Route::Combined && source.tenant.offerings().any_handshake().is_none() {
            Box::pin(source.handshake()).await;
        }
        loop {
            health.until_due(&kinds).await;
            if health.retry_turn().await {
                match client.own_connection(upstream) {
                    Some(own) => Box::pin(retry_own(&source, &own)).await,
                    None => Box::pin(retry_shared(&source, &kinds)).await,
                }
            }
        }
    };
    let restoring = async {
        let mut was_lost = false;
        loop {
            if Box::pin(restore(client, upstream, &source, was_lost)).await.is_err_and(|it| it.is_outage()) {
                health.note_outage();
            }
            health.until_due(&[ListKind::Tools]).await;
            health.until_back().await;
            was_lost = true;
        }
    };
    tokio::join!(retrying, restoring);
}

/// Asks for the lists that are due. Each that comes is announced.
async fn retry_shared(source: &Source, kinds: &[ListKind]) {
    for &kind in kinds.iter().filter(|&&kind| source.tenant.health().is_due(kind)) {
        match source.list(kind, LONG_WAIT).await {
            Err(ListingError::Failed(failure)) if failure.is_outage() || failure.awaits_person() => return,
            Err(ListingError::Slow) => return,
            _ => {}
        }
    }
}

/// The same for a client with a connection of its own, which asks for the other lists itself.
async fn retry_own(source: &Source, own: &Arc<Connection>) {
    let health = source.tenant.health();
    if !own.is_initialized() {
        return;
    }
    match own.list_tools(Era::Legacy).await {
        Ok(_) | Err(UpstreamError::Refused(_)) => {
            let handshake = source.tenant.offerings().handshake(Era::Legacy);
            for kind in ListKind::ALL {
                health.note_listed(kind, handshake.as_ref().is_none_or(|it| kind.is_declared_in(it)));
            }
        }
        Err(failure) => health.note_failure(ListKind::Tools, &failure),
    }
}

/// Makes the client's subscriptions hold again after a reload has replaced the server, or the server `was_lost`.
async fn restore(
    client: &Client,
    upstream: &Upstream,
    source: &Source,
    was_lost: bool,
) -> Result<(), UpstreamError> {
    if let Some(own) = client.own_connection(upstream) {
        return if was_lost { own.revive().await } else { Ok(()) };
    }
    if !client.state.lock().watches.has_any(source.name()) {
        return Ok(());
    }
    let (lease, shared) = source.connect().await?;
    if was_lost {
        shared.connection.revive().await?;
    }
    let elsewhere = client.state.lock().watches.not_served_by(source.name(), &shared);
    if !elsewhere.is_empty() {
        let watches = shared.watch(&elsewhere).await?;
        client.state.lock().watches.replace(source.name(), watches, &lease);
    }
    Ok(())
}
