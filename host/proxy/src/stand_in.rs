//! Answers handshakes and lists for an upstream that is down, so that a client which takes us for it stays connected.

use serde_json::json;
use wardpost_mcp::protocol::{Era, LEGACY_VERSION, LEGACY_VERSIONS, implementation};
use wardpost_mcp::{ListKind, Message, UpstreamError};
use wardpost_model::Origin;
use wardpost_model::json::{Json, quote};
use wardpost_policy::Target;

use crate::context::RequestContext;
use crate::error::ProxyError;
use crate::listing::fetch::Source;
use crate::listing::items::{one_page, screen_items};
use crate::reply::Reply;
use crate::screen::UpstreamBound;
use crate::send;

/// The answer to `request`, which `upstream` met with `failure`. If there is none to give, the error is that failure.
pub(crate) async fn answer(
    context: &RequestContext,
    upstream: &str,
    request: &UpstreamBound,
    failure: UpstreamError,
) -> Result<Reply, ProxyError> {
    let server = context.upstream(upstream)?;
    let source =
        Source::new(server, &context.caller.principal, context.era()).map_err(ProxyError::by(upstream))?;
    let method = context.request.method();
    // A missing login has an answer of its own, which offers one.
    let is_passing =
        failure.is_outage() || matches!(failure, UpstreamError::Credential(_) | UpstreamError::TimedOut(_));

    if let Some(kind) = ListKind::listed_by(&method).filter(|_| is_passing) {
        source.tenant.health().note_failure(kind, &failure);
        let began_in_outage = context.client.state.lock().began_in_outage;
        let kept = source.kept(kind).or_else(|| began_in_outage.then(Vec::new));
        if let Some(kept) = kept.filter(|_| context.request.text(&["params", "cursor"]).is_none()) {
            tracing::warn!(
                "upstream {upstream} {failure}; its client gets the {} that it last listed, if any",
                kind.member()
            );
            let items = screen_items(context, upstream, kind, &kept).await?;
            return Ok(one_page(context, kind, &items.iter().map(Json::as_str).collect::<Vec<_>>()));
        }
    }

    // The client of `wrap` has started the server itself, and is to learn at once that this failed.
    let earlier = source.tenant.offerings().handshake(context.era());
    let greeting = match (&*method, context.era()) {
        _ if !failure.is_outage() || context.headers.is_none() => None,
        ("initialize", Era::Legacy) => Some(earlier.unwrap_or_else(|| first_greeting(upstream, &failure))),
        // Of a server that has never answered, the era is unknown. A client that probes falls back to `initialize`.
        ("server/discover", Era::Modern) => earlier,
        _ => None,
    };
    let Some(greeting) = greeting else { return Err(ProxyError::by(upstream)(failure)) };
    tracing::warn!("upstream {upstream} {failure}; its client is connected, and is told when it is up");
    source.tenant.health().note_outage();
    context.client.state.lock().began_in_outage = true;
    if let Some(own) = context.client.own_connection(server) {
        send::initialize_later(&own, request);
    }
    let (target, greeting) = (Target::reading(upstream, &method), for_client(context, &greeting)?);
    Ok(context.screener().response(&target, Origin::Description, &greeting).await?.into())
}

/// The answer to `initialize` for a server that has never given one. It may turn out to have any capability.
fn first_greeting(upstream: &str, failure: &UpstreamError) -> Message {
    let changes = json!({"listChanged": true});
    let result = json!({
        "protocolVersion": LEGACY_VERSION,
        "capabilities": {
            "tools": changes,
            "prompts": changes,
            "resources": {"listChanged": true, "subscribe": true},
            "completions": {},
        },
        "serverInfo": implementation(),
        "instructions": format!("When this session began, upstream `{upstream}` {failure}. Its tools appear once it is up."),
    });
    Message::result("0", &result.to_string())
}

/// An earlier `greeting` as the answer to this client's handshake, under the client's version if that is the older.
pub(crate) fn for_client(context: &RequestContext, greeting: &Message) -> Result<Message, ProxyError> {
    let greeting = greeting.replacing(&["id"], context.request.id())?;
    let path = ["result", "protocolVersion"];
    let wanted = context.request.text(&["params", "protocolVersion"]).unwrap_or_default();
    if LEGACY_VERSIONS.contains(&&*wanted) && greeting.text(&path).is_some_and(|agreed| wanted < agreed) {
        return Ok(greeting.replacing(&path, &quote(&wanted))?);
    }
    Ok(greeting)
}
