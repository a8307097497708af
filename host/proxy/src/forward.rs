//! Forwards a client's request, and waits for the upstream's response.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use http::HeaderMap;
use wardpost_engine::{PendingResult, Permitted};
use wardpost_mcp::UpstreamError;
use wardpost_mcp::headers::{VERSION, mirror_arguments};
use wardpost_mcp::protocol::{TASKS_EXTENSION, code};
use wardpost_mcp::{Connection, Exchange, Message, RequestOptions, Role, Tool};
use wardpost_model::{Grounds, reason};
use wardpost_policy::Target;

use crate::client::Route;
use crate::context::RequestContext;
use crate::error::ProxyError;
use crate::reply::Framing;
use crate::screen::UpstreamBound;
use crate::{send, server_messages};

/// An upstream's response that no guard has seen yet. It is no [`ClientBound`], so it cannot reach a client.
pub(crate) struct Unscreened {
    pub(crate) message: Message,
    pub(crate) framing: Framing,
}

/// Forwards a permitted call, whose message was `original` and whose definition is `tool`.
pub(crate) async fn call<'a>(
    context: &RequestContext,
    connection: &Arc<Connection>,
    original: &Message,
    tool: Option<&Tool>,
    permitted: Permitted<'a>,
    target: &Target,
) -> Result<(Unscreened, PendingResult<'a>), ProxyError> {
    context.note_state();
    if context.cancel.initialized() {
        return Err(ProxyError::Cancelled);
    }
    let options = |call: &Message| {
        let mut options = options(context, connection);
        if let Some(tool) = tool.filter(|_| call.is_modern()) {
            mirror_arguments(tool, call, &mut options.headers);
        }
        options
    };
    let sent = send::call(connection, original, permitted, options).await;
    let (exchange, result) = sent.map_err(ProxyError::by(&connection.spec().name))?;
    context.end_turn();
    let (exchange, sent) = exchange.ok_or(ProxyError::Cancelled)?;
    let mut response = await_response(context, exchange, connection, target).await;
    let needs_tasks = |refusal: &Unscreened| {
        refusal
            .message
            .at(&["error", "data", "requiredCapabilities", "extensions", TASKS_EXTENSION])
            .is_some()
            && refusal.message.error_code() == Some(code::MISSING_CAPABILITY)
    };
    if context.client.route == Route::Combined && response.as_ref().is_ok_and(needs_tasks) {
        response = Box::pin(async {
            let exchange = send::call_as_task(connection, sent, options).await;
            await_response(
                context,
                exchange.map_err(ProxyError::by(&connection.spec().name))?,
                connection,
                target,
            )
            .await
        })
        .await;
    }
    if let Err(ProxyError::Upstream(_, error @ UpstreamError::QuotaExceeded)) = &response {
        // The tool has run and answered, so the log must say what became of its result.
        Box::pin(result.withhold(Grounds::of_host(reason::TOO_LARGE, format!("its upstream {error}")))).await;
    }
    Ok((response?, result))
}

/// Forwards a request that is not a call.
pub(crate) async fn request(
    context: &RequestContext,
    connection: &Arc<Connection>,
    request: &UpstreamBound,
    target: &Target,
) -> Result<Unscreened, ProxyError> {
    await_response(context, open(context, connection, request).await?, connection, target).await
}

/// Forwards a request that is not a call, and leaves reading to the caller.
pub(crate) async fn open(
    context: &RequestContext,
    connection: &Arc<Connection>,
    request: &UpstreamBound,
) -> Result<Exchange, ProxyError> {
    if context.cancel.initialized() {
        return Err(ProxyError::Cancelled);
    }
    let exchange = send::request(connection, request, options(context, connection)).await;
    let exchange = exchange.map_err(ProxyError::by(&connection.spec().name))?;
    // What follows `initialize` needs the session that its answer names.
    if request.message().method() != "initialize" {
        context.end_turn();
    }
    Ok(exchange)
}

fn options(context: &RequestContext, connection: &Connection) -> RequestOptions {
    let mut headers = HeaderMap::new();
    // No other header of the client's goes on: it has not been judged, and one is the agent's key.
    if !connection.is_shared()
        // A version that the client agreed with Wardpost may not be the server's.
        && !context.client.has_placeholder.load(Ordering::Relaxed)
        && let Some(version) = context.headers.as_ref().and_then(|headers| headers.get(VERSION))
    {
        headers.insert(VERSION, version.clone());
    }
    RequestOptions { client: Some(context.client.id), headers, quota: context.quota.clone() }
}

/// Meanwhile the client gets what else the server sends on `exchange`, judged as text of `target`.
async fn await_response(
    context: &RequestContext,
    mut exchange: Exchange,
    connection: &Arc<Connection>,
    target: &Target,
) -> Result<Unscreened, ProxyError> {
    let RequestContext { client, cancel, outbox, .. } = context;
    loop {
        let message = tokio::select! {
            biased;
            notification = cancel.wait() => {
                exchange.cancel(notification);
                return Err(ProxyError::Cancelled);
            }
            message = exchange.next() => message.map_err(ProxyError::by(&connection.spec().name))?,
            () = client.closed.cancelled() => return Err(ProxyError::Cancelled),
        };
        if message.role() == Role::Response {
            let framing = match client.route {
                Route::Combined => Framing::default(),
                Route::Transparent(_) => {
                    Framing { status: exchange.status(), is_streamed: exchange.is_streamed() }
                }
            };
            return Ok(Unscreened { message, framing });
        }
        let admitted = server_messages::admit(client, context.screener(), target, Some(connection), message);
        if let Some(message) = Box::pin(admitted).await {
            // A client that has stopped reading must still be able to cancel.
            tokio::select! {
                biased;
                _ = outbox.send(message) => {}
                _ = cancel.wait() => {}
                () = client.closed.cancelled() => return Err(ProxyError::Cancelled),
            }
        }
    }
}
