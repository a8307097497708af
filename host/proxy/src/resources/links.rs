//! Makes the URIs in a result on `/mcp` lead back to the upstream that gave them.

use std::borrow::Cow;

use wardpost_mcp::{ListKind, Message, ui_links};
use wardpost_model::json::{Node, quote};

use crate::context::RequestContext;
use crate::error::ProxyError;
use crate::listing::fetch::Source;
use crate::reply::ClientBound;
use crate::resources::claims::{Claims, Freshness, RESOURCE_LISTS};
use crate::resources::uri::qualified;

/// The URIs in the result of a call, a prompt or a read.
fn links(response: &Message) -> impl Iterator<Item = Node<'_>> {
    let result = response.at(&["result"]);
    let items = move |key| result.and_then(|result| result.get(key)).into_iter().flat_map(Node::items);
    let blocks = items("content").chain(items("messages").filter_map(|message| message.get("content")));
    let uris =
        blocks.chain(items("contents")).filter_map(|block| block.get("resource").unwrap_or(block).get("uri"));
    uris.chain(result.into_iter().flat_map(ui_links))
}

pub(crate) fn has_links(response: &ClientBound) -> bool {
    links(response.message()).next().is_some()
}

/// Remembers the links in the `response` to `sent`, and qualifies those that another upstream claims.
pub(crate) async fn claim_links(
    context: &RequestContext,
    upstream: &str,
    sent: &Message,
    response: &ClientBound,
) -> Result<ClientBound, ProxyError> {
    let (principal, era) = (&context.caller.principal, context.era());
    let source =
        Source::new(context.upstream(upstream)?, principal, era).map_err(ProxyError::by(upstream))?;
    // A server that has no resources can only mean those of another, as a search tool does.
    let serves_links = source
        .connect()
        .await
        .is_ok_and(|(_, shared)| ListKind::Resources.is_declared_in(&shared.handshake_response));
    let read = sent.text(&["params", "uri"]).filter(|_| sent.method() == "resources/read");

    let sources = Source::all(&context.generation, principal, era, ListKind::Resources);
    let has_rivals = sources.iter().any(|other| other.name() != upstream);
    let mut claims = Claims::of(sources);
    if serves_links && has_rivals && links(response.message()).any(|link| link.as_str() != read) {
        claims.refresh(&RESOURCE_LISTS, Freshness::Any).await;
    }

    let mut offered = |own: &str| {
        if read.as_deref() == Some(own) {
            return context
                .request
                .text(&["params", "uri"])
                .filter(|asked| asked != own)
                .map(Cow::into_owned);
        }
        if serves_links && claims.is_contested(upstream, own) {
            return Some(qualified(upstream, own));
        }
        if serves_links {
            source.tenant.offerings().note_link(own);
        }
        None
    };
    let rewritten = response.edited(|message| {
        let mut edit = message.json().edit();
        for link in links(message) {
            if let Some(uri) = link.as_str().and_then(|own| offered(&own)) {
                edit.replace(link, quote(&uri));
            }
        }
        Ok(message.rewritten(edit.finish()?))
    });
    rewritten.map_err(ProxyError::by(upstream))
}
