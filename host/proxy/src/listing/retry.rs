//! Lists an upstream's tools again after a failure, and tells the clients that were left without them.

use std::sync::{Arc, Weak};
use std::time::Duration;

use tokio::time::sleep;
use wardpost_mcp::Tenant;
use wardpost_mcp::protocol::Era;
use wardpost_model::Principal;

use crate::client::Client;
use crate::frontend::Frontend;
use crate::listing::fetch::list;

/// The pause before an upstream is asked again doubles between these, since asking starts a child that may only die.
const FIRST_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// Keeps trying an upstream that `/mcp` left out of an agent's list, for as long as a client of the agent listens.
pub(crate) struct ListingRetry {
    frontend: Weak<Frontend>,
    principal: Principal,
    upstream: String,
    era: Era,
}

impl ListingRetry {
    pub(crate) fn new(client: &Client, upstream: &str, era: Era) -> Self {
        Self {
            frontend: Arc::downgrade(&client.frontend),
            principal: client.principal(),
            upstream: upstream.to_owned(),
            era,
        }
    }

    pub(crate) async fn run(self, tenant: Arc<Tenant>) {
        if tenant.set_awaiting_tools(true) {
            return;
        }
        let mut pause = FIRST_PAUSE;
        let is_back = loop {
            sleep(pause).await;
            match self.try_listing(&tenant).await {
                Some(false) => pause = (pause * 2).min(LONGEST_PAUSE),
                outcome => break outcome.is_some(),
            }
        };
        tenant.set_awaiting_tools(false);
        if is_back {
            tenant.announce_tools();
        }
    }

    /// Whether the tools can be listed now. None if nobody waits for that, or a reload has replaced the server.
    async fn try_listing(&self, tenant: &Arc<Tenant>) -> Option<bool> {
        let upstream = self.frontend.upgrade()?.gateway.generation().upstream(&self.upstream)?.clone();
        if !tenant.has_listeners() || !Arc::ptr_eq(&upstream.tenant(self.principal.id()).ok()?, tenant) {
            return None;
        }
        let Ok(lease) = upstream.lease(self.principal.id()) else { return Some(false) };
        Some(list(&lease, self.era).await.is_ok())
    }
}
