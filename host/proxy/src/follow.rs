//! What a listening client is sent: upstreams' server-initiated messages, and word that a reload changed its tools.

use std::collections::{BTreeMap, BTreeSet};
use std::future::pending;
use std::sync::Arc;

use futures_util::future::select_all;
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::RecvError;
use tokio::sync::watch;
use wardpost_generation::Generation;
use wardpost_mcp::{Message, ServerInitiated};
use wardpost_model::Principal;
use wardpost_oauth::LoginChange;
use wardpost_policy::GrantList;
use wardpost_policy::{Policy, Target};

use crate::client::{Client, Route, has_same_groups};
use crate::connect::changes::next_change;
use crate::reply::ClientBound;
use crate::screen::Screener;
use crate::server_messages;

pub(crate) const TOOLS_CHANGED: &str = "notifications/tools/list_changed";

/// Tells one client of the reloads that change its tools.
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

    /// Waits for the next generation, a login, the end of a store outage or a change of a person's groups, and says whether the
    /// client should list its tools again. Safe to cancel.
    pub(crate) async fn next(&mut self) -> bool {
        let regrouping = async {
            let regrouped = self.client.regrouped.notified();
            if has_same_groups(&self.principal, &self.client.principal()) {
                regrouped.await;
            }
        };
        tokio::select! {
            Ok(()) = self.numbers.changed() => {}
            Ok(()) = self.recoveries.changed() => return true,
            () = next_change(&mut self.logins, &self.client) => return true,
            () = regrouping => {
                self.principal = self.client.principal();
                return true;
            }
        }
        let old = std::mem::replace(&mut self.current, self.client.frontend.gateway.generation());
        let names: BTreeSet<_> = self.names(&old).chain(self.names(&self.current)).collect();
        let delegates = |generation: &Generation| {
            self.client.route == Route::Combined && generation.policy().offers_delegation(&self.principal)
        };
        names.into_iter().any(|name| self.differs(&old, name)) || delegates(&old) != delegates(&self.current)
    }

    fn names<'a>(&'a self, generation: &'a Generation) -> impl Iterator<Item = &'a String> {
        generation.upstreams().keys().filter(|name| match &self.client.route {
            Route::Transparent(only) => only == *name,
            Route::Combined => true,
        })
    }

    fn differs(&self, old: &Generation, name: &str) -> bool {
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
}

impl ServerEvents {
    /// Misses nothing from the moment that it is made.
    pub(crate) fn new(client: Arc<Client>) -> Self {
        let mut events = Self { reloads: ReloadEvents::new(client), sources: BTreeMap::new() };
        events.subscribe();
        events
    }

    fn subscribe(&mut self) {
        let ReloadEvents { client, current, .. } = &self.reloads;
        let mut sources = BTreeMap::new();
        for name in self.reloads.names(current) {
            let Some(upstream) = current.upstream(name) else { continue };
            let Ok(tenant) = upstream.tenant(client.principal().id()) else { continue };
            let own = client.own_connection(upstream);
            let fresh = own.map_or_else(|| tenant.subscribe(), |own| own.subscribe());
            let kept = self.sources.remove(name).or_else(|| client.state.lock().backlog.take());
            sources.insert(name.clone(), kept.filter(|kept| kept.same_channel(&fresh)).unwrap_or(fresh));
        }
        self.sources = sources;
    }

    pub(crate) async fn next(&mut self) -> ClientBound {
        loop {
            tokio::select! {
                has_changed_tools = self.reloads.next() => {
                    self.subscribe();
                    if has_changed_tools {
                        return ClientBound::notification(TOOLS_CHANGED, "{}");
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

    async fn admit(
        &self,
        upstream: &str,
        ServerInitiated { message, only_for }: ServerInitiated,
    ) -> Option<ClientBound> {
        let ReloadEvents { client, current, .. } = &self.reloads;
        let own = client.own_connection(current.upstream(upstream)?);
        let is_for_another = own.is_none() && only_for.is_some_and(|caller| caller != client.id);
        let is_offered =
            client.route != Route::Combined || only_for.is_some() || message.method() == TOOLS_CHANGED;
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
        "notifications/resources/updated" => Some(Target::reading(upstream, "resources/read"))
            .filter(|target| policy.grants(principal, target)),
        // The upstream chose this text, and it goes into the audit log as a tool's name.
        method if method.len() <= 64 && method.bytes().all(|byte| byte.is_ascii_graphic()) => {
            Some(Target::reading(upstream, method))
        }
        _ => Some(Target::reading(upstream, "notifications")),
    }
}

async fn receive(sources: &mut BTreeMap<String, Receiver<ServerInitiated>>) -> (String, ServerInitiated) {
    let mut waits = Vec::new();
    for (name, source) in sources {
        waits.push(Box::pin(async move {
            loop {
                match source.recv().await {
                    Ok(initiated) => return (name.clone(), initiated),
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
