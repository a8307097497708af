//! `subscriptions/listen`: a request that stays open, and so moves on with each generation and outlasts outages.

use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use serde_json::json;
use tokio::time::sleep;
use wardpost_mcp::protocol::{ACKNOWLEDGED, RESOURCE_UPDATED, meta};
use wardpost_mcp::{ListKind, Message, Role, Upstream};
use wardpost_model::Origin;
use wardpost_model::json::{JsonError, Kind, Node};
use wardpost_policy::Target;

use crate::classify::NonCall;
use crate::context::RequestContext;
use crate::error::ProxyError;
use crate::follow::{ReloadEvents, ServerEvents, target_of};
use crate::listing::fetch::Source;
use crate::reply::{ClientBound, Framing, Reply};
use crate::resources::subscribe;
use crate::screen::UpstreamBound;
use crate::{forward, server_messages};

/// The pause before a relayed stream is opened again doubles between these, unless the last one outlived the longest.
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);

/// Relays the upstream's stream, and adds word of reloads that change the client's lists. If the upstream is down or
/// goes down, the client's stream stays open, and is told to list again once the upstream is back.
pub(crate) async fn relay(
    context: &mut RequestContext,
    upstream: &str,
    request: &UpstreamBound,
) -> Result<Reply, ProxyError> {
    let (reloads, server) = (ReloadEvents::new(context.client.clone()), context.upstream(upstream)?.clone());
    let mut relay = Relay { context, upstream, server, reloads, is_acknowledged: false };
    let mut pause = FIRST_PAUSE;
    loop {
        let began = Instant::now();
        match relay.pass_on(request).await {
            Err(ProxyError::Upstream(_, failure)) if failure.is_outage() => relay.context.end_turn(),
            end => return end,
        }
        if !std::mem::replace(&mut relay.is_acknowledged, true) {
            let wanted = request.message().at(&["params", "notifications"]).map_or("{}", Node::raw);
            acknowledge(relay.context, wanted).await?;
        }
        pause = if began.elapsed() > LONGEST_PAUSE { FIRST_PAUSE } else { (pause * 2).min(LONGEST_PAUSE) };
        if relay.until(sleep(pause)).await?.is_none() {
            return Ok(final_result(relay.context));
        }
    }
}

/// One client's subscription at one upstream.
struct Relay<'a> {
    context: &'a mut RequestContext,
    upstream: &'a str,
    server: Arc<Upstream>,
    reloads: ReloadEvents,
    is_acknowledged: bool,
}

impl Relay<'_> {
    /// Opens a stream at the upstream, and passes it on to its end.
    async fn pass_on(&mut self, request: &UpstreamBound) -> Result<Reply, ProxyError> {
        let upstream = self.upstream;
        let connection = self.context.connection(upstream).await?;
        let mut exchange = forward::open(self.context, &connection, request).await?;
        loop {
            let Some(message) = self.until(exchange.next()).await? else {
                return Ok(final_result(self.context));
            };
            let (context, message) = (&*self.context, message.map_err(ProxyError::by(upstream))?);
            if message.role() == Role::Response {
                let target = Target::reading(upstream, "subscriptions/listen");
                let response = context.screener().response(&target, Origin::Result, &message).await?;
                return Ok(Reply::framed(
                    response,
                    Framing { status: exchange.status(), is_streamed: false },
                ));
            }
            if message.method() == ACKNOWLEDGED && std::mem::replace(&mut self.is_acknowledged, true) {
                announce(context, &ListKind::ANNOUNCED).await?;
            } else if let Some(target) =
                target_of(context.policy(), &context.caller.principal, upstream, &message)
                && let Some(message) = server_messages::admit(
                    &context.client,
                    context.screener(),
                    &target,
                    Some(&connection),
                    message,
                )
                .await
            {
                send(context, message).await?;
            }
        }
    }

    /// Follows reloads while it waits for `work`. None if the subscription is over first.
    async fn until<T>(&mut self, work: impl Future<Output = T>) -> Result<Option<T>, ProxyError> {
        let (mut work, context) = (pin!(work), &mut *self.context);
        loop {
            tokio::select! {
                           done = &mut work => return Ok(Some(done)),
                           changed = self.reloads.next() => {
                               context.generation = self.reloads.current.clone();
            context.caller.principal = context.client.principal();
                               announce(context, &changed).await?;
                               if !context.generation.upstream(self.upstream).is_some_and(|now| now.is_same_server(&self.server)) {
                                   return Ok(None);
                               }
                           }
                           _ = context.cancel.wait() => return Err(ProxyError::Cancelled),
                           () = context.client.closed.cancelled() => return Ok(None),
                       }
        }
    }
}

/// On `/mcp`, the changes of every upstream's lists, and the updates of the resources that the request names.
pub(crate) async fn combined(context: &mut RequestContext, request: &NonCall) -> Result<Reply, ProxyError> {
    let mut events = ServerEvents::new(context.client.clone());
    let mut reloads = ReloadEvents::new(context.client.clone());
    // An upstream reports nothing before it is connected.
    let sources = Source::all(&context.generation, &context.caller.principal, context.era(), ListKind::Tools);
    join_all(sources.into_iter().map(|source| async move { source.handshake().await })).await;

    let mut honoured = json!({});
    for kind in ListKind::ANNOUNCED.into_iter().filter(|&kind| wants(context, kind)) {
        honoured[kind.filter()] = true.into();
    }
    let uris = subscribe::listen(context, request).await?;
    if !uris.is_empty() {
        honoured["resourceSubscriptions"] = uris.into();
    }
    context.end_turn();
    acknowledge(context, &honoured.to_string()).await?;
    loop {
        let mut next = pin!(events.next());
        let message = loop {
            tokio::select! {
                message = &mut next => break message,
                // Kept, the old generation would keep its plugins and processes.
                _ = reloads.next() => context.generation = reloads.current.clone(),
                () = context.client.closed.cancelled() => return Ok(final_result(context)),
            }
        };
        let method = message.message().method();
        if method == RESOURCE_UPDATED {
            send(context, message.edited(|update| on_subscription(context, update))?).await?;
        }
        announce(context, ListKind::changed_by(&method).as_slice()).await?;
    }
}

fn wants(context: &RequestContext, kind: ListKind) -> bool {
    context.request.at(&["params", "notifications", kind.filter()]).is_some_and(|flag| flag.raw() == "true")
}

/// Tells the client of those of the `changed` lists that it asked about.
async fn announce(context: &RequestContext, changed: &[ListKind]) -> Result<(), ProxyError> {
    for &kind in changed {
        if wants(context, kind) {
            let params = format!(r#"{{"_meta":{}}}"#, subscription_meta(context));
            send(context, ClientBound::notification(kind.notification(), &params)).await?;
        }
    }
    Ok(())
}

/// `honoured` is the JSON text of the filter.
async fn acknowledge(context: &RequestContext, honoured: &str) -> Result<(), ProxyError> {
    let params = format!(r#"{{"_meta":{},"notifications":{honoured}}}"#, subscription_meta(context));
    send(context, ClientBound::notification(ACKNOWLEDGED, &params)).await
}

async fn send(context: &RequestContext, message: ClientBound) -> Result<(), ProxyError> {
    context.outbox.send(message).await.map_err(|_| ProxyError::Cancelled)
}

fn subscription_meta(context: &RequestContext) -> String {
    format!(r#"{{"{}":{}}}"#, meta::SUBSCRIPTION, context.request.id())
}

/// `notification` with the id of this subscription.
fn on_subscription(context: &RequestContext, notification: &Message) -> Result<Message, JsonError> {
    notification.edited(|edit, root| {
        let Some(params) = root.get("params") else { return };
        match params.get("_meta").filter(|meta| meta.kind() == Kind::Object) {
            Some(own) => edit.set(own, meta::SUBSCRIPTION, context.request.id()),
            None => edit.set(params, "_meta", &subscription_meta(context)),
        };
    })
}

fn final_result(context: &RequestContext) -> Reply {
    let result = format!(r#"{{"resultType":"complete","_meta":{}}}"#, subscription_meta(context));
    ClientBound::result(context.request.id(), &result).into()
}
