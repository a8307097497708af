//! Finds which upstream and which of its tools, prompts or resources a call is for.

use std::sync::Arc;

use wardpost_mcp::protocol::code;
use wardpost_mcp::{Catalog, Connection, Message, Tool, headers};
use wardpost_model::ToolName;
use wardpost_policy::Target;

use crate::call::request::{deny, deny_as};
use crate::call::translate;
use crate::classify::CallMethod;
use crate::context::RequestContext;
use crate::error::ProxyError;
use crate::resources::route::Router;
use crate::{names, pins};

/// A call whose destination is known. It has not been judged.
pub(crate) struct ResolvedCall<'a> {
    /// The call in the upstream's own names and protocol version.
    pub(crate) message: Message,
    pub(crate) upstream: &'a str,
    pub(crate) target: Target,
    /// The tool's definition, if it had to be looked up.
    pub(crate) tool: Option<Tool>,
    /// The way to the upstream, if resolving has settled it.
    pub(crate) connection: Option<Arc<Connection>>,
}

/// For a client that takes us for `upstream`. Its tools are listed only if the definition matters to the decision.
pub(crate) async fn transparent<'a>(
    context: &RequestContext,
    upstream: &'a str,
    method: CallMethod,
) -> Result<ResolvedCall<'a>, ProxyError> {
    let resolved = |target, tool| ResolvedCall {
        message: context.request.clone(),
        upstream,
        target,
        tool,
        connection: None,
    };
    let name = context.required(if method == CallMethod::Resource { "uri" } else { "name" })?;
    if method != CallMethod::Tool {
        return Ok(resolved(Target::reading(upstream, method.as_str()), None));
    }
    let plain = context.policy().target(upstream, &name, false);
    let is_pinned = pins::is_pinned(context, upstream);
    let matters = is_pinned
        || context
            .generation
            .config()
            .upstreams
            .get(upstream)
            .is_some_and(|settings| settings.trust_annotations)
        || context.headers.as_ref().is_some_and(headers::has_arguments)
        // A client of `wrap` sends no headers, though its HTTP server may want some arguments in them.
        || (context.headers.is_none() && context.request.is_modern() && context.upstream(upstream)?.is_remote());
    if !matters || !may_be_granted(context, upstream, &name) {
        return Ok(resolved(plain, None));
    }
    let connection = context.connection(upstream).await?;
    match pins::find_tool(context, &connection, context.era(), |catalog| catalog.get(&name).cloned()).await {
        Ok(tool) => Ok(resolved(pins::pinned_target(context, upstream, &name, tool.as_ref()).await?, tool)),
        // Calling this `not_granted` would blame the policy for a dead upstream.
        Err(failure) if is_pinned || !context.grants(&plain) => Err(ProxyError::by(upstream)(failure)),
        Err(_) => Ok(resolved(plain, None)),
    }
}

/// For a client of `/mcp`, which calls the tool that was listed to it as `offered`.
pub(crate) async fn combined<'a>(
    context: &'a RequestContext,
    offered: &str,
) -> Result<ResolvedCall<'a>, ProxyError> {
    let unknown = || {
        let name: String = offered.chars().take(128).collect();
        ProxyError::invalid(
            code::INVALID_PARAMS,
            format!("unknown tool {name:?}; tools are named <upstream>__<tool>"),
        )
    };
    let mut upstreams = context.generation.upstreams().iter();
    let (name, upstream) = upstreams.find(|(name, _)| names::is_from(offered, name)).ok_or_else(unknown)?;
    let spelled = ToolName::parts_of(offered).map_or("", |(_, tool)| tool);

    let mut found = None;
    if names::is_shortened(offered) || may_be_granted(context, name, spelled) {
        let lease = context.lease(upstream).map_err(ProxyError::by(name))?;
        let shared = lease.shared(context.era()).await.map_err(ProxyError::by(name))?;
        let find = |catalog: &Catalog| find_offered(catalog, name, offered, spelled);
        let tool = pins::find_tool(context, &shared.connection, shared.era, find).await;
        found = tool.map_err(ProxyError::by(name))?.map(|tool| (shared, tool));
    }
    let Some((shared, (tool, definition))) = found else {
        // An agent is told that it lacks the grant, and not which tools exist beyond its grants.
        let target = context.policy().target(name, spelled, false);
        return Err(if context.grants(&target) { unknown() } else { Box::pin(deny(context, target)).await });
    };
    Ok(ResolvedCall {
        target: pins::pinned_target(context, name, &tool, Some(&definition)).await?,
        message: translate::call(&context.request, &tool, &definition, shared.era)?,
        upstream: name,
        tool: Some(definition),
        connection: Some(Arc::clone(&shared.connection)),
    })
}

/// For a client of `/mcp`, which reads a resource or gets a prompt.
pub(crate) async fn combined_read(
    context: &RequestContext,
    method: CallMethod,
) -> Result<ResolvedCall<'_>, ProxyError> {
    let key = if method == CallMethod::Resource { "uri" } else { "name" };
    let (upstream, own) = owner(context, method, &context.required(key)?).await?;
    let target = Target::reading(upstream, method.as_str());
    let in_era = |era| translate::request(&context.request, &[key], &own, era);
    if !context.grants(&target) {
        return Err(deny_as(context, &in_era(context.era())?, target).await);
    }
    let shared = context.shared(upstream).await?;
    let connection = Some(Arc::clone(&shared.connection));
    Ok(ResolvedCall { message: in_era(shared.era)?, upstream, target, tool: None, connection })
}

/// The upstream of the prompt or resource that `/mcp` offers as `offered`, and what that upstream calls it.
pub(crate) async fn owner<'a>(
    context: &'a RequestContext,
    method: CallMethod,
    offered: &str,
) -> Result<(&'a str, String), ProxyError> {
    if method == CallMethod::Resource {
        let destination = Router::new(context).route(offered).await?;
        return Ok((destination.upstream, destination.uri));
    }
    let found = ToolName::parts_of(offered).and_then(|(upstream, own)| {
        Some((context.generation.upstreams().get_key_value(upstream)?.0.as_str(), own.to_owned()))
    });
    found.ok_or_else(|| {
        let name: String = offered.chars().take(128).collect();
        let reason = format!("unknown prompt {name:?}; prompts are named <upstream>__<prompt>");
        ProxyError::invalid(code::INVALID_PARAMS, reason)
    })
}

/// The upstream's own name and definition of the tool that `/mcp` lists as `offered`. It is usually `spelled`.
fn find_offered(catalog: &Catalog, upstream: &str, offered: &str, spelled: &str) -> Option<(String, Tool)> {
    let is_it = |(tool, _): &(&str, &Tool)| names::offered(upstream, tool) == offered;
    let plain = catalog.get(spelled).map(|definition| (spelled, definition)).filter(is_it);
    let found = plain.or_else(|| catalog.tools().find(is_it));
    found.map(|(tool, definition)| (tool.to_owned(), definition.clone()))
}

/// Whether the answer could depend on the upstream at all. If not, a refusal need not wait for it.
fn may_be_granted(context: &RequestContext, upstream: &str, tool: &str) -> bool {
    [false, true]
        .into_iter()
        .any(|read_only| context.grants(&context.policy().target(upstream, tool, read_only)))
}
