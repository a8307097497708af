//! Puts a client's message to the engine as a call.

use wardpost_engine::{Attempt, FileWrite, Permitted, upstream_lacks};
use wardpost_mcp::protocol::code;
use wardpost_mcp::{Message, outgoing};
use wardpost_model::ToolName;
use wardpost_model::credentials::Unresolvable;
use wardpost_model::json::Kind;
use wardpost_policy::{CallRequest, Target};

use crate::client::Route;
use crate::context::RequestContext;
use crate::error::ProxyError;

/// `message` as a call of `target`, with every string that it would send.
pub(crate) async fn call_request(
    context: &RequestContext,
    message: &Message,
    target: Target,
) -> Result<CallRequest, ProxyError> {
    // Rules name arguments, and a server might find names in a string or a list where they see none.
    let arguments = message.at(&["params", "arguments"]).filter(|_| message.method() == "tools/call");
    if arguments.is_some_and(|arguments| !matches!(arguments.kind(), Kind::Object | Kind::Null)) {
        return Err(ProxyError::invalid(code::INVALID_PARAMS, "params.arguments must be an object"));
    }
    let is_state_known = match message.text(&["params", "requestState"]) {
        Some(state) => Box::pin(context.engine().is_known_state(target.tool(), &state)).await,
        None => false,
    };
    Ok(CallRequest {
        target,
        arguments: outgoing::call(message, is_state_known, context.generation.config().limits)?,
    })
}

/// Asks for permission to forward `request`, which was made from `message` and writes `file`.
pub(crate) async fn ask_permission<'a>(
    context: &'a RequestContext,
    message: &Message,
    request: CallRequest,
    file: Option<FileWrite>,
) -> Result<Permitted<'a>, ProxyError> {
    // Finding the tool again may have taken a while, and a call that nobody wants must not spend its approval.
    if context.awaited.is_some() && context.is_abandoned() {
        return Err(ProxyError::Cancelled);
    }
    let state = message.text(&["params", "requestState"]);
    let state = state.or_else(|| message.at(&["params", "inputResponses"]).map(|_| Default::default()));
    let attempt = Attempt { state: state.as_deref(), awaited: context.awaited.as_deref(), file };
    Ok(context.engine().authorize(context.policy(), &context.caller, request, attempt).await?)
}

/// Records the denial of the context's message as a call of `target`, which is refused or not granted.
pub(crate) async fn deny(context: &RequestContext, target: Target) -> ProxyError {
    deny_as(context, &context.request, target).await
}

/// The same for `message`, which is the context's in the upstream's own names.
pub(crate) async fn deny_as(context: &RequestContext, message: &Message, target: Target) -> ProxyError {
    match call_request(context, message, target).await {
        Ok(request) => context.engine().deny(context.policy(), &context.caller, request).await.into(),
        Err(error) => error,
    }
}

/// For a message that is no call, and yet carries the agent's words to the upstream.
pub(crate) async fn refuse_if_suspended(context: &RequestContext, target: &Target) -> Result<(), ProxyError> {
    match context.engine().suspension(context.policy(), &context.caller).await? {
        Some(grounds) => Err(deny(context, target.clone().refused(grounds)).await),
        None => Ok(()),
    }
}

/// Records the denial of a call whose tool could not even be looked up, for want of a credential.
pub(crate) async fn deny_unresolvable(
    context: &RequestContext,
    upstream: &str,
    cause: &Unresolvable,
) -> ProxyError {
    let name = context.request.text(&["params", "name"]).unwrap_or_default();
    let target = match context.client.route {
        Route::Combined => context.policy().named_target(ToolName::from(&*name), None),
        Route::Transparent(_) => context.policy().target(upstream, &name, false),
    };
    deny(context, target.refused(upstream_lacks(cause))).await
}
