//! `subscriptions/listen`: a request that stays open, and so moves on with each generation.

use std::pin::pin;
use std::sync::Arc;

use futures_util::{StreamExt, stream};
use serde_json::json;
use wardpost_mcp::protocol::meta;
use wardpost_mcp::{Connection, Role};
use wardpost_model::Origin;
use wardpost_policy::Target;

use crate::context::RequestContext;
use crate::error::ProxyError;
use crate::follow::{ReloadEvents, ServerEvents, TOOLS_CHANGED, target_of};
use crate::reply::{ClientBound, Framing, Reply};
use crate::screen::UpstreamBound;
use crate::{forward, server_messages};

/// Relays the upstream's stream, and adds word of reloads that change the client's tools.
pub(crate) async fn relay(
    context: &mut RequestContext,
    upstream: &str,
    connection: &Arc<Connection>,
    request: &UpstreamBound,
) -> Result<Reply, ProxyError> {
    let mut reloads = ReloadEvents::new(context.client.clone());
    let server = context.upstream(upstream)?.clone();
    // As a stream, a half-read message survives losing the race below.
    let mut messages =
        pin!(stream::unfold(forward::open(context, connection, request).await?, |mut exchange| async move {
            let message = exchange.next().await.map(|message| (message, exchange.status()));
            Some((message, exchange))
        }));
    loop {
        let (message, status) = tokio::select! {
            Some(message) = messages.next() => message.map_err(ProxyError::by(upstream))?,
            has_changed_tools = reloads.next() => {
                context.generation = reloads.current.clone();
                context.caller.principal = context.client.principal();
                if has_changed_tools && wants_tool_changes(context) {
                    notify(context, TOOLS_CHANGED, "").await?;
                }
                if context.generation.upstream(upstream).is_some_and(|now| now.is_same_server(&server)) {
                    continue;
                }
                return Ok(final_result(context));
            }
            _ = context.cancel.wait() => return Err(ProxyError::Cancelled),
            () = context.client.closed.cancelled() => return Ok(final_result(context)),
        };
        if message.role() == Role::Response {
            let target = Target::reading(upstream, "subscriptions/listen");
            let response = context.screener().response(&target, Origin::Result, &message).await?;
            return Ok(Reply::framed(response, Framing { status, is_streamed: false }));
        }
        if let Some(target) = target_of(context.policy(), &context.caller.principal, upstream, &message)
            && let Some(message) = server_messages::admit(
                &context.client,
                context.screener(),
                &target,
                Some(connection),
                message,
            )
            .await
        {
            context.outbox.send(message).await.map_err(|_| ProxyError::Cancelled)?;
        }
    }
}

/// `/mcp` has only its tool list to notify of.
pub(crate) async fn combined(context: &mut RequestContext) -> Result<Reply, ProxyError> {
    let mut events = ServerEvents::new(context.client.clone());
    let mut reloads = ReloadEvents::new(context.client.clone());
    let honoured = if wants_tool_changes(context) { json!({"toolsListChanged": true}) } else { json!({}) };
    notify(context, "notifications/subscriptions/acknowledged", &format!(r#","notifications":{honoured}"#))
        .await?;
    loop {
        let mut next = pin!(events.next());
        let message = loop {
            tokio::select! {
                message = &mut next => break message,
                // Kept, the old generation would keep its plugins and processes.
                _ = reloads.next() => context.generation = reloads.current.clone(),
                () = context.client.closed.cancelled() => return Ok(final_result(context)),
            }
        };
        if message.message().method() == TOOLS_CHANGED && wants_tool_changes(context) {
            notify(context, TOOLS_CHANGED, "").await?;
        }
    }
}

fn wants_tool_changes(context: &RequestContext) -> bool {
    context
        .request
        .at(&["params", "notifications", "toolsListChanged"])
        .is_some_and(|flag| flag.raw() == "true")
}

fn subscription_meta(context: &RequestContext) -> String {
    format!(r#""_meta":{{"{}":{}}}"#, meta::SUBSCRIPTION, context.request.id())
}

/// Sends a notification on this subscription. `more` is the JSON text of further params.
async fn notify(context: &RequestContext, method: &str, more: &str) -> Result<(), ProxyError> {
    let notification =
        ClientBound::notification(method, &format!("{{{}{more}}}", subscription_meta(context)));
    context.outbox.send(notification).await.map_err(|_| ProxyError::Cancelled)
}

fn final_result(context: &RequestContext) -> Reply {
    ClientBound::result(
        context.request.id(),
        &format!(r#"{{"resultType":"complete",{}}}"#, subscription_meta(context)),
    )
    .into()
}
