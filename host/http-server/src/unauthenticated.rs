//! Bounds the connections that have shown no key, in number and in time, without shutting out those that will.
//!
//! Refusing newcomers at the limit would let a flood lock every agent out. So a newcomer is always let in, and the
//! oldest connection of the address that has the most gives way.

use std::collections::{BTreeMap, HashMap};
use std::net::{IpAddr, Ipv6Addr};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use http::Request;
use parking_lot::Mutex;
use rustix::process::{Resource, getrlimit};
use tokio::sync::Notify;
use tokio::time::{Instant, sleep_until, timeout_at};
use tokio_util::sync::CancellationToken;

/// From accepting to the first request with a key, the TLS handshake included. Enough for several lost packets.
const TIME_TO_SHOW_KEY: Duration = Duration::from_secs(10);

/// An honest connection is keyless for a round trip or two, so this allows thousands of new ones a second. Each may
/// buffer 400 KiB of headers.
const MAX_CONNECTIONS: usize = 512;

/// They get at most one descriptor in this many. The rest are for agents, upstreams, the store and reloads.
const DESCRIPTOR_SHARE: u64 = 4;

/// A connection is spared for this long for each place in the limit: a quarter of a second at most, which covers an
/// honest client's handshake and still drains the listen queue at 2,000 connections a second.
const GRACE_PER_PLACE: Duration = Duration::from_micros(500);

/// A flood must not become a flood of log lines.
const WARNING_INTERVAL: Duration = Duration::from_secs(60);

/// The open connections that have shown no key.
#[derive(Default)]
pub(crate) struct UnauthenticatedConnections {
    state: Mutex<State>,
    /// Notified when one closes or shows a key.
    left: Notify,
}

#[derive(Default)]
struct State {
    /// In the order of their arrival.
    connections: BTreeMap<u64, Entry>,
    per_source: HashMap<IpAddr, usize>,
    arrivals: u64,
    warned: Option<Instant>,
}

struct Entry {
    source: IpAddr,
    accepted: Instant,
    evicted: CancellationToken,
}

/// One connection's place among the keyless, which it gives up by showing a key or by being dropped.
pub(crate) struct Admission {
    unauthenticated: Arc<UnauthenticatedConnections>,
    arrival: u64,
    accepted: Instant,
    evicted: CancellationToken,
    is_authenticated: AtomicBool,
}

/// For a request that proved its right otherwise than by a bearer key: its connection is no longer limited.
pub fn mark_authenticated<B>(request: &Request<B>) {
    if let Some(admission) = request.extensions().get::<Arc<Admission>>() {
        admission.authenticate();
    }
}

impl UnauthenticatedConnections {
    pub(crate) fn admit(self: &Arc<Self>, peer: IpAddr) -> Arc<Admission> {
        let (source, accepted, evicted) = (source_of(peer), Instant::now(), CancellationToken::new());
        let mut state = self.state.lock();
        state.arrivals += 1;
        let arrival = state.arrivals;
        state.connections.insert(arrival, Entry { source, accepted, evicted: evicted.clone() });
        *state.per_source.entry(source).or_default() += 1;
        Arc::new(Admission {
            unauthenticated: self.clone(),
            arrival,
            accepted,
            evicted,
            is_authenticated: false.into(),
        })
    }

    /// Closes connections until no more are open than the limit allows.
    pub(crate) async fn make_room(&self) {
        let descriptors = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
        let limit = usize::try_from(descriptors / DESCRIPTOR_SHARE)
            .unwrap_or(MAX_CONNECTIONS)
            .clamp(1, MAX_CONNECTIONS);
        let grace = GRACE_PER_PLACE * u32::try_from(limit).unwrap_or_default();
        loop {
            // Made first, so that no departure is missed.
            let left = self.left.notified();
            let Some((accepted, evicted)) = self.next_to_go(limit) else { return };
            if accepted.elapsed() < grace {
                let _ = timeout_at(accepted + grace, left).await;
                continue;
            }
            evicted.cancel();
            self.warn(limit);
            left.await;
        }
    }

    /// When the connection that must give way was accepted, and what ends it. None within the `limit`.
    fn next_to_go(&self, limit: usize) -> Option<(Instant, CancellationToken)> {
        let State { connections, per_source, .. } = &*self.state.lock();
        if connections.len() <= limit {
            return None;
        }
        let most = per_source.values().max();
        let oldest = connections.values().find(|entry| per_source.get(&entry.source) == most)?;
        Some((oldest.accepted, oldest.evicted.clone()))
    }

    fn warn(&self, limit: usize) {
        let mut state = self.state.lock();
        if state.warned.is_none_or(|warned| warned.elapsed() >= WARNING_INTERVAL) {
            state.warned = Some(Instant::now());
            drop(state);
            tracing::warn!("more than {limit} connections have shown no key, so the oldest are closed");
        }
    }

    fn remove(&self, arrival: u64) {
        let State { connections, per_source, .. } = &mut *self.state.lock();
        let Some(Entry { source, .. }) = connections.remove(&arrival) else { return };
        match per_source.get_mut(&source) {
            Some(count) if *count > 1 => *count -= 1,
            _ => drop(per_source.remove(&source)),
        }
        self.left.notify_waiters();
    }
}

impl Admission {
    pub(crate) fn is_authenticated(&self) -> bool {
        self.is_authenticated.load(Ordering::Relaxed)
    }

    pub(crate) fn authenticate(&self) {
        self.is_authenticated.store(true, Ordering::Relaxed);
        self.unauthenticated.remove(self.arrival);
    }

    /// Runs `connection` to its end, or drops it if it is evicted or out of time before it has shown a key.
    pub(crate) async fn supervise(&self, connection: impl Future<Output = ()>) {
        let mut connection = std::pin::pin!(connection);
        // The connection comes first, so that a key which has already arrived counts.
        tokio::select! {
            biased;
            () = &mut connection => return,
            () = self.evicted.cancelled() => {}
            () = sleep_until(self.accepted + TIME_TO_SHOW_KEY) => {}
        }
        if self.is_authenticated() {
            return connection.await;
        }
        // The listener may be waiting for this, so it does not depend on who else holds the admission.
        self.unauthenticated.remove(self.arrival);
    }
}

impl Drop for Admission {
    fn drop(&mut self) {
        self.unauthenticated.remove(self.arrival);
    }
}

/// One host commonly has a whole /64 of IPv6 addresses.
fn source_of(peer: IpAddr) -> IpAddr {
    match peer.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() & (u128::MAX << 64)).into(),
        address => address,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_of_the_busiest_source_gives_way() {
        let unauthenticated = Arc::<UnauthenticatedConnections>::default();
        let admitted = ["192.0.2.1", "2001:db8::1", "2001:db8::2"]
            .map(|peer| unauthenticated.admit(peer.parse().unwrap()));
        assert!(unauthenticated.next_to_go(3).is_none());

        unauthenticated.next_to_go(2).unwrap().1.cancel();

        assert_eq!(admitted.each_ref().map(|one| one.evicted.is_cancelled()), [false, true, false]);
        admitted[2].authenticate();
        assert!(unauthenticated.next_to_go(2).is_none());
    }
}
