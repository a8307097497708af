//! The capabilities and instructions with which `/mcp` answers a handshake, made of those of the agent's upstreams.

use futures_util::future::join_all;
use serde_json::{Value, json};
use wardpost_mcp::{ListKind, Message};
use wardpost_model::Origin;
use wardpost_model::json::{Json, Node};
use wardpost_policy::Target;

use crate::context::RequestContext;
use crate::listing::access::may_list;
use crate::listing::fetch::{SHORT_WAIT, Source};

/// The members that the results of `initialize` and `server/discover` have in common.
pub(crate) async fn describe(context: &RequestContext) -> Value {
    let sources = Source::all(&context.generation, &context.caller.principal, context.era(), ListKind::Tools);
    let greetings = join_all(sources.iter().map(|source| async move {
        let handshake = source.handshake().await;
        (instructions(context, source, handshake.as_ref()).await, handshake)
    }));

    let mut result = json!({"capabilities": {"tools": {"listChanged": true}, "logging": {}}});
    let mut sections = Vec::new();
    for (source, (section, handshake)) in sources.iter().zip(greetings.await) {
        sections.extend(section);
        // A session's capabilities are fixed, so an upstream that has not answered yet counts as having them all.
        let declares = |path: &[&str]| {
            let is_set = |it: &Message| {
                let value = it.at(&["result", "capabilities"]).and_then(|all| all.at(path));
                value.is_some_and(|value| !matches!(value.raw(), "false" | "null"))
            };
            handshake.as_ref().is_none_or(is_set)
        };
        for kind in [ListKind::Prompts, ListKind::Resources] {
            if is_granted(context, source, kind) && declares(&[kind.capability()]) {
                let capabilities = &mut result["capabilities"];
                capabilities[kind.capability()]["listChanged"] = true.into();
                if kind == ListKind::Resources && declares(&["resources", "subscribe"]) {
                    capabilities["resources"]["subscribe"] = true.into();
                }
                if declares(&["completions"]) {
                    capabilities["completions"] = json!({});
                }
            }
        }
    }
    if !sections.is_empty() {
        result["instructions"] = sections.join("\n\n").into();
    }
    result
}

fn is_granted(context: &RequestContext, source: &Source, kind: ListKind) -> bool {
    may_list(context.policy(), &context.caller.principal, source.name(), kind)
}

/// One upstream's instructions under its name, if the agent may use it and the guards let them through.
async fn instructions(
    context: &RequestContext,
    source: &Source,
    handshake: Option<&Message>,
) -> Option<String> {
    let (name, handshake) = (source.name(), handshake?);
    let text = handshake.text(&["result", "instructions"]).filter(|text| !text.trim().is_empty())?;
    let may_read = |kind: ListKind| is_granted(context, source, kind) && kind.is_declared_in(handshake);
    if !may_read(ListKind::Prompts)
        && !may_read(ListKind::Resources)
        && !has_granted_tool(context, source).await
    {
        return None;
    }
    let (target, text) =
        (Target::reading(name, &context.request.method()), Json::from_value(&json!({"instructions": text})));
    let screened = context.screener().readable(&target, Origin::Description, text.root()).await.ok()?;
    let text = screened.message().root().get("instructions").and_then(Node::as_str)?;
    Some(format!("# Server `{name}`\n\nIts tools and prompts are named `{name}__<name>` here.\n\n{text}"))
}

/// A grant such as `*__search` may or may not cover a tool of this upstream.
async fn has_granted_tool(context: &RequestContext, source: &Source) -> bool {
    if source.tenant.last_listed().is_none() {
        let _ = source.list(ListKind::Tools, SHORT_WAIT).await;
    }
    source.tenant.last_listed().is_some_and(|catalog| {
        catalog
            .tools()
            .any(|(name, tool)| context.grants(&context.policy().target(source.name(), name, tool.read_only)))
    })
}
