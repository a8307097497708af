//! Answers a request that cannot be served before a login, with the link to it.

use std::sync::atomic::Ordering;

use serde_json::json;
use wardpost_mcp::protocol::{Era, LEGACY_VERSION, LEGACY_VERSIONS, code, implementation, meta};
use wardpost_mcp::{ListKind, LoginRequired, UpstreamError};
use wardpost_policy::Target;

use crate::classify::{ClientMessage, NonCall};
use crate::client::Route;
use crate::connect::link::{Link, PLACEHOLDER_TOOL};
use crate::connect::wait::ELICITATION_KEY;
use crate::context::RequestContext;
use crate::error::ProxyError;
use crate::listing::access::may_list;
use crate::listing::fetch::Source;
use crate::reply::{ClientBound, Reply};
use crate::{names, send};

/// The error by which a server of MCP 2025-11-25 asks for a URL to be opened.
const URL_ELICITATION_REQUIRED: i32 = -32042;

/// The reply to the context's request, which `upstream` has turned away. `may_elicit` is false if the client has been
/// asked to open the link already.
pub(crate) async fn offer_login(
    context: &RequestContext,
    upstream: &str,
    needed: &LoginRequired,
    may_elicit: bool,
) -> Result<Reply, ProxyError> {
    let (request, client) = (&context.request, &context.client);
    let link = match client.frontend.login.get() {
        Some(login) => login.begin(false).await.map(|login| Link::local(login.link, upstream, needed)),
        None => Link::to_gateway(context, upstream, needed),
    };
    let no_link =
        || ProxyError::Upstream(upstream.into(), UpstreamError::LoginRequired(needed.clone().into()));
    let link = link.ok_or_else(no_link)?;
    let result = match (ClientMessage::classify(request), &*request.method()) {
        (ClientMessage::Call(_), _) if may_elicit && opens_urls(context) => {
            return Ok(elicitation(context, &link));
        }
        (_, "tools/call") => json!({"content": [{"type": "text", "text": link.text()}], "isError": true}),
        (ClientMessage::Request(initialize), "initialize") => {
            defer_handshake(context, upstream, &initialize).await?;
            let wanted = request.text(&["params", "protocolVersion"]).unwrap_or_default();
            json!({
                "protocolVersion": LEGACY_VERSIONS.into_iter().find(|known| *known == wanted).unwrap_or(LEGACY_VERSION),
                "capabilities": {"tools": {"listChanged": true}},
                "serverInfo": implementation(),
            })
        }
        (_, "tools/list") => {
            client.has_placeholder.store(true, Ordering::Relaxed);
            json!({"tools": [link.tool(PLACEHOLDER_TOOL)], "ttlMs": 0})
        }
        (_, "ping") => json!({}),
        _ => return Err(ProxyError::invalid(code::INTERNAL_ERROR, link.text())),
    };
    Ok(ClientBound::result_for(request, result).into())
}

/// A client gives up on a server whose handshake fails. So Wardpost answers it, and repeats it to the server later.
async fn defer_handshake(
    context: &RequestContext,
    upstream: &str,
    initialize: &NonCall,
) -> Result<(), ProxyError> {
    let screened =
        context.screener().client_message(&Target::reading(upstream, "initialize"), initialize).await?;
    if let Some(own) = context.client.own_connection(context.upstream(upstream)?) {
        send::initialize_later(&own, &screened);
    }
    context.client.has_placeholder.store(true, Ordering::Relaxed);
    Ok(())
}

/// Whether the client can be asked to open a URL. One that is answering a server's own questions must not lose those.
fn opens_urls(context: &RequestContext) -> bool {
    let request = &context.request;
    match context.era() {
        Era::Legacy => context.client.capabilities.get().is_some_and(|declared| declared.url_elicitation),
        Era::Modern => {
            request
                .meta(meta::CAPABILITIES)
                .is_some_and(|declared| declared.at(&["elicitation", "url"]).is_some())
                && ["requestState", "inputResponses"].iter().all(|key| request.at(&["params", key]).is_none())
        }
    }
}

fn elicitation(context: &RequestContext, link: &Link) -> Reply {
    let (id, mut params) =
        (context.request.id(), json!({"mode": "url", "url": link.url, "message": link.reason}));
    if context.era() == Era::Legacy {
        params["elicitationId"] = uuid::Uuid::new_v4().to_string().into();
        let data = json!({"elicitations": [params]});
        return ClientBound::error(id, URL_ELICITATION_REQUIRED, &link.text(), Some(data)).into();
    }
    let requests = json!({ELICITATION_KEY: {"method": "elicitation/create", "params": params}});
    ClientBound::result(id, &json!({"resultType": "input_required", "inputRequests": requests}).to_string())
        .into()
}

/// Answers a call of the placeholder tool, for which the caller needs no grant. None if it is another call.
pub(crate) async fn call_placeholder(context: &RequestContext) -> Result<Option<Reply>, ProxyError> {
    let called =
        context.request.text(&["params", "name"]).filter(|_| context.request.method() == "tools/call");
    let Some(called) = called.filter(|name| name.ends_with(PLACEHOLDER_TOOL)) else {
        return Ok(None);
    };
    let is_its = |name: &str| match &context.client.route {
        Route::Combined => called == names::offered(name, PLACEHOLDER_TOOL),
        Route::Transparent(only) => only == name && called == PLACEHOLDER_TOOL,
    };
    let mut upstreams = context.generation.upstreams().iter();
    let Some((name, upstream)) =
        upstreams.find(|(name, upstream)| upstream.spec().oauth.is_some() && is_its(name))
    else {
        return Ok(None);
    };
    if !may_list(context.policy(), &context.caller.principal, name, ListKind::Tools) {
        return Ok(None);
    }
    let listing = Box::pin(async {
        let (_lease, shared) =
            Source::new(upstream, &context.caller.principal, context.era())?.connect().await?;
        shared.connection.list_tools(shared.era).await
    });
    let catalog = listing.await.map_err(ProxyError::by(name))?;
    let result =
        json!({"content": [{"type": "text", "text": "The account is connected. List the tools again."}]});
    Ok(catalog
        .get(PLACEHOLDER_TOOL)
        .is_none()
        .then(|| ClientBound::result_for(&context.request, result).into()))
}
