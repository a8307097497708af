//! The only functions that send a client's message to an upstream. The crate's `clippy.toml` holds it to that.

#![expect(clippy::disallowed_methods, reason = "each takes a message that has been judged")]

use std::sync::Arc;

use wardpost_engine::{PendingResult, Permitted};
use wardpost_mcp::protocol::{TASKS_EXTENSION, meta};
use wardpost_mcp::{Connection, Exchange, Message, RequestOptions, Role, UpstreamError};

use crate::screen::UpstreamBound;

/// A permitted call that has been sent.
pub(crate) struct SentCall(Message);

/// Sends the call that the engine has permitted, in the envelope of `original`. `options` is given the message as it
/// goes. A call without an id gets no exchange, since nothing answers it.
pub(crate) async fn call<'a>(
    connection: &Arc<Connection>,
    original: &Message,
    permitted: Permitted<'a>,
    options: impl FnOnce(&Message) -> RequestOptions,
) -> Result<(Option<(Exchange, SentCall)>, PendingResult<'a>), UpstreamError> {
    let (allowed, result) = permitted.into_parts();
    let call = original.rewritten(allowed.message().clone());
    if call.role() == Role::Notification {
        connection.send(&call).await?;
        return Ok((None, result));
    }
    let options = options(&call);
    Ok((Some((connection.request(call.clone(), options).await?, SentCall(call))), result))
}

/// Sends a call again with the tasks extension declared, for want of which the server would not run it.
pub(crate) async fn call_as_task(
    connection: &Arc<Connection>,
    SentCall(call): SentCall,
    options: impl FnOnce(&Message) -> RequestOptions,
) -> Result<Exchange, UpstreamError> {
    let call = call.edited(|edit, root| {
        if let Some(capabilities) = root.at(&["params", "_meta", meta::CAPABILITIES]) {
            edit.set(capabilities, "extensions", &format!(r#"{{"{TASKS_EXTENSION}":{{}}}}"#));
        }
    })?;
    let options = options(&call);
    connection.request(call, options).await
}

/// Has a client's own connection start with this `initialize` once its server is up.
pub(crate) fn initialize_later(connection: &Connection, request: &UpstreamBound) {
    connection.initialize_later(request.message());
}

/// Sends a request that is not a call.
pub(crate) async fn request(
    connection: &Arc<Connection>,
    request: &UpstreamBound,
    options: RequestOptions,
) -> Result<Exchange, UpstreamError> {
    connection.request(request.message().clone(), options).await
}

/// Sends a notification or a response.
pub(crate) async fn one_way(
    connection: &Arc<Connection>,
    message: &UpstreamBound,
) -> Result<(), UpstreamError> {
    connection.send(message.message()).await
}
