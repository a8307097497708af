//! The lists of `/mcp`: every upstream's items in one page, under the names and URIs that reach them.

use std::collections::HashSet;

use futures_util::future::try_join_all;
use wardpost_mcp::protocol::{Era, code};
use wardpost_mcp::{ListKind, UpstreamError, ui_links};
use wardpost_model::ToolName;
use wardpost_model::json::{Json, JsonError, Node, quote};

use crate::call::delegate::delegation_tool;
use crate::call::translate;
use crate::connect::link::placeholder_tool;
use crate::context::RequestContext;
use crate::error::ProxyError;
use crate::listing::fetch::{LONG_WAIT, ListingError, SHORT_WAIT, Source};
use crate::listing::items::{one_page, screen_items};
use crate::names;
use crate::reply::Reply;
use crate::resources::claims::{Claims, Freshness};
use crate::resources::uri;

/// Answers a request for a list. An upstream that fails costs only its own items.
pub(crate) async fn list(context: &RequestContext, kind: ListKind) -> Result<Reply, ProxyError> {
    if context.request.text(&["params", "cursor"]).is_some() {
        let reason = format!("/mcp lists all {} at once, and gives no cursors", kind.member());
        return Err(ProxyError::invalid(code::INVALID_PARAMS, reason));
    }
    let sources = |kind| Source::all(&context.generation, &context.caller.principal, context.era(), kind);
    let listed = sources(kind);
    let lists = try_join_all(listed.iter().map(|source| items_of(context, source, kind))).await?;

    let has_uris = match kind {
        ListKind::Tools => lists.iter().flatten().any(|tool| ui_links(tool.root()).next().is_some()),
        _ => kind != ListKind::Prompts,
    };
    let mut claims = Claims::of(if has_uris { sources(ListKind::Resources) } else { Vec::new() });
    if kind != ListKind::Resources && claims.len() > 1 {
        claims.refresh(&[ListKind::Resources], Freshness::Any).await;
    }

    let (mut offered, mut taken) = (Vec::new(), HashSet::new());
    for (source, items) in listed.iter().zip(lists) {
        for item in items {
            let Some(own) = item.root().get(kind.key()).and_then(Node::as_str) else { continue };
            let key = offered_key(&mut claims, source.name(), kind, &own);
            let text = match kind {
                ListKind::Tools => offered_tool(&claims, source.name(), &item, &key, context.era())?,
                _ => item.edit().set(item.root(), kind.key(), &quote(&key)).finish_text(),
            };
            if taken.insert(key) {
                offered.push(text);
            }
        }
    }
    if kind == ListKind::Tools {
        offered.extend(delegation_tool(context));
    }
    Ok(one_page(context, kind, &offered))
}

/// The items of one upstream that the agent may see. During an outage they are those that it last listed.
async fn items_of(
    context: &RequestContext,
    source: &Source,
    kind: ListKind,
) -> Result<Vec<Json>, ProxyError> {
    let (name, list) = (source.name(), kind.member());
    let is_down = source.tenant.health().is_due(kind) && source.kept(kind).is_some();
    let definitions =
        match (source.list(kind, if is_down { SHORT_WAIT } else { LONG_WAIT }).await, source.kept(kind)) {
            (Ok(definitions), _) => definitions,
            (Err(ListingError::Failed(UpstreamError::LoginRequired(needed))), _) if needed.is_personal => {
                let placeholder =
                    placeholder_tool(context, name, &needed).filter(|_| kind == ListKind::Tools);
                return Ok(Vec::from_iter(placeholder));
            }
            (Err(failure), Some(kept)) => {
                tracing::warn!("upstream {name} {failure}; /mcp lists the {list} that it had before");
                kept
            }
            (Err(failure), None) => {
                tracing::warn!("upstream {name} {failure}; /mcp lists the others' {list}");
                return Ok(Vec::new());
            }
        };
    if let Some(catalog) = source.tenant.last_listed().filter(|_| kind == ListKind::Tools) {
        context.generation.warn_about_unknown_tools(name, &catalog);
    }
    match screen_items(context, name, kind, &definitions).await {
        Err(error) if !error.is_outage() => {
            tracing::warn!("the {list} of upstream {name} are withheld; /mcp lists the others'");
            Ok(Vec::new())
        }
        screened => screened,
    }
}

/// The name, URI or template under which `/mcp` offers what `upstream` calls `own`.
fn offered_key(claims: &mut Claims, upstream: &str, kind: ListKind, own: &str) -> String {
    match kind {
        ListKind::Tools => names::offered(upstream, own),
        // No model provider sees a prompt's name, so it is never shortened.
        ListKind::Prompts => ToolName::new(upstream, own).to_string(),
        ListKind::Resources if claims.is_named_by_another(upstream, own) => uri::qualified(upstream, own),
        ListKind::Templates if claims.overlaps_another(upstream, own) => uri::qualified(upstream, own),
        ListKind::Resources | ListKind::Templates => own.to_owned(),
    }
}

/// The definition of `tool` under `name`, with only what holds on `/mcp` for a client of `era`.
fn offered_tool(
    claims: &Claims,
    upstream: &str,
    tool: &Json,
    name: &str,
    era: Era,
) -> Result<String, JsonError> {
    let tool = translate::definition(tool, era)?;
    let mut edit = tool.edit();
    edit.set(tool.root(), "name", &quote(name));
    for link in ui_links(tool.root()) {
        if let Some(own) = link.as_str().filter(|own| claims.is_named_by_another(upstream, own)) {
            edit.replace(link, quote(&uri::qualified(upstream, &own)));
        }
    }
    Ok(edit.finish_text())
}
