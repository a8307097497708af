//! `completion/complete` on `/mcp`, which goes to the upstream of the prompt or template that it refers to.

use serde_json::json;
use wardpost_mcp::protocol::code;
use wardpost_model::Origin;
use wardpost_policy::Target;

use crate::call::request::{deny, refuse_if_suspended};
use crate::call::{resolve, translate};
use crate::classify::{CallMethod, NonCall};
use crate::context::RequestContext;
use crate::error::ProxyError;
use crate::forward;
use crate::reply::{ClientBound, Reply};

pub(crate) async fn complete(context: &RequestContext, request: &NonCall) -> Result<Reply, ProxyError> {
    let (method, key) = match context.request.text(&["params", "ref", "type"]).as_deref() {
        Some("ref/prompt") => (CallMethod::Prompt, "name"),
        _ => (CallMethod::Resource, "uri"),
    };
    let offered = context.request.text(&["params", "ref", key]).ok_or_else(|| {
        ProxyError::invalid(
            code::INVALID_PARAMS,
            format!("completion/complete needs the string params.ref.{key}"),
        )
    })?;
    let (upstream, own) = resolve::owner(context, method, &offered).await?;
    let target = Target::reading(upstream, method.as_str());
    if !context.grants(&target) {
        return Err(deny(context, target).await);
    }
    refuse_if_suspended(context, &target).await?;

    let shared = context.shared(upstream).await?;
    let request = request.edited(|request| translate::request(request, &["ref", key], &own, shared.era))?;
    let outgoing = context.screener().client_message(&target, &request).await?;
    let answer = forward::request(context, &shared.connection, &outgoing, &target).await?.message;
    // `/mcp` declares completions if any upstream has them, so one that has none suggests nothing.
    if answer.error_code() == Some(code::METHOD_NOT_FOUND) {
        return Ok(ClientBound::result_for(&context.request, json!({"completion": {"values": []}})).into());
    }
    let mut response = context.screener().response(&target, Origin::Result, &answer).await?;
    if shared.era != context.era() {
        response = translate::response(&context.request, upstream, &response)?;
    }
    Ok(response.into())
}
