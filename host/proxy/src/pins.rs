//! Shows the engine the definitions of pinned tools, before they are listed or called.

use std::sync::Arc;

use wardpost_mcp::protocol::Era;
use wardpost_mcp::{Catalog, Connection, Tool, UpstreamError};
use wardpost_model::json::{Json, Limits, Node};
use wardpost_policy::Target;
use wardpost_store::{OfferedTool, PinStatus};

use crate::context::RequestContext;
use crate::error::ProxyError;

pub(crate) fn is_pinned(context: &RequestContext, upstream: &str) -> bool {
    context.generation.config().upstreams.get(upstream).is_some_and(|settings| settings.pin_tools)
}

/// Looks among a connection's tools. A server need not say that they changed, and may have restarted unnoticed,
/// so pinned ones are listed anew for each call.
pub(crate) async fn find_tool<T>(
    context: &RequestContext,
    connection: &Arc<Connection>,
    era: Era,
    find: impl Fn(&Catalog) -> Option<T>,
) -> Result<Option<T>, UpstreamError> {
    if is_pinned(context, &connection.spec().name) {
        return Box::pin(connection.find_tool_anew(era, find)).await;
    }
    connection.find_tool(era, find).await
}

/// The target of a call to `name`, with an objection if its pin does not hold. `tool` is none if it is unlisted.
pub(crate) async fn pinned_target(
    context: &RequestContext,
    upstream: &str,
    name: &str,
    tool: Option<&Tool>,
) -> Result<Target, ProxyError> {
    let target = context.policy().listed_target(upstream, name, tool.is_some_and(|tool| tool.read_only));
    if !is_pinned(context, upstream) {
        return Ok(target);
    }
    let all_offered = || {
        let tenant = context
            .generation
            .upstream(upstream)
            .and_then(|it| it.tenant(context.caller.principal.id()).ok());
        let catalog = tenant.and_then(|tenant| tenant.last_listed());
        let tools = catalog.iter().flat_map(|catalog| catalog.tools());
        tools.filter_map(|(name, tool)| listed(name, tool)).collect()
    };
    let offered = tool.and_then(|tool| listed(name, tool));
    let objection =
        Box::pin(context.engine().pin_objection(context.policy(), upstream, offered, all_offered)).await;
    Ok(match objection.map_err(|refusal| context.client.frontend.note_refusal(refusal))? {
        Some(grounds) => target.refused(grounds),
        None => target,
    })
}

/// Definitions as a model may read them. The pinned one stands in for one that changed, so that the client keeps
/// the tool, is told why when it calls, and need not list again once the change is accepted.
pub(crate) async fn as_pinned(
    context: &RequestContext,
    upstream: &str,
    definitions: Vec<Node<'_>>,
) -> Result<Vec<Json>, ProxyError> {
    let alone = |text: &str| Json::parse(text, Limits::NONE).ok();
    if !is_pinned(context, upstream) {
        return Ok(definitions.iter().filter_map(|definition| alone(definition.raw())).collect());
    }
    let (definitions, offered): (Vec<_>, Vec<_>) = definitions
        .into_iter()
        .filter_map(|definition| Some((definition, offer(&definition.get("name")?.as_str()?, definition))))
        .unzip();
    let pins = context.engine().review_pins(context.policy(), upstream, offered).await;
    let pins = pins.map_err(|refusal| context.client.frontend.note_refusal(refusal))?;
    let shown = definitions.into_iter().zip(pins).filter_map(|(definition, pin)| match pin {
        PinStatus::New | PinStatus::Kept => alone(definition.raw()),
        PinStatus::Changed(pinned) => alone(&pinned),
        PinStatus::NoRoom => None,
    });
    Ok(shown.collect())
}

fn offer(name: &str, definition: Node<'_>) -> OfferedTool {
    OfferedTool { tool: name.to_owned(), definition: definition.canonical() }
}

fn listed(name: &str, tool: &Tool) -> Option<OfferedTool> {
    Some(offer(name, Json::parse(&*tool.definition, Limits::NONE).ok()?.root()))
}
