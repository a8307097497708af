//! The HTTP+SSE transport of protocol version 2024-11-05: one event stream carries all that the server says, and its
//! first event names the URL to which we post.

use std::sync::Arc;
use std::time::Duration;

use ::http::header::ACCEPT;
use ::http::{HeaderMap, HeaderValue, Method, StatusCode};
use bytes::Bytes;
use parking_lot::Mutex;
use tokio::sync::mpsc;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;
use wardpost_http_client::Target;
use wardpost_model::json::Limits;
use wardpost_quota::Quota;

use super::background::BEST_EFFORT_TIMEOUT;
use super::client::HttpClient;
use super::event_stream::{EventStream, is_event_stream};
use crate::error::UpstreamError;
use crate::framing::Events;
use crate::hub::Hub;
use crate::inbox::ClientId;
use crate::message::Message;
use crate::multiplex::{PendingRequest, Router, Table};

/// A server sends its `endpoint` event at once. A Streamable HTTP server may open a stream and send nothing.
const ENDPOINT_TIMEOUT: Duration = Duration::from_secs(5);

/// Wardpost's own answers that may wait to be posted. Past this, the server is asking faster than it reads.
const QUEUED_ANSWERS: usize = 256;

/// An open stream, which is a session. Dropping it closes the stream.
pub(super) struct SseStream {
    poster: Arc<Poster>,
    table: Arc<Mutex<Table>>,
    stop: CancellationToken,
}

/// Posts messages to the URL of one stream.
struct Poster {
    client: Arc<HttpClient>,
    target: Target,
}

/// A request on its way to the server, and the receiver of what belongs to it.
pub(crate) struct SseRequest {
    /// None once the server has accepted it.
    posting: Option<AbortOnDropHandle<Result<(), UpstreamError>>>,
    pending: PendingRequest,
}

impl SseStream {
    pub(super) async fn open(
        client: &Arc<HttpClient>,
        hub: &Arc<Hub>,
        limits: Limits,
        is_for_all_agents: bool,
    ) -> Result<Self, UpstreamError> {
        let headers = HeaderMap::from_iter([(ACCEPT, HeaderValue::from_static("text/event-stream"))]);
        let response = client.send(None, Method::GET, headers, Bytes::new()).await?;
        if !response.status().is_success() {
            return Err(UpstreamError::Status(response.status()));
        }
        let body = is_event_stream(&response).then(|| response.into_body());
        let mut events = EventStream::new(body, Events::multiplexed(limits));
        let endpoint = timeout(ENDPOINT_TIMEOUT, events.endpoint()).await.ok().flatten();
        let endpoint = endpoint.ok_or(UpstreamError::NoEndpoint)?;
        let target = client.endpoint.resolve(&String::from_utf8_lossy(&endpoint));
        let poster =
            Poster { client: client.clone(), target: target.map_err(UpstreamError::ForeignEndpoint)? };

        let (input, answers) = mpsc::channel(QUEUED_ANSWERS);
        let router = Router::new(hub.clone(), input, is_for_all_agents);
        let stream =
            Self { poster: poster.into(), table: router.table.clone(), stop: CancellationToken::new() };
        tokio::spawn(run(events, router, stream.poster.clone(), answers, stream.stop.clone()));
        Ok(stream)
    }

    pub(super) fn is_alive(&self) -> bool {
        !self.stop.is_cancelled() && self.table.lock().exit.is_none()
    }

    /// Starts to post a request.
    pub(super) fn request(
        &self,
        request: &Message,
        headers: HeaderMap,
        client: Option<ClientId>,
        quota: Option<Quota>,
    ) -> Result<SseRequest, UpstreamError> {
        let pending = match PendingRequest::register(&self.table, request, client, quota) {
            // The stream has just ended, and nothing of this request has been sent.
            Err(UpstreamError::Disconnected) => return Err(UpstreamError::SessionLost),
            registered => registered?,
        };
        let (poster, table, request) = (self.poster.clone(), self.table.clone(), request.clone());
        let posting = tokio::spawn(async move {
            let outcome = poster.post(&request, headers).await;
            if matches!(outcome, Err(UpstreamError::SessionLost)) {
                // Other requests may still be answered, so the stream stays open for them.
                table.lock().exit = Some(UpstreamError::Disconnected);
            }
            outcome
        });
        Ok(SseRequest { posting: Some(AbortOnDropHandle::new(posting)), pending })
    }

    /// Sends a notification or a response. The TypeScript SDK throws on one for an ended stream, which can end its server.
    pub(super) async fn send(&self, message: &Message, headers: HeaderMap) -> Result<(), UpstreamError> {
        if !self.is_alive() {
            return Err(UpstreamError::Disconnected);
        }
        self.poster.post(message, headers).await
    }

    pub(super) fn close(&self) {
        self.stop.cancel();
    }
}

impl Drop for SseStream {
    fn drop(&mut self) {
        self.close();
    }
}

impl Poster {
    async fn post(&self, message: &Message, headers: HeaderMap) -> Result<(), UpstreamError> {
        let body = message.json().to_bytes();
        match self.client.send(Some(&self.target), Method::POST, headers, body).await?.status() {
            status if status.is_success() => Ok(()),
            StatusCode::NOT_FOUND => Err(UpstreamError::SessionLost),
            status => Err(UpstreamError::Status(status)),
        }
    }
}

impl SseRequest {
    /// The next message that belongs to it. Some servers answer the POST only when they have done the work.
    pub(crate) async fn next(&mut self) -> Result<Message, UpstreamError> {
        if let Some(posting) = &mut self.posting {
            tokio::select! {
                biased;
                message = self.pending.next() => return message,
                outcome = posting => {
                    self.posting = None;
                    outcome.unwrap_or(Err(UpstreamError::Disconnected))?;
                }
            }
        }
        self.pending.next().await
    }
}

/// Routes the stream's events and posts Wardpost's own answers, until the stream ends or is stopped.
async fn run(
    mut events: EventStream,
    router: Router,
    poster: Arc<Poster>,
    mut answers: mpsc::Receiver<Message>,
    stop: CancellationToken,
) {
    let reading = async {
        while let Some(event) = events.next(None).await {
            // Servers send events such as `ping`, whose data is no message.
            let _ = router.deliver(event).await;
        }
    };
    let answering = async {
        while let Some(answer) = answers.recv().await {
            let _ = timeout(BEST_EFFORT_TIMEOUT, poster.post(&answer, HeaderMap::new())).await;
        }
    };
    tokio::select! {
        () = reading => router.hub.note_outage(),
        () = answering => {}
        () = stop.cancelled() => {}
    }
    router.table.lock().fail_all(UpstreamError::Disconnected);
}
