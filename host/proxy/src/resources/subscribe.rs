//! Subscribes a client of `/mcp` to resources, whichever era it and their upstreams speak.

use std::collections::{BTreeMap, HashMap, HashSet};

use futures_util::future::join_all;
use tokio::time::timeout;
use wardpost_mcp::{ListKind, Message, UpstreamError};
use wardpost_model::json::Node;

use crate::call::request::deny;
use crate::classify::NonCall;
use crate::context::RequestContext;
use crate::error::ProxyError;
use crate::listing::access::target_of_list;
use crate::listing::fetch::{LONG_WAIT, Source};
use crate::resources::route::{Destination, Router};
use crate::resources::uri::{qualified, unqualified};

/// Does what a `resources/subscribe` asks.
pub(crate) async fn subscribe(context: &RequestContext, request: &NonCall) -> Result<(), ProxyError> {
    let destination = Router::new(context).route(&context.required("uri")?).await?;
    let (upstream, target) =
        (destination.upstream, target_of_list(destination.upstream, ListKind::Resources));
    if !context.grants(&target) {
        return Err(deny(context, target).await);
    }
    context.client.state.lock().watches.check_room(destination.uri.len())?;
    context.screener().client_message(&target, request).await?;
    if watch(context, upstream, vec![destination]).await?.is_empty() {
        return Err(ProxyError::by(upstream)(UpstreamError::Refused("the subscription")));
    }
    Ok(())
}

/// Does what a `resources/unsubscribe` asks. The upstream is told once no client watches the resource.
pub(crate) fn unsubscribe(context: &RequestContext) -> Result<(), ProxyError> {
    let (uri, watches) = (context.required("uri")?, &mut context.client.state.lock().watches);
    match unqualified(&uri) {
        Some((upstream, own)) => watches.remove(Some(upstream), &own),
        None => watches.remove(None, &uri),
    }
    Ok(())
}

/// Subscribes to the resources that a `subscriptions/listen` names, and returns those for which that worked.
pub(crate) async fn listen(context: &RequestContext, request: &NonCall) -> Result<Vec<String>, ProxyError> {
    let wanted = wanted_uris(request.message());
    context.client.state.lock().watches.check_room(wanted.iter().map(String::len).sum())?;
    let (mut router, mut by_upstream) = (Router::new(context), BTreeMap::<_, Vec<_>>::new());
    for uri in wanted {
        if let Ok(destination) = router.route(&uri).await {
            by_upstream.entry(destination.upstream).or_default().push(destination);
        }
    }
    let subscribing = by_upstream.into_iter().map(|(upstream, mut destinations)| async move {
        let target = Some(target_of_list(upstream, ListKind::Resources)).filter(|it| context.grants(it))?;
        let screened = context.screener().client_message(&target, request).await.ok()?;
        // A URI from which a guard removed something names another resource.
        let passed: HashSet<_> = wanted_uris(screened.message()).into_iter().collect();
        destinations.retain(|destination| passed.contains(&as_given(destination)));
        timeout(LONG_WAIT, watch(context, upstream, destinations)).await.ok()?.ok()
    });
    Ok(join_all(subscribing).await.into_iter().flatten().flatten().collect())
}

fn wanted_uris(listen: &Message) -> Vec<String> {
    let uris =
        listen.at(&["params", "notifications", "resourceSubscriptions"]).into_iter().flat_map(Node::items);
    uris.filter_map(Node::as_str).filter(|uri| !uri.is_empty()).map(String::from).collect()
}

fn as_given(destination: &Destination<'_>) -> String {
    let Destination { upstream, uri, is_qualified } = destination;
    if *is_qualified { qualified(upstream, uri) } else { uri.clone() }
}

/// Returns the URIs that `upstream` accepted, as the client gave them.
async fn watch(
    context: &RequestContext,
    upstream: &str,
    destinations: Vec<Destination<'_>>,
) -> Result<Vec<String>, ProxyError> {
    let source = Source::new(context.upstream(upstream)?, &context.caller.principal, context.era());
    let source = source.map_err(ProxyError::by(upstream))?;
    let (lease, shared) = source.connect().await.map_err(ProxyError::by(upstream))?;
    let by_uri: HashMap<_, _> = destinations.iter().map(|it| (it.uri.clone(), it)).collect();
    let uris: Vec<_> = by_uri.keys().cloned().collect();
    let mut accepted = Vec::new();
    for watch in shared.watch(&uris).await.map_err(ProxyError::by(upstream))? {
        if let Some(destination) = by_uri.get(watch.uri()) {
            accepted.push(as_given(destination));
            context.client.state.lock().watches.add(upstream, watch, destination.is_qualified, &lease);
        }
    }
    Ok(accepted)
}
