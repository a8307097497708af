//! One session with a Streamable HTTP server, or no session where the server keeps none.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock, Weak};

use ::http::{HeaderMap, HeaderValue, Method, Response, StatusCode};
use bytes::Bytes;
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;
use wardpost_http_client::Body;
use wardpost_model::json::Limits;
use wardpost_quota::Permit;

use super::background::{BEST_EFFORT_TIMEOUT, in_background};
use super::client::HttpClient;
use super::reply::{EventStream, Reply, read_message};
use crate::error::UpstreamError;
use crate::headers::{SESSION, VERSION, mirror_request};
use crate::hub::Hub;
use crate::message::{Message, Role};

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
}

impl Session {
    pub(crate) fn new(client: Arc<HttpClient>, hub: Arc<Hub>, limits: Limits) -> Self {
        let (id, version, listener) = Default::default();
        Self { client, hub, limits, id, version, is_over: AtomicBool::new(false), listener }
    }

    pub(crate) fn is_alive(&self) -> bool {
        !self.is_over.load(Ordering::Relaxed)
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

    pub(crate) async fn post(&self, message: &Message, headers: &HeaderMap) -> Result<Reply, UpstreamError> {
        let mut headers = self.session_headers(headers);
        mirror_request(message, &mut headers);
        let response = self.client.send(Method::POST, headers, message.json().to_bytes()).await?;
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

    /// Sends a notification or a response.
    pub(crate) async fn send(self: &Arc<Self>, message: &Message) -> Result<(), UpstreamError> {
        if let Reply::Rejected(status, _) = self.post(message, &HeaderMap::new()).await? {
            return Err(UpstreamError::Status(status));
        }
        if self.id.get().is_some() && message.method() == "notifications/initialized" {
            self.listener.get_or_init(|| AbortOnDropHandle::new(tokio::spawn(listen(Arc::downgrade(self)))));
        }
        Ok(())
    }

    pub(crate) fn send_detached(self: Arc<Self>, message: Message) {
        in_background(async move { drop(self.post(&message, &HeaderMap::new()).await) });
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
        async move { client.send(Method::GET, headers, Bytes::new()).await }
    }

    /// The request that ends the session at the server, unless it has ended already.
    fn delete_session(&self) -> Option<impl Future<Output = ()> + use<>> {
        let is_open = self.id.get().is_some() && !self.is_over.swap(true, Ordering::Relaxed);
        is_open.then(|| {
            let (client, headers) = (self.client.clone(), self.session_headers(&HeaderMap::new()));
            async move { drop(client.send(Method::DELETE, headers, Bytes::new()).await) }
        })
    }

    pub(crate) async fn close(&self) {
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
    let Some(mut stream) = session.upgrade().map(|session| EventStream::unopened(session.limits)) else {
        return;
    };
    while let Some(opening) = session.upgrade().map(|session| session.get(stream.last_id())) {
        let is_refused = match opening.await {
            Ok(response) => !stream.resume(response),
            Err(failure) => matches!(
                failure,
                UpstreamError::LoginRequired(_) | UpstreamError::SessionLost | UpstreamError::Status(_)
            ),
        };
        if is_refused {
            return;
        }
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
    }
}
