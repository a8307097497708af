//! Tool lists as an agent may see them: filtered by its grants, held to their pins, and each definition guarded.

use wardpost_mcp::protocol::Era;
use wardpost_mcp::{Connection, Message, Tool};
use wardpost_model::Origin;
use wardpost_model::json::{Json, Node};
use wardpost_policy::Target;

use crate::context::RequestContext;
use crate::error::ProxyError;
use crate::reply::ClientBound;
use crate::{caching, pins};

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
    let shown = screen_tools(context, upstream, definitions(page).collect()).await?;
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

/// Those of `definitions` that the agent may see, as it may read them.
pub(crate) async fn screen_tools(
    context: &RequestContext,
    upstream: &str,
    definitions: Vec<Node<'_>>,
) -> Result<Vec<Json>, ProxyError> {
    let mut shown = Vec::new();
    for definition in pins::as_pinned(context, upstream, definitions).await? {
        shown.extend(screen_tool(context, upstream, definition).await?);
    }
    Ok(shown)
}

/// A tool's definition as the agent may read it, if it may. A refused one costs only itself, but
/// one that could not be judged for want of the store fails the whole list.
async fn screen_tool(
    context: &RequestContext,
    upstream: &str,
    alone: Json,
) -> Result<Option<Json>, ProxyError> {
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
    Ok(has_its_name.then_some(screened))
}
