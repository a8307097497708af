//! The requests and notifications that a server sends of its own accord, and the way back for the client's answers.

use std::sync::Arc;

use wardpost_mcp::protocol::{RESOURCE_UPDATED, code, meta};
use wardpost_mcp::{Connection, Message, Role, UpstreamError, id_key};
use wardpost_model::json::quote;
use wardpost_policy::Target;

use crate::classify::NonCall;
use crate::client::{Client, LOG_LEVELS, Route};
use crate::open_requests::OpenRequest;
use crate::reply::ClientBound;
use crate::resources::uri::qualified;
use crate::roots::note_roots;
use crate::screen::{Screener, UpstreamBound};
use crate::send;

/// A server's request or notification as `client` may have it, if at all. A request that it may not have is answered
/// here, so that the server does not wait. `connection` is None if nothing can be answered.
pub(crate) async fn admit(
    client: &Client,
    screener: Screener<'_>,
    target: &Target,
    connection: Option<&Arc<Connection>>,
    message: Message,
) -> Option<ClientBound> {
    // A client of `/mcp` knows nothing of the tasks that are run for it.
    let message = match client.route {
        Route::Combined if message.method().starts_with("notifications/tasks") => return None,
        Route::Combined => message.removing(&["params", "_meta"], |key| key == meta::RELATED_TASK).ok()?,
        Route::Transparent(_) => message,
    };
    if message.role() == Role::Notification {
        let notification = for_client(client, target.tool().upstream()?, connection, message)?;
        return screener.server_message(target, &notification).await.ok();
    }
    let (connection, id) = (connection?, message.id());
    let answer = if message.method() == "ping" && (connection.is_shared() || !client.has_session) {
        UpstreamBound::own(ClientBound::result(id, "{}"))
    } else if !client.has_session || (connection.is_shared() && !supports(client, &message.method())) {
        let reason = "the client that made this call cannot be asked this";
        UpstreamBound::own(ClientBound::error(id, code::METHOD_NOT_FOUND, reason, None))
    } else {
        match screener.server_message(target, &message).await {
            Ok(request) => return open_request(client, connection, target, &request),
            Err(error) => UpstreamBound::own(error.reply_to(&message)?.response),
        }
    };
    let _ = send::one_way(connection, &answer).await;
    None
}

/// Passes the client's response to the server that asked. One that nobody asked for is dropped.
pub(crate) async fn answer(
    client: &Client,
    screener: Screener<'_>,
    response: &NonCall,
) -> Result<(), UpstreamError> {
    let (id, key) = (response.message().id(), id_key(response.message().id()));
    let request = client.state.lock().open_requests.take(|request| id_key(&request.client_id) == key);
    let Some((connection, request)) =
        request.and_then(|request| Some((request.connection.upgrade()?, request)))
    else {
        return Ok(());
    };
    let screened = screener.client_message(&request.target, response).await.and_then(|response| {
        let result = response.message().at(&["result"]);
        result.map_or(Ok(()), |result| note_roots(client, screener.policy, result))?;
        Ok(response)
    });
    let reason = "Wardpost withheld the client's answer";
    let withheld = |_| UpstreamBound::own(ClientBound::error(id, code::INTERNAL_ERROR, reason, None));
    send::one_way(&connection, &screened.unwrap_or_else(withheld).replacing(&["id"], &request.server_id)?)
        .await
}

/// Whether the client said at `initialize` that it can answer requests of this method.
fn supports(client: &Client, method: &str) -> bool {
    client.capabilities.get().is_some_and(|capabilities| match method {
        "sampling/createMessage" => capabilities.sampling,
        "elicitation/create" => capabilities.elicitation,
        _ => false,
    })
}

/// Remembers where the answer to `request` must go, and returns it under the id that the client is to use.
fn open_request(
    client: &Client,
    connection: &Arc<Connection>,
    target: &Target,
    request: &ClientBound,
) -> Option<ClientBound> {
    let open = &mut client.state.lock().open_requests;
    let server_id = request.message().id().to_owned();
    // Two upstreams behind `/mcp` may use the same id at once.
    let client_id = if client.route == Route::Combined { open.next_id() } else { server_id.clone() };
    let request = request.edited(|request| request.replacing(&["id"], &client_id)).ok()?;
    open.add(OpenRequest {
        connection: Arc::downgrade(connection),
        target: target.clone(),
        server_id,
        client_id,
    });
    Some(request)
}

/// A notification in this client's terms, unless it is one that the client did not ask for.
fn for_client(
    client: &Client,
    upstream: &str,
    connection: Option<&Arc<Connection>>,
    notification: Message,
) -> Option<Message> {
    let is_filtered =
        client.has_session || (client.route == Route::Combined && notification.method() == RESOURCE_UPDATED);
    if connection.is_some_and(|connection| !connection.is_shared()) || !is_filtered {
        return Some(notification);
    }
    let text = |key| notification.text(&["params", key]).unwrap_or_default();
    let is_wanted = match &*notification.method() {
        "notifications/message" => !LOG_LEVELS[..client.state.lock().log_level].contains(&&*text("level")),
        RESOURCE_UPDATED => {
            let uri = text("uri");
            if client.state.lock().watches.find(upstream, &uri)? {
                return notification.replacing(&["params", "uri"], &quote(&qualified(upstream, &uri))).ok();
            }
            true
        }
        "notifications/cancelled" => {
            let (connection, id) = (connection?, notification.at(&["params", "requestId"])?.raw());
            let request = client.state.lock().open_requests.take(|request| {
                request.server_id == id && request.connection.ptr_eq(&Arc::downgrade(connection))
            })?;
            return notification.replacing(&["params", "requestId"], &request.client_id).ok();
        }
        _ => true,
    };
    is_wanted.then_some(notification)
}
