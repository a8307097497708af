//! `/mcp` and `/mcp/<upstream>` as Streamable HTTP, in both eras.

mod checks;
mod expiry;
mod respond;
mod sessions;

use std::sync::Arc;

use axum::Router;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use futures_util::{StreamExt, stream};
use http::header::{ACCEPT, ALLOW};
use http::{HeaderMap, HeaderValue, Method, StatusCode};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use uuid::Uuid;
use wardpost_mcp::framing::read_body;
use wardpost_mcp::headers::SESSION;
use wardpost_mcp::protocol::code;
use wardpost_mcp::{Message, Role};

use self::respond::Running;
use self::sessions::Sessions;
use super::client::{Client, Door, Route};
use super::follow::Follower;
use super::handling::Handling;
use super::listing::compare_each_generation;
use crate::http::{Caller, Refusal};
use crate::{Claims, Gateway};

struct Endpoint {
    door: Arc<Door>,
    sessions: Sessions,
    closing: CancellationToken,
}

/// The routes. Streams that would never end by themselves end when `closing` is cancelled.
pub(crate) fn router(gateway: Gateway, closing: CancellationToken) -> Router {
    tokio::spawn(closing.clone().run_until_cancelled_owned(compare_each_generation(gateway.clone())));
    let door = Door::new(gateway, Claims::default());
    let endpoint = Arc::new(Endpoint { door, sessions: Sessions::default(), closing });
    tokio::spawn(endpoint.closing.clone().run_until_cancelled_owned(expiry::end_unused(endpoint.clone())));
    Router::new().route("/mcp", any(serve)).route("/mcp/{upstream}", any(serve)).with_state(endpoint)
}

fn refusal(status: StatusCode, id: &str, reason: &str) -> Response {
    respond::json(status, &Message::error(id, code::INVALID_REQUEST, reason, None))
}

fn turned_away(refusal @ Refusal(status, cause): &Refusal, id: &str) -> Response {
    let is_overload = *status == StatusCode::TOO_MANY_REQUESTS;
    let code = if is_overload { code::INTERNAL_ERROR } else { code::INVALID_REQUEST };
    (refusal.advice(), respond::json(*status, &Message::error(id, code, cause, None))).into_response()
}

fn unknown_session(id: &str) -> Response {
    refusal(StatusCode::NOT_FOUND, id, "this session is unknown or has ended; send `initialize` again")
}

async fn serve(State(endpoint): State<Arc<Endpoint>>, request: Request) -> Response {
    let (parts, body) = request.into_parts();
    let caller = match Caller::authenticate(&endpoint.door.gateway, &parts.headers) {
        Ok(caller) => caller,
        Err(refusal) => return refusal.into_response(),
    };
    let route = match parts.uri.path().strip_prefix("/mcp/") {
        None => Route::Combined,
        Some(name) if caller.generation.upstream(name).is_some() => Route::Transparent(name.to_owned()),
        Some(name) => {
            return refusal(StatusCode::NOT_FOUND, "null", &format!("there is no upstream `{name}`"));
        }
    };
    if parts.method == Method::POST {
        return endpoint.post(caller, route, parts.headers, body).await;
    }
    let Some(id) =
        session_id(&parts.headers).filter(|_| [Method::GET, Method::DELETE].contains(&parts.method))
    else {
        let reason = "use POST; GET and DELETE are for a session, named in Mcp-Session-Id";
        return ([(ALLOW, "POST")], refusal(StatusCode::METHOD_NOT_ALLOWED, "null", reason)).into_response();
    };
    let Some(client) = endpoint.sessions.find(&caller.agent, &route, id) else {
        return unknown_session("null");
    };
    if parts.method == Method::GET {
        return endpoint.listen(client, parts.headers);
    }
    endpoint.sessions.remove(&caller.agent, id);
    Box::pin(client.close()).await;
    StatusCode::OK.into_response()
}

fn session_id(headers: &HeaderMap) -> Option<&str> {
    headers.get(SESSION).map(|id| id.to_str().unwrap_or_default())
}

impl Endpoint {
    async fn post(&self, caller: Caller, route: Route, headers: HeaderMap, body: Body) -> Response {
        let (limits, mut room) =
            (caller.generation.config().limits, self.door.gateway.shared.load.room(&caller));
        let message = match read_body(room.receive(body, limits.bytes), limits).await {
            Ok(Ok(message)) => message,
            Ok(Err(refusal)) => {
                let status =
                    if refusal.too_large { StatusCode::PAYLOAD_TOO_LARGE } else { StatusCode::BAD_REQUEST };
                return respond::json(status, &refusal.to_response());
            }
            Err(refusal) => return turned_away(&refusal, "null"),
        };
        // A cancellation or an answer may be what makes room.
        let makes_room = message.role() == Role::Response || message.method() == "notifications/cancelled";
        if !makes_room && let Err(overload) = room.admit() {
            return turned_away(&overload, message.id());
        }
        // Taken anew, or a client could keep an old policy and a revoked key by sending its body slowly.
        let Caller { agent, generation } = match self.door.gateway.generation() {
            current if Arc::ptr_eq(&current, &caller.generation) => caller,
            _ => match Caller::authenticate(&self.door.gateway, &headers) {
                Ok(caller) => caller,
                Err(refusal) => return refusal.into_response(),
            },
        };
        let over_http = match &route {
            Route::Transparent(name) => generation.upstream(name).filter(|upstream| upstream.is_remote()),
            Route::Combined => None,
        };
        let (is_modern, is_request) = (message.is_modern(), message.role() == Role::Request);
        if let Some(reply) = checks::check(&message, &headers, over_http.is_none())
            .err()
            .and_then(|stop| stop.reply_to(&message))
        {
            return respond::whole(&reply, is_modern, false);
        }

        let starts_session = is_request && !is_modern && message.method() == "initialize";
        let client = match session_id(&headers).filter(|_| !is_modern && !starts_session) {
            None => Client::new(self.door.clone(), agent, route, starts_session),
            Some(id) => match self.sessions.find(&agent, &route, id) {
                Some(client) => client,
                None => return unknown_session(message.id()),
            },
        };
        if let Some(upstream) = over_http.filter(|_| starts_session)
            && let Err(failure) = client.connect_alone(upstream)
        {
            return refusal(StatusCode::FORBIDDEN, message.id(), &format!("the upstream {failure}"));
        }
        let accepts_events = headers
            .get_all(ACCEPT)
            .iter()
            .any(|kinds| kinds.to_str().is_ok_and(|kinds| kinds.contains("text/event-stream")));
        let is_subscription = message.method() == "subscriptions/listen";
        let dismissal = is_subscription.then(|| self.dismissal(headers.clone()));

        // One at a time: the queue that absorbs a slow client is the upstream connection's.
        let (sender, outbox) = mpsc::channel(1);
        let mut handling = Handling::new(client.clone(), generation, message, sender);
        handling.claims = Claims::from_headers(&headers);
        let room_for_reply = room.another();
        (handling.headers, handling.room) = (Some(headers), Some(room));
        let outlives_connection = !is_modern && !is_subscription;
        let mut running =
            Running { handling: Some(Box::pin(handling.run())), outbox, outlives_connection, reply: None };

        let mut first = running.next().await;
        // A client that takes only JSON gets only the reply.
        while first.is_some() && !accepts_events && !is_subscription {
            first = running.next().await;
        }
        let is_refused = running.reply.as_ref().is_some_and(|reply| reply.message.at(&["result"]).is_none());
        let mut response = match (first, &running.reply, dismissal) {
            (None, Some(reply), _) => respond::whole(reply, is_modern, accepts_events),
            (None, None, _) if is_request => respond::events(stream::empty()),
            (None, None, _) => StatusCode::ACCEPTED.into_response(),
            (first, _, None) => respond::events(stream::iter(first).chain(running.rest())),
            (first, _, Some(dismissal)) => {
                respond::events(stream::iter(first).chain(running.rest()).take_until(dismissal))
            }
        };
        if starts_session && !is_refused {
            let id = Uuid::new_v4().simple().to_string();
            response.headers_mut().extend(HeaderValue::from_str(&id).map(|id| (SESSION, id)));
            self.sessions.add(id, client);
        }
        response.map(|body| room_for_reply.send(body))
    }

    /// The session's stream of unasked messages. A second one ends the first, so that nothing arrives twice.
    fn listen(&self, client: Arc<Client>, headers: HeaderMap) -> Response {
        let ended = client.closed.child_token();
        if let Some(earlier) = client.state.lock().listening.replace(ended.clone()) {
            earlier.cancel();
        }
        let messages = stream::unfold(Follower::new(client), |mut follower| async move {
            Some((follower.next().await, follower))
        });
        respond::events(messages.take_until(ended.cancelled_owned()).take_until(self.dismissal(headers)))
    }

    /// Completes when the gateway closes, or a reload takes away the key that opened a stream.
    fn dismissal(&self, headers: HeaderMap) -> impl Future<Output = ()> + Send + use<> {
        let (gateway, closing) = (self.door.gateway.clone(), self.closing.clone());
        let mut generations = gateway.generations();
        let agent = move || Caller::authenticate(&gateway, &headers).ok().map(|caller| caller.agent);
        let first = agent();
        async move {
            let revoked =
                async { while first.is_some() && generations.changed().await.is_ok() && agent() == first {} };
            closing.run_until_cancelled(revoked).await;
        }
    }
}
