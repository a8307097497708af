//! Asks an upstream for its handshake and its lists on an agent's behalf, without waiting long for a slow one.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::oneshot;
use tokio::time::timeout;
use wardpost_generation::Generation;
use wardpost_mcp::protocol::Era;
use wardpost_mcp::{
    Definitions, Lease, ListKind, Message, SharedConnection, Tenant, Upstream, UpstreamError,
};
use wardpost_model::Principal;

use crate::listing::access::may_list;

/// How long `/mcp` keeps the healthy upstreams' lists waiting for a slow one. Clients give up at 30 to 60 seconds.
pub(crate) const LONG_WAIT: Duration = Duration::from_secs(10);

/// How long it waits for what it can do without, or has an earlier version of. Most servers start within this.
pub(crate) const SHORT_WAIT: Duration = Duration::from_secs(3);

/// How long a handshake waits for an upstream that is known to be down. One that is back answers within this.
const WAIT_WHILE_DOWN: Duration = Duration::from_secs(1);

/// Why there is no list. It reads as the rest of a sentence that starts with the upstream's name.
#[derive(Debug, thiserror::Error)]
pub(crate) enum ListingError {
    #[error(transparent)]
    Failed(#[from] UpstreamError),
    #[error("is slow to answer")]
    Slow,
}

/// One upstream as one agent reaches it for a client of one era.
#[derive(Clone)]
pub(crate) struct Source {
    upstream: Arc<Upstream>,
    pub(crate) tenant: Arc<Tenant>,
    principal: Principal,
    era: Era,
}

impl Source {
    pub(crate) fn new(
        upstream: &Arc<Upstream>,
        principal: &Principal,
        era: Era,
    ) -> Result<Self, UpstreamError> {
        let tenant = upstream.tenant(principal.id())?.clone();
        Ok(Self { upstream: upstream.clone(), tenant, principal: principal.clone(), era })
    }

    /// Every upstream whose list of this kind `principal` may be shown.
    pub(crate) fn all(generation: &Generation, principal: &Principal, era: Era, kind: ListKind) -> Vec<Self> {
        let upstreams = generation.upstreams().iter();
        upstreams
            .filter(|(name, _)| may_list(generation.policy(), principal, name, kind))
            .filter_map(|(_, upstream)| Self::new(upstream, principal, era).ok())
            .collect()
    }

    pub(crate) fn name(&self) -> &str {
        &self.upstream.spec().name
    }

    /// The agent's process or session, which is started if need be.
    pub(crate) async fn connect(&self) -> Result<(Lease, Arc<SharedConnection>), UpstreamError> {
        let lease = self.upstream.lease(self.principal.id())?;
        let shared = lease.shared(self.era).await?;
        self.tenant.offerings().note_handshake(shared.era, &shared.handshake_response);
        Ok((lease, shared))
    }

    /// The server's answer to a handshake, or an earlier one if it is slow or down.
    pub(crate) async fn handshake(&self) -> Option<Message> {
        let source = self.clone();
        // On its own task, so that an upstream which is merely slow to start gets there.
        let connecting = tokio::spawn(async move {
            let connected = source.connect().await.inspect_err(|_| source.tenant.health().note_outage());
            connected.map(|(_, shared)| shared.handshake_response.clone())
        });
        let is_down = self.tenant.health().is_due(ListKind::Tools);
        match timeout(if is_down { WAIT_WHILE_DOWN } else { SHORT_WAIT }, connecting).await {
            Ok(Ok(Ok(handshake))) => Some(handshake),
            Ok(_) => self.tenant.offerings().any_handshake(),
            Err(_) => self.tenant.offerings().any_handshake().or_else(|| {
                let other_era = self.upstream.lease(self.principal.id()).ok()?.opened()?;
                Some(other_era.handshake_response.clone())
            }),
        }
    }

    /// The whole list, if it comes within `wait` of the first unanswered request for it. If it comes later and has
    /// changed, the clients that listen are told.
    pub(crate) async fn list(&self, kind: ListKind, wait: Duration) -> Result<Definitions, ListingError> {
        let wait = wait.checked_sub(self.tenant.health().begin_listing(kind)).ok_or(ListingError::Slow)?;
        let ((sender, listing), source) = (oneshot::channel(), self.clone());
        tokio::spawn(async move {
            let (health, before) = (source.tenant.health(), source.tenant.last_definitions(kind));
            let listed = async {
                let (_lease, shared) = source.connect().await?;
                shared.list(kind).await
            };
            let listed = listed.await.inspect_err(|failure| health.note_failure(kind, failure));
            health.end_listing(kind);
            if let Err(Ok(late)) = sender.send(listed)
                && late != before.unwrap_or_default()
            {
                health.announce(kind);
            }
        });
        match timeout(wait, listing).await {
            Ok(Ok(listed)) => Ok(listed?),
            _ => Err(ListingError::Slow),
        }
    }

    /// The list as this agent was last given it, unless the upstream has been failing for too long.
    pub(crate) fn kept(&self, kind: ListKind) -> Option<Definitions> {
        self.tenant.last_definitions(kind).filter(|_| self.tenant.health().keeps_list(kind))
    }
}
