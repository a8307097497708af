//! The only functions that send a client's message to an upstream. The crate's `clippy.toml` holds it to that.

#![expect(clippy::disallowed_methods, reason = "each takes a message that has been judged")]

use std::sync::Arc;

use wardpost_engine::{PendingResult, Permitted};
use wardpost_mcp::{Connection, Exchange, Message, RequestOptions, Role, UpstreamError};

use crate::screen::UpstreamBound;

/// Sends the call that the engine has permitted, in the envelope of `original`. `options` is given the message as it
/// goes. A call without an id gets no exchange, since nothing answers it.
pub(crate) async fn call<'a>(
    connection: &Arc<Connection>,
    original: &Message,
    permitted: Permitted<'a>,
    options: impl FnOnce(&Message) -> RequestOptions,
) -> Result<(Option<Exchange>, PendingResult<'a>), UpstreamError> {
    let (allowed, result) = permitted.into_parts();
    let call = original.rewritten(allowed.message().clone());
    if call.role() == Role::Notification {
        connection.send(&call).await?;
        return Ok((None, result));
    }
    let options = options(&call);
    Ok((Some(connection.request(call, options).await?), result))
}

/// Sends a request that is not a call.
pub(crate) async fn request(
    connection: &Arc<Connection>,
    request: &UpstreamBound,
    options: RequestOptions,
) -> Result<Exchange, UpstreamError> {
    connection.request(request.message().clone(), options).await
}

/// Has the connection send `initialize` when it next opens a session.
pub(crate) fn initialize_later(connection: &Connection, initialize: &UpstreamBound) {
    connection.initialize_later(initialize.message());
}

/// Sends a notification or a response.
pub(crate) async fn one_way(
    connection: &Arc<Connection>,
    message: &UpstreamBound,
) -> Result<(), UpstreamError> {
    connection.send(message.message()).await
}
