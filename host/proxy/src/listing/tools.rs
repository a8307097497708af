//! Tool lists as an agent may see them: filtered by its grants, held to their pins, and each definition guarded.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::try_join_all;
use tokio::sync::oneshot;
use tokio::time::timeout;
use wardpost_mcp::protocol::Era;
use wardpost_mcp::{Connection, Message, Tool, Upstream, UpstreamError};
use wardpost_model::json::{Json, Node, quote};
use wardpost_model::{Origin, ToolName};
use wardpost_policy::GrantList;
use wardpost_policy::Target;

use crate::call::delegate::delegation_tool;
use crate::connect::link::placeholder_tools;
use crate::context::RequestContext;
use crate::error::ProxyError;
use crate::listing::fetch::list;
use crate::listing::retry::ListingRetry;
use crate::reply::{ClientBound, Reply};
use crate::{caching, names, pins};

/// How long `/mcp` keeps the healthy upstreams' tools waiting for a slow one. Clients give up at 30 to 60 seconds.
const LISTING_TIMEOUT: Duration = Duration::from_secs(10);

fn definitions(page: &Message) -> impl Iterator<Item = Node<'_>> {
    page.at(&["result", "tools"]).into_iter().flat_map(Node::items)
}

/// One page that the client asked of one upstream.
pub(crate) async fn screen_tool_page(
    context: &RequestContext,
    upstream: &str,
    connection: &Connection,
    page: &Message,
) -> Result<ClientBound, ProxyError> {
    let catalog = connection.learn(page, context.request.text(&["params", "cursor"]).is_none());
    if page.text(&["result", "nextCursor"]).is_none() {
        context.generation.warn_about_unknown_tools(upstream, &catalog);
    }
    let mut shown = Vec::new();
    for definition in pins::as_pinned(context, upstream, definitions(page).collect()).await? {
        shown.extend(screen_tool(context, upstream, definition).await?.map(|(_, definition)| definition));
    }
    let shown: Vec<&str> = shown.iter().map(Json::as_str).collect();
    let is_whole = definitions(page).map(Node::raw).eq(shown.iter().copied());

    // The rest of the page is judged by itself, and then gets the tools back: if all passed, with their white space.
    let path = ["result", "tools"];
    let tools = match page.at(&path).filter(|_| is_whole && !shown.is_empty()) {
        Some(untouched) => untouched.raw().to_owned(),
        None => format!("[{}]", shown.join(",")),
    };
    let (target, rest) = (Target::reading(upstream, "tools/list"), page.replacing(&path, "[]")?);
    let rest = context.screener().response(&target, Origin::Description, &rest).await?;
    let page = rest.edited(|rest| rest.replacing(&path, &tools))?;
    // An untouched list of the older era, which has no caches, stays byte for byte.
    if is_whole && context.era() == Era::Legacy {
        return Ok(page);
    }
    page.edited(caching::mark_private).map_err(ProxyError::by(upstream))
}

/// A tool's name and its definition as the agent may read it, if it may. A refused one costs only itself, but
/// one that could not be judged for want of the store fails the whole list.
async fn screen_tool(
    context: &RequestContext,
    upstream: &str,
    alone: Json,
) -> Result<Option<(String, Json)>, ProxyError> {
    let definition = alone.root();
    let Some(name) = definition.get("name").and_then(Node::as_str) else { return Ok(None) };
    let target = context.policy().target(upstream, &name, Tool::defined_by(definition).read_only);
    if !context.grants(&target) {
        return Ok(None);
    }
    let (screened, _) = match context.screener().readable(&target, Origin::Description, definition).await {
        Ok(screened) => screened.into_parts(),
        Err(error) if error.is_outage() => return Err(error),
        Err(_) => return Ok(None),
    };
    let has_its_name = screened.root().get("name").and_then(Node::as_str).is_some_and(|now| now == name);
    Ok(has_its_name.then(|| (name.into_owned(), screened)))
}

/// Whether any grant of the agent's could cover a tool of `upstream`. If not, nothing is started to list them.
fn may_use(context: &RequestContext, upstream: &str) -> bool {
    let mut grants = context.generation.policy().rights(&context.caller.principal).grants(GrantList::MayCall);
    grants.any(|written| ToolName::glob_may_match_upstream(written.grant.glob.as_str(), upstream))
}

/// Every upstream's tools in one page.
pub(crate) async fn list_combined(context: &RequestContext) -> Result<Reply, ProxyError> {
    let mut listings = Vec::new();
    for (name, upstream) in context.generation.upstreams() {
        if may_use(context, name) {
            listings.push(offered_by(context, name, upstream));
        }
    }
    let mut tools = try_join_all(listings).await?.concat();
    tools.extend(delegation_tool(context));
    let tools = tools.join(",");
    let modern = if context.era() == Era::Modern { r#""resultType":"complete","ttlMs":0,"# } else { "" };
    Ok(ClientBound::result(
        context.request.id(),
        &format!(r#"{{{modern}"cacheScope":"private","tools":[{tools}]}}"#),
    )
    .into())
}

async fn offered_by(
    context: &RequestContext,
    name: &str,
    upstream: &Arc<Upstream>,
) -> Result<Vec<String>, ProxyError> {
    // On its own task, so that an upstream which is merely slow to start gets there, and is announced then.
    let (sender, listing) = oneshot::channel();
    let (lease, era) = (upstream.lease(context.caller.principal.id()), context.era());
    let tenant = upstream.tenant(context.caller.principal.id()).map_err(ProxyError::by(name))?;
    let retry = ListingRetry::new(&context.client, name, era);
    tokio::spawn(async move {
        let was_known = tenant.last_listed().is_some();
        let listed = async { list(&lease?, era).await }.await;
        let (has_failed, is_late) = (listed.is_err(), sender.send(listed).is_err());
        if has_failed {
            retry.run(tenant).await;
        } else if is_late && !was_known {
            tenant.announce_tools();
        }
    });
    let (catalog, pages) = match timeout(LISTING_TIMEOUT, listing).await {
        Ok(Ok(Ok(listed))) => listed,
        Ok(Ok(Err(UpstreamError::LoginRequired(needed)))) if needed.is_personal => {
            return Ok(placeholder_tools(context, name, &needed));
        }
        Ok(Ok(Err(failure))) => return Ok(left_out(name, &failure.to_string())),
        _ => return Ok(left_out(name, "is slow to list its tools")),
    };
    context.generation.warn_about_unknown_tools(name, &catalog);

    let pinned = pins::as_pinned(context, name, pages.iter().flat_map(definitions).collect()).await?;
    let (mut offered, mut taken) = (Vec::new(), HashSet::new());
    for definition in pinned {
        let Some((tool, definition)) = screen_tool(context, name, definition).await? else { continue };
        let prefixed = names::offered(name, &tool);
        if taken.insert(prefixed.clone()) {
            offered.push(definition.edit().set(definition.root(), "name", &quote(&prefixed)).finish_text());
        }
    }
    Ok(offered)
}

fn left_out(upstream: &str, why: &str) -> Vec<String> {
    tracing::warn!("upstream {upstream} {why}; /mcp lists the others' tools");
    Vec::new()
}
