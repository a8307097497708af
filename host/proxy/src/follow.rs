//! What a listening client is sent: upstreams' server-initiated messages, and word that its lists have changed.

use std::collections::{BTreeMap, BTreeSet};
use std::future::pending;
use std::sync::Arc;

use futures_util::future::select_all;
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::RecvError;
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;
use wardpost_generation::Generation;
use wardpost_mcp::protocol::RESOURCE_UPDATED;
use wardpost_mcp::{ListKind, Message, ServerInitiated};
use wardpost_model::Principal;
use wardpost_oauth::LoginChange;
use wardpost_policy::GrantList;
use wardpost_policy::{Policy, Target};

use crate::client::{Client, Route, has_same_groups};
use crate::connect::changes::next_change;
use crate::listing::access::may_list;
use crate::listing::retry;
use crate::reply::ClientBound;
use crate::screen::Screener;
use crate::server_messages;

/// Tells one client of the reloads that change its lists.
pub(crate) struct ReloadEvents {
    client: Arc<Client>,
    /// Who the client was when it was last told.
    principal: Principal,
    numbers: watch::Receiver<u64>,
    recoveries: watch::Receiver<()>,
    logins: Receiver<LoginChange>,
    pub(crate) current: Arc<Generation>,
}

impl ReloadEvents {
    pub(crate) fn new(client: Arc<Client>) -> Self {
        let numbers = client.frontend.gateway.generations();
        let recoveries = client.frontend.outage.recoveries();
        Self {
            current: client.frontend.gateway.generation(),
            principal: client.principal(),
            numbers,
            recoveries,
            logins: client.frontend.gateway.tokens().changes(),
            client,
        }
    }

    /// Waits for the next generation, a login, the end of a store outage or a change of a person's groups, and returns the lists
    /// that the client should ask for again. Safe to cancel.
    pub(crate) async fn next(&mut self) -> Vec<ListKind> {
        let regrouping = async {
            let regrouped = self.client.regrouped.notified();
            if has_same_groups(&self.principal, &self.client.principal()) {
                regrouped.await;
            }
        };
        tokio::select! {
            Ok(()) = self.numbers.changed() => {}
            Ok(()) = self.recoveries.changed() => {
                let is_offered = |kind| self.names(&self.current).any(|name| self.offers(&self.current, name, kind));
                return ListKind::ANNOUNCED.into_iter().filter(|&kind| kind == ListKind::Tools || is_offered(kind)).collect();
            }
            () = next_change(&mut self.logins, &self.client) => return ListKind::ANNOUNCED.to_vec(),
            () = regrouping => {
                self.principal = self.client.principal();
                return ListKind::ANNOUNCED.to_vec();
            }
        }
        let old = std::mem::replace(&mut self.current, self.client.frontend.gateway.generation());
        let names: BTreeSet<_> = self.names(&old).chain(self.names(&self.current)).collect();
        let delegates = |generation: &Generation| {
            self.client.route == Route::Combined && generation.policy().offers_delegation(&self.principal)
        };
        let has_changed = |&kind: &ListKind| match kind {
            ListKind::Tools => {
                names.iter().any(|name| self.tools_differ(&old, name))
                    || delegates(&old) != delegates(&self.current)
            }
            _ => names.iter().any(|name| self.list_differs(&old, name, kind)),
        };
        ListKind::ANNOUNCED.into_iter().filter(has_changed).collect()
    }

    fn names<'a>(&'a self, generation: &'a Generation) -> impl Iterator<Item = &'a String> {
        generation.upstreams().keys().filter(|name| self.client.route.reaches(name))
    }

    /// Whether the agent may see this list of the upstream `name`, which is not known to lack it.
    fn offers(&self, generation: &Generation, name: &str, kind: ListKind) -> bool {
        let principal = self.client.principal();
        let tenant = generation.upstream(name).and_then(|upstream| upstream.tenant(principal.id()).ok());
        may_list(generation.policy(), &principal, name, kind)
            && tenant
                .is_some_and(|it| it.offerings().any_handshake().is_none_or(|it| kind.is_declared_in(&it)))
    }

    fn list_differs(&self, old: &Generation, name: &str, kind: ListKind) -> bool {
        let (before, after) = (self.offers(old, name, kind), self.offers(&self.current, name, kind));
        let servers = old.upstream(name).zip(self.current.upstream(name));
        if servers.is_some_and(|(old, new)| old.is_same_server(new)) {
            return before != after;
        }
        before || (after && self.client.route == Route::Combined)
    }

    fn tools_differ(&self, old: &Generation, name: &str) -> bool {
        let (Some(before), Some(after)) = (old.upstream(name), self.current.upstream(name)) else {
            return true;
        };
        let principal = &self.principal;
        let agent = principal.id();
        let grants = |generation: &Generation| {
            [GrantList::MayCall, GrantList::MayNotCall]
                .map(|list| generation.policy().rights(principal).spellings(list))
        };
        match before.tenant(agent).ok().and_then(|tenant| tenant.last_listed()) {
            _ if !before.is_same_server(after) => true,
            None => grants(old) != grants(&self.current),
            Some(catalog) => catalog.tools().any(|(tool, definition)| {
                let sees = |generation: &Generation| {
                    let policy = generation.policy();
                    policy.grants(principal, &policy.target(name, tool, definition.read_only))
                };
                sees(old) != sees(&self.current)
            }),
        }
    }
}

/// The stream of messages for one client that belong to none of its requests.
pub(crate) struct ServerEvents {
    reloads: ReloadEvents,
    sources: BTreeMap<String, Receiver<ServerInitiated>>,
    /// The lists that each upstream has given again after a failure.
    recoveries: BTreeMap<String, Receiver<ListKind>>,
    /// The lists that a reload has changed, of which the client has yet to be told.
    changed: Vec<ListKind>,
    /// Ends with this stream, so that nothing is retried once nobody listens.
    retrying: Option<AbortOnDropHandle<()>>,
}

impl ServerEvents {
    /// Misses nothing from the moment that it is made.
    pub(crate) fn new(client: Arc<Client>) -> Self {
        let (sources, recoveries, changed, retrying) = Default::default();
        let mut events = Self { reloads: ReloadEvents::new(client), sources, recoveries, changed, retrying };
        events.subscribe();
        events
    }

    fn subscribe(&mut self) {
        let ReloadEvents { client, current, .. } = &self.reloads;
        let (mut sources, mut recoveries) = (BTreeMap::new(), BTreeMap::new());
        for name in self.reloads.names(current) {
            let Some(upstream) = current.upstream(name) else { continue };
            let Ok(tenant) = upstream.tenant(client.principal().id()) else { continue };
            let own = client.own_connection(upstream);
            let fresh = own.map_or_else(|| tenant.subscribe(), |own| own.subscribe());
            let kept = self.sources.remove(name).or_else(|| client.state.lock().backlog.take());
            sources.insert(name.clone(), kept.filter(|kept| kept.same_channel(&fresh)).unwrap_or(fresh));
            let (kept, fresh) = (self.recoveries.remove(name), tenant.health().announcements());
            recoveries.insert(name.clone(), kept.filter(|kept| kept.same_channel(&fresh)).unwrap_or(fresh));
        }
        self.retrying = Some(retry::start(client.clone(), current.clone()));
        (self.sources, self.recoveries) = (sources, recoveries);
    }

    pub(crate) async fn next(&mut self) -> ClientBound {
        loop {
            if !self.changed.is_empty() {
                return ClientBound::notification(self.changed.remove(0).notification(), "{}");
            }
            tokio::select! {
                changed = self.reloads.next() => {
                    self.subscribe();
                    self.changed = changed;
                }
                (name, kind) = receive(&mut self.recoveries) => {
                    if self.hears_of_recovery(&name, kind) {
                        self.changed.push(kind);
                    }
                }
                (name, initiated) = receive(&mut self.sources) => {
                    if let Some(message) = self.admit(&name, initiated).await {
                        return message;
                    }
                }
            }
        }
    }

    /// A modern client of `wrap`, which has sent no `initialize`, hears of it on its own subscription.
    fn hears_of_recovery(&self, upstream: &str, kind: ListKind) -> bool {
        let ReloadEvents { client, current, .. } = &self.reloads;
        may_list(current.policy(), &client.principal(), upstream, kind)
            && (client.route == Route::Combined || client.capabilities.get().is_some())
    }

    async fn admit(
        &self,
        upstream: &str,
        ServerInitiated { message, only_for }: ServerInitiated,
    ) -> Option<ClientBound> {
        let ReloadEvents { client, current, .. } = &self.reloads;
        let own = client.own_connection(current.upstream(upstream)?);
        let is_for_another = own.is_none() && only_for.is_some_and(|caller| caller != client.id);
        let is_offered = match ListKind::changed_by(&message.method()) {
            _ if client.route != Route::Combined => true,
            Some(kind) => may_list(current.policy(), &client.principal(), upstream, kind),
            None => only_for.is_some() || message.method() == RESOURCE_UPDATED,
        };
        if is_for_another || !is_offered {
            return None;
        }
        let caller = client.caller();
        let target = target_of(current.policy(), &caller.principal, upstream, &message)?;
        let screener = Screener { frontend: &client.frontend, policy: current.policy(), caller: &caller };
        server_messages::admit(client, screener, &target, own.as_ref(), message).await
    }
}

/// What a server-initiated message is judged as. None if it tells of resources that the agent may not read.
pub(crate) fn target_of(
    policy: &Policy,
    principal: &Principal,
    upstream: &str,
    message: &Message,
) -> Option<Target> {
    match &*message.method() {
        RESOURCE_UPDATED => Some(Target::reading(upstream, "resources/read"))
            .filter(|target| policy.grants(principal, target)),
        // The upstream chose this text, and it goes into the audit log as a tool's name.
        method if method.len() <= 64 && method.bytes().all(|byte| byte.is_ascii_graphic()) => {
            Some(Target::reading(upstream, method))
        }
        _ => Some(Target::reading(upstream, "notifications")),
    }
}

async fn receive<T: Clone>(sources: &mut BTreeMap<String, Receiver<T>>) -> (String, T) {
    let mut waits = Vec::new();
    for (name, source) in sources {
        waits.push(Box::pin(async move {
            loop {
                match source.recv().await {
                    Ok(event) => return (name.clone(), event),
                    Err(RecvError::Lagged(lost)) => {
                        tracing::warn!("a slow client missed {lost} messages from {name}")
                    }
                    Err(RecvError::Closed) => pending().await,
                }
            }
        }));
    }
    if waits.is_empty() { pending().await } else { select_all(waits).await.0 }
}
