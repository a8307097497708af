//! `/mcp` and `/mcp/<upstream>` as Streamable HTTP, in both eras.

use std::sync::Arc;
use std::time::Instant;

use axum::body::Body;
use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use http::header::{ACCEPT, ALLOW};
use http::request::Parts;
use http::{HeaderMap, HeaderValue, Method, StatusCode};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use uuid::Uuid;
use wardpost_control::Gateway;
use wardpost_engine::Caller;
use wardpost_http_server::Authenticated;
use wardpost_mcp::Role;
use wardpost_mcp::headers::SESSION;
use wardpost_mcp::protocol::code;
use wardpost_quota::Quotas;

use crate::client::{Client, Route};
use crate::context::RequestContext;
use crate::dispatch;
use crate::follow::ServerEvents;
use crate::frontend::Frontend;
use crate::http::admission::{Admitted, admit};
use crate::http::respond::{self, InFlightRequest};
use crate::http::revocation::Revocations;
use crate::http::sessions::Sessions;
use crate::http::{checks, expiry};
use crate::listing::compare::compare_each_generation;
use crate::reply::ClientBound;

/// The MCP frontend of `wardpost serve`.
pub struct McpEndpoint {
    frontend: Arc<Frontend>,
    quotas: Arc<Quotas>,
    sessions: Arc<Sessions>,
    revocations: Arc<Revocations>,
}

fn refusal(status: StatusCode, id: &str, reason: &str) -> Response {
    respond::json(status, &ClientBound::error(id, code::INVALID_REQUEST, reason, None))
}

fn unknown_session(id: &str) -> Response {
    refusal(StatusCode::NOT_FOUND, id, "this session is unknown or has ended; send `initialize` again")
}

fn suspended(id: &str) -> Response {
    refusal(StatusCode::FORBIDDEN, id, "the operator has suspended you")
}

fn session_id(headers: &HeaderMap) -> Option<&str> {
    headers.get(SESSION).map(|id| id.to_str().unwrap_or_default())
}

impl McpEndpoint {
    /// Starts its background tasks. They, and streams that would never end by themselves, end when `closing` is cancelled.
    pub fn start(gateway: Gateway, quotas: Arc<Quotas>, closing: CancellationToken) -> Arc<Self> {
        let sessions = Arc::<Sessions>::default();
        tokio::spawn(closing.clone().run_until_cancelled_owned(compare_each_generation(gateway.clone())));
        tokio::spawn(
            closing.clone().run_until_cancelled_owned(expiry::end_unused(gateway.clone(), sessions.clone())),
        );
        let revocations = Revocations::new(gateway.clone(), closing);
        Arc::new(Self { frontend: Frontend::new(gateway), quotas, sessions, revocations })
    }

    /// Whether `path` is `/mcp` or `/mcp/<upstream>`.
    pub fn has_route(path: &str) -> bool {
        path == "/mcp"
            || path.strip_prefix("/mcp/").is_some_and(|name| !name.is_empty() && !name.contains('/'))
    }

    /// Answers a request for one of its routes.
    pub async fn serve(&self, request: Request) -> Response {
        let (parts, body) = request.into_parts();
        let sender = match Authenticated::of_request(&self.frontend.gateway, &parts).await {
            Ok(sender) => sender,
            Err(error) => return error.into_response(),
        };
        let route = match parts.uri.path().strip_prefix("/mcp/") {
            None => Route::Combined,
            Some(name) if sender.generation.upstream(name).is_some() => Route::Transparent(name.to_owned()),
            Some(name) => {
                return refusal(StatusCode::NOT_FOUND, "null", &format!("there is no upstream `{name}`"));
            }
        };
        if parts.method == Method::POST {
            return self.post(sender, route, parts, body).await;
        }
        let Some(id) =
            session_id(&parts.headers).filter(|_| [Method::GET, Method::DELETE].contains(&parts.method))
        else {
            let reason = "use POST; GET and DELETE are for a session, named in Mcp-Session-Id";
            return ([(ALLOW, "POST")], refusal(StatusCode::METHOD_NOT_ALLOWED, "null", reason))
                .into_response();
        };
        let Some(client) = self.sessions.find(&sender.caller.principal, &route, id) else {
            return unknown_session("null");
        };
        if parts.method == Method::GET {
            if self.revocations.is_suspended(&sender.caller.principal).await {
                return suspended("null");
            }
            return self.listen(client, parts.headers);
        }
        self.sessions.remove(&sender.caller.principal, id);
        Box::pin(client.close()).await;
        StatusCode::OK.into_response()
    }

    async fn post(&self, sender: Authenticated, route: Route, head: Parts, body: Body) -> Response {
        let (arrived, quota) = (Instant::now(), sender.quota(&self.quotas));
        let Admitted { message, slot, judging } =
            match admit(body, &quota, sender.generation.config().limits).await {
                Ok(admitted) => admitted,
                Err(refusal) => return *refusal,
            };
        // Taken anew, or a client could keep an old policy and a revoked key or token by sending its body slowly.
        let Authenticated { caller, generation } = match self.frontend.gateway.generation() {
            current
                if Arc::ptr_eq(&current, &sender.generation)
                    && sender.caller.principal.person().is_none() =>
            {
                sender
            }
            _ => match Authenticated::of_request(&self.frontend.gateway, &head).await {
                Ok(sender) => sender,
                Err(refusal) => return refusal.into_response(),
            },
        };
        let headers = head.headers;
        let over_http = match &route {
            Route::Transparent(name) => generation.upstream(name).filter(|upstream| upstream.is_remote()),
            Route::Combined => None,
        };
        let (is_modern, is_request) = (message.is_modern(), message.role() == Role::Request);
        if let Some(reply) = checks::check(&message, &headers, over_http.is_none())
            .err()
            .and_then(|error| error.reply_to(&message))
        {
            return respond::whole(&reply, is_modern, false);
        }

        let starts_session = is_request && !is_modern && message.method() == "initialize";
        let client = match session_id(&headers).filter(|_| !is_modern && !starts_session) {
            None => Client::new(
                self.frontend.clone(),
                Caller::new(caller.principal.clone()),
                route,
                starts_session,
            ),
            Some(id) => match self.sessions.find(&caller.principal, &route, id) {
                Some(client) => client,
                None => return unknown_session(message.id()),
            },
        };
        if let Some(upstream) = over_http.filter(|_| starts_session)
            && let Err(failure) = client.connect_alone(upstream)
        {
            return refusal(StatusCode::FORBIDDEN, message.id(), &format!("the upstream {failure}"));
        }
        // A session with an HTTP server keeps its `initialize`, to repeat it if the server forgets.
        let kept_bytes = over_http.map_or(0, |_| message.json().as_str().len());
        let accepts_events = headers
            .get_all(ACCEPT)
            .iter()
            .any(|kinds| kinds.to_str().is_ok_and(|kinds| kinds.contains("text/event-stream")));
        let is_subscription = message.method() == "subscriptions/listen";
        if is_subscription && self.revocations.is_suspended(&caller.principal).await {
            return suspended(message.id());
        }
        let revocation = is_subscription.then(|| self.revocations.watch(&client, headers.clone()));

        // One at a time: the queue that absorbs a slow client is the upstream connection's.
        let (to_client, outbox) = mpsc::channel(1);
        let mut context = RequestContext::new(client.clone(), generation, caller, message, to_client);
        (context.headers, context.quota, context.slot) = (Some(headers), Some(quota), slot);
        context.judging = judging.into();
        if client.was_cancelled_early(&context.request, arrived) {
            return respond::events(stream::empty());
        }
        let outlives_connection = !is_modern && !is_subscription;
        let mut running = InFlightRequest {
            work: Some(Box::pin(dispatch::respond(context))),
            outbox,
            outlives_connection,
            reply: None,
        };

        let mut first = running.next().await;
        // A client that takes only JSON gets only the reply. Each message is dropped first, since the next may need its room.
        while !accepts_events && !is_subscription && first.take().is_some() {
            first = running.next().await;
        }
        let is_refused =
            running.reply.as_ref().is_some_and(|reply| reply.response.message().at(&["result"]).is_none());
        let mut response = match (first, &running.reply, revocation) {
            (None, Some(reply), _) => respond::whole(reply, is_modern, accepts_events),
            (None, None, _) if is_request => respond::events(stream::empty()),
            (None, None, _) => StatusCode::ACCEPTED.into_response(),
            (first, _, None) => respond::events(stream::iter(first).chain(running.rest())),
            (first, _, Some(revocation)) => {
                respond::events(stream::iter(first).chain(running.rest()).take_until(revocation))
            }
        };
        if starts_session && !is_refused {
            let id = Uuid::new_v4().simple().to_string();
            response.headers_mut().extend(HeaderValue::from_str(&id).map(|id| (SESSION, id)));
            self.sessions.add(id, client, kept_bytes);
        }
        response
    }

    /// The session's stream of server-initiated messages. A second one ends the first, so that nothing arrives twice.
    fn listen(&self, client: Arc<Client>, headers: HeaderMap) -> Response {
        let ended = client.closed.child_token();
        if let Some(earlier) = client.state.lock().listening.replace(ended.clone()) {
            earlier.cancel();
        }
        let revocation = self.revocations.watch(&client, headers);
        let messages = stream::unfold(ServerEvents::new(client), |mut events| async move {
            Some((events.next().await, events))
        });
        respond::events(messages.take_until(ended.cancelled_owned()).take_until(revocation))
    }
}
