//! One session with an HTTP server, or no session where the server keeps none.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock, Weak};

use ::http::{HeaderMap, HeaderValue, Method, Response, StatusCode};
use bytes::Bytes;
use futures_util::FutureExt;
use tokio::sync::OnceCell;
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;
use wardpost_http_client::Body;
use wardpost_model::json::Limits;
use wardpost_quota::{Permit, Quota};

use super::background::{BEST_EFFORT_TIMEOUT, in_background};
use super::client::HttpClient;
use super::event_stream::EventStream;
use super::reply::{Reply, read_message};
use super::sse::SseStream;
use crate::error::UpstreamError;
use crate::framing::Events;
use crate::headers::{SESSION, VERSION, mirror_request};
use crate::hub::Hub;
use crate::inbox::ClientId;
use crate::message::{Message, Role};
use crate::protocol::code;
use crate::spec::UpstreamSpec;

/// Room for the headers of an ordinary request, so that the map is allocated once.
const USUAL_HEADERS: usize = 12;

/// A session with an HTTP server. Dropping it ends the session there.
pub(crate) struct Session {
    client: Arc<HttpClient>,
    hub: Arc<Hub>,
    limits: Limits,
    id: OnceLock<HeaderValue>,
    version: OnceLock<HeaderValue>,
    is_over: AtomicBool,
    listener: OnceLock<AbortOnDropHandle<()>>,
    /// Opened by `initialize`, if the server speaks HTTP+SSE.
    sse: OnceCell<SseStream>,
    is_for_all_agents: bool,
}

impl Session {
    pub(crate) fn new(client: Arc<HttpClient>, hub: Arc<Hub>, spec: &UpstreamSpec) -> Self {
        let (id, version, is_over, listener, sse) = Default::default();
        Self {
            client,
            hub,
            limits: spec.limits,
            id,
            version,
            is_over,
            listener,
            sse,
            is_for_all_agents: spec.is_shared,
        }
    }

    pub(crate) fn is_alive(&self) -> bool {
        !self.is_over.load(Ordering::Relaxed) && self.sse.get().is_none_or(SseStream::is_alive)
    }

    /// Takes the version that later requests must name from the answer to `initialize`.
    pub(crate) fn set_version(&self, response: &Message) {
        let version = response.text(&["result", "protocolVersion"]);
        if let Some(version) = version.and_then(|version| HeaderValue::from_str(&version).ok()) {
            let _ = self.version.set(version);
        }
    }

    /// `given`, with the session's id and protocol version unless it has them.
    fn session_headers(&self, given: &HeaderMap) -> HeaderMap {
        let mut headers = HeaderMap::with_capacity(USUAL_HEADERS);
        headers.extend(given.iter().map(|(name, value)| (name.clone(), value.clone())));
        for (name, value) in [(SESSION, &self.id), (VERSION, &self.version)] {
            if let Some(value) = value.get() {
                headers.entry(name).or_insert_with(|| value.clone());
            }
        }
        headers
    }

    /// Sends the request of `client`, whose large answers count against `quota`.
    pub(crate) async fn post(
        &self,
        request: &Message,
        headers: &HeaderMap,
        client: Option<ClientId>,
        quota: Option<&Quota>,
    ) -> Result<Reply, UpstreamError> {
        if !self.sse.initialized() {
            // Boxed, so that the future of a call has no room for opening a stream.
            let answered = match request.method() == "initialize" {
                true => self.negotiate(request, headers).boxed().await?,
                false if self.client.transport.is_sse() => None,
                false => Some(self.post_streamable(request, headers).await?),
            };
            if let Some(reply) = answered {
                return Ok(reply);
            }
        }
        let Some(stream) = self.sse.get().filter(|_| !request.is_modern()) else {
            let reason = "the server speaks HTTP+SSE, on which a session starts with `initialize`";
            let error = Message::error(request.id(), code::METHOD_NOT_FOUND, reason, None);
            return Ok(Reply::Rejected(StatusCode::BAD_REQUEST, error));
        };
        let pending = stream.request(request, self.session_headers(headers), client, quota.cloned())?;
        Ok(Reply::Pending(pending.into()))
    }

    /// Posts `initialize` over Streamable HTTP, or else opens the HTTP+SSE stream that it is to be sent on.
    async fn negotiate(
        &self,
        initialize: &Message,
        headers: &HeaderMap,
    ) -> Result<Option<Reply>, UpstreamError> {
        let transport = &self.client.transport;
        let mut refusal = None;
        if !transport.is_sse() {
            let outcome = self.post_streamable(initialize, headers).await;
            if !transport.may_switch() || !suggests_sse(&outcome) {
                return outcome.map(Some);
            }
            refusal = Some(outcome);
        }
        let open = || SseStream::open(&self.client, &self.hub, self.limits, self.is_for_all_agents);
        let opened = self.sse.get_or_try_init(open).await;
        transport.note_sse(opened.is_ok());
        match (opened, refusal) {
            (Ok(_), _) => Ok(None),
            (Err(failure @ UpstreamError::Status(StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN)), _) => {
                Err(failure)
            }
            // It speaks neither, and its first answer says more.
            (Err(UpstreamError::Status(_) | UpstreamError::NoEndpoint), Some(refusal)) => refusal.map(Some),
            (Err(failure), _) => Err(failure),
        }
    }

    async fn post_streamable(&self, message: &Message, headers: &HeaderMap) -> Result<Reply, UpstreamError> {
        let mut headers = self.session_headers(headers);
        mirror_request(message, &mut headers);
        let response = self.client.send(None, Method::POST, headers, message.json().to_bytes()).await?;
        let status = response.status();
        if status.is_success() {
            if let Some(id) = response.headers().get(SESSION)
                && message.method() == "initialize"
                // Copied, because a clone would keep the connection's whole read buffer.
                && let Ok(id) = HeaderValue::from_bytes(id.as_bytes())
            {
                let _ = self.id.set(id);
            }
            return Ok(Reply::new(response, self.limits));
        }
        // Any other status is between the gateway and the server, and not for the client to act on.
        if !matches!(status, StatusCode::BAD_REQUEST | StatusCode::NOT_FOUND) {
            return Err(UpstreamError::Status(status));
        }
        let body = Box::pin(read_message(&mut response.into_body(), self.limits, None)).await.ok();
        let error = body.filter(|body| body.error_code().is_some());
        if self.id.get().is_some() && says_session_is_unknown(status, error.as_ref(), message) {
            self.is_over.store(true, Ordering::Relaxed);
            return Err(UpstreamError::SessionLost);
        }
        error.map(|error| Reply::Rejected(status, error)).ok_or(UpstreamError::Status(status))
    }

    /// The next message of the `reply` to a POST.
    pub(crate) async fn next_message(
        &self,
        reply: &mut Reply,
        permit: Option<&mut Permit>,
    ) -> Result<Message, UpstreamError> {
        match reply {
            Reply::Rejected(_, error) => Ok(error.clone()),
            Reply::Pending(request) => request.next().await,
            // Boxed, so that the future of a plain call has no room for resuming a stream.
            Reply::Streamed(stream) => Box::pin(self.next_event(stream, permit)).await,
            Reply::Whole(body) => {
                let message = read_message(body, self.limits, permit).await?;
                match message.role() {
                    Role::Response => Ok(message),
                    _ => Err(UpstreamError::InvalidResponse("the message is not a response".into())),
                }
            }
        }
    }

    async fn next_event(
        &self,
        stream: &mut EventStream,
        mut permit: Option<&mut Permit>,
    ) -> Result<Message, UpstreamError> {
        loop {
            match stream.next(permit.as_deref_mut()).await {
                Some(Ok(message)) => return Ok(message),
                Some(Err(invalid)) if invalid.too_large || invalid.is_response => return Err(invalid.into()),
                Some(Err(_)) => {}
                // Resuming asks only for the rest of the answer, so nothing runs twice.
                None if stream.last_id().is_some() => {
                    stream.pause().await;
                    let resumed = self.get(stream.last_id()).await;
                    if !resumed.is_ok_and(|response| stream.resume(response)) {
                        return Err(UpstreamError::Disconnected);
                    }
                }
                None => return Err(UpstreamError::Disconnected),
            }
        }
    }

    async fn deliver(&self, message: &Message) -> Result<(), UpstreamError> {
        if let Some(stream) = self.sse.get() {
            return stream.send(message, self.session_headers(&HeaderMap::new())).await;
        }
        match self.post_streamable(message, &HeaderMap::new()).await? {
            Reply::Rejected(status, _) => Err(UpstreamError::Status(status)),
            _ => Ok(()),
        }
    }

    /// Sends a notification or a response.
    pub(crate) async fn send(self: &Arc<Self>, message: &Message) -> Result<(), UpstreamError> {
        self.deliver(message).await?;
        if self.id.get().is_some() && message.method() == "notifications/initialized" {
            self.listener.get_or_init(|| AbortOnDropHandle::new(tokio::spawn(listen(Arc::downgrade(self)))));
        }
        Ok(())
    }

    pub(crate) fn send_detached(self: Arc<Self>, message: Message) {
        in_background(async move { drop(self.deliver(&message).await) });
    }

    /// Opens the stream of server-initiated messages, or resumes the one that had the event `after`.
    fn get(
        &self,
        after: Option<&[u8]>,
    ) -> impl Future<Output = Result<Response<Body>, UpstreamError>> + use<> {
        let mut headers = self.session_headers(&HeaderMap::new());
        if let Some(id) = after.and_then(|id| HeaderValue::from_bytes(id).ok()) {
            headers.insert("last-event-id", id);
        }
        let client = self.client.clone();
        async move { client.send(None, Method::GET, headers, Bytes::new()).await }
    }

    /// The request that ends the session at the server, unless it has ended already.
    fn delete_session(&self) -> Option<impl Future<Output = ()> + use<>> {
        let is_open = self.id.get().is_some() && !self.is_over.swap(true, Ordering::Relaxed);
        is_open.then(|| {
            let (client, headers) = (self.client.clone(), self.session_headers(&HeaderMap::new()));
            async move { drop(client.send(None, Method::DELETE, headers, Bytes::new()).await) }
        })
    }

    pub(crate) async fn close(&self) {
        if let Some(stream) = self.sse.get() {
            stream.close();
        }
        if let Some(deletion) = self.delete_session() {
            let _ = timeout(BEST_EFFORT_TIMEOUT, deletion).await;
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        if let Some(deletion) = self.delete_session() {
            in_background(deletion);
        }
    }
}

/// Whether `initialize` was turned away as the specification expects of an HTTP+SSE server, and not with one of the
/// errors by which a server of 2026-07-28 shows itself.
fn suggests_sse(outcome: &Result<Reply, UpstreamError>) -> bool {
    let modern =
        [code::METHOD_NOT_FOUND, code::HEADER_MISMATCH, code::MISSING_CAPABILITY, code::UNSUPPORTED_VERSION];
    match outcome {
        Err(UpstreamError::Status(status)) => matches!(status.as_u16(), 400 | 404 | 405),
        Ok(Reply::Rejected(_, error)) => !modern.iter().any(|&code| error.error_code() == Some(code)),
        _ => false,
    }
}

/// The specification says 404, but servers built from the TypeScript SDK's examples say 400. Either way the
/// request was turned away unread, which an error under its own id would disprove.
fn says_session_is_unknown(status: StatusCode, error: Option<&Message>, sent: &Message) -> bool {
    let names_session = |error: &Message| {
        error.text(&["error", "message"]).is_some_and(|text| text.to_ascii_lowercase().contains("session"))
    };
    let is_unread = |error: &Message| sent.role() != Role::Request || error.id() != sent.id();
    match status {
        StatusCode::NOT_FOUND => error.is_none_or(|error| is_unread(error) || names_session(error)),
        _ => error.is_some_and(|error| is_unread(error) && names_session(error)),
    }
}

/// Keeps the stream of server-initiated messages open for as long as the session lives and the server offers one.
async fn listen(session: Weak<Session>) {
    let Some((mut stream, hub)) = session
        .upgrade()
        .map(|session| (EventStream::new(None, Events::new(session.limits)), session.hub.clone()))
    else {
        return;
    };
    let (mut has_opened, mut was_open) = (false, false);
    while let Some(opening) = session.upgrade().map(|session| session.get(stream.last_id())) {
        let outcome = match opening.await {
            Ok(response) => Some((response.status(), stream.resume(response))),
            Err(UpstreamError::LoginRequired(_) | UpstreamError::Status(_)) => return,
            Err(_) => None,
        };
        let is_open = outcome.is_some_and(|(_, is_open)| is_open);
        if was_open && !is_open {
            hub.note_outage();
        }
        // A proxy answers 502 while a server that did offer the stream restarts.
        if outcome.is_some_and(|(status, _)| !(is_open || (has_opened && status.is_server_error()))) {
            return;
        }
        (has_opened, was_open) = (has_opened || is_open, is_open);
        while let Some(event) = stream.next(None).await {
            if let (Ok(message), Some(session)) = (event, session.upgrade())
                && message.role() != Role::Response
            {
                session.hub.observe(&message);
                if let Some(answer) = session.hub.publish(message, None) {
                    session.send_detached(answer);
                }
            }
        }
        stream.pause().await;
        if !is_open {
            hub.until_back().await;
        }
    }
}
