//! Tells clients to list their tools again once the store or the upstream that spoilt a listing is back.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::sleep;
use wardpost_mcp::Tenant;
use wardpost_mcp::protocol::Era;

use super::client::{Client, Door};
use super::listing::list;
use super::reply::Stop;

/// As often as a load balancer asks `/readyz`, which makes the same probe.
const STORE_POLL: Duration = Duration::from_secs(1);

/// The pause before an upstream is asked again doubles between these, since asking starts a child that may only die.
const FIRST_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// Whether a front door has had to withhold something for want of the store.
#[derive(Default)]
pub(super) struct Outage {
    is_watched: AtomicBool,
    recovered: watch::Sender<()>,
}

impl Outage {
    /// Changes at the end of each outage from now on.
    pub(super) fn recoveries(&self) -> watch::Receiver<()> {
        self.recovered.subscribe()
    }
}

impl Door {
    /// Returns `stop`. If the store caused it, the clients that listen will hear when the store is back.
    pub(super) fn noting_outage(self: &Arc<Self>, stop: Stop) -> Stop {
        if stop.is_outage() && !self.outage.is_watched.swap(true, Ordering::Relaxed) {
            tokio::spawn(await_store(Arc::downgrade(self)));
        }
        stop
    }
}

async fn await_store(door: Weak<Door>) {
    loop {
        sleep(STORE_POLL).await;
        let Some(door) = door.upgrade() else { return };
        if door.gateway.shared.store.check().await.is_ok() {
            door.outage.is_watched.store(false, Ordering::Relaxed);
            return door.outage.recovered.send_replace(());
        }
    }
}

/// Keeps trying an upstream that `/mcp` left out of an agent's list, for as long as a client of the agent listens.
pub(super) struct Relisting {
    door: Weak<Door>,
    agent: String,
    upstream: String,
    era: Era,
}

impl Relisting {
    pub(super) fn new(client: &Client, upstream: &str, era: Era) -> Self {
        Self {
            door: Arc::downgrade(&client.door),
            agent: client.agent.clone(),
            upstream: upstream.to_owned(),
            era,
        }
    }

    pub(super) async fn run(self, tenant: Arc<Tenant>) {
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
        let upstream = self.door.upgrade()?.gateway.generation().upstream(&self.upstream)?.clone();
        if !tenant.has_listeners() || !Arc::ptr_eq(upstream.tenant(&self.agent).ok()?, tenant) {
            return None;
        }
        let Ok(lease) = upstream.lease(&self.agent) else { return Some(false) };
        Some(list(&lease, self.era).await.is_ok())
    }
}
