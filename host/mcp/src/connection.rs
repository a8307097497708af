//! One conversation with a server, carried over the death of its process or the loss of its session.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::broadcast;
use tokio::time::timeout;
use uuid::Uuid;
use wardpost_model::json::quote;

use crate::http::Session;
use crate::hub::Hub;
use crate::inbox::Owner;
use crate::settings::SessionSettings;
use crate::stdio::Process;
use crate::upstream::Server;
use crate::{Exchange, Failure, Message, Sending, Unasked, UpstreamSpec, credentials};

/// One run of a process, or one HTTP session.
#[derive(Clone)]
pub(crate) enum Wire {
    Stdio(Arc<Process>),
    Http(Arc<Session>),
}

impl Wire {
    fn is_alive(&self) -> bool {
        match self {
            Self::Stdio(process) => process.is_alive(),
            Self::Http(session) => session.is_alive(),
        }
    }

    async fn send(&self, message: &Message) -> Result<(), Failure> {
        match self {
            Self::Stdio(process) => process.send(message.clone()).await,
            Self::Http(session) => session.send(message).await,
        }
    }

    pub(crate) fn send_now(&self, message: Message) {
        match self {
            Self::Stdio(process) => process.send_now(message),
            Self::Http(session) => session.clone().send_now(message),
        }
    }
}

/// One conversation with a server. It opens when first used, and closes when dropped.
pub struct Connection {
    pub(crate) server: Arc<Server>,
    pub(crate) hub: Arc<Hub>,
    /// The `initialize` that the server accepted, to be repeated on a new wire.
    pub(crate) handshake: Mutex<Option<Message>>,
    /// Repeated after it.
    pub(crate) settings: Mutex<SessionSettings>,
    /// Held while listing tools for a call, so that a burst of calls lists them once.
    pub(crate) listing: tokio::sync::Mutex<()>,
    wire: Mutex<Option<Wire>>,
    opening: tokio::sync::Mutex<()>,
    last_id: AtomicU64,
}

impl Connection {
    pub(crate) fn new(server: Arc<Server>, is_shared: bool, owner: Owner) -> Arc<Self> {
        let credentials = server.credentials.clone();
        let hub = Arc::new(Hub { is_shared, owner, catalog: Mutex::default(), credentials });
        let (handshake, settings, listing, wire, opening, last_id) = Default::default();
        Arc::new(Self { server, hub, handshake, settings, listing, wire, opening, last_id })
    }

    /// What this connects to.
    pub fn spec(&self) -> &UpstreamSpec {
        &self.server.spec
    }

    /// Whether several clients use this, so that their ids and progress tokens are replaced on the way.
    pub fn is_shared(&self) -> bool {
        self.hub.is_shared
    }

    /// What the server sends apart from any request, from now on. For a client's own connection.
    pub fn unasked(&self) -> broadcast::Receiver<Unasked> {
        self.hub.owner.get_or_init(Arc::default).subscribe()
    }

    /// Starts the process now, so that a wrong command is noticed before any request.
    pub async fn open(self: &Arc<Self>) -> Result<(), Failure> {
        self.in_time(self.wire()).await.map(drop)
    }

    /// Sends a request. To a child it is written in the order of these calls.
    pub async fn request(self: &Arc<Self>, request: Message, sending: Sending) -> Result<Exchange, Failure> {
        self.in_time(async { Exchange::begin(self.clone(), self.wire().await?, request, sending).await })
            .await
    }

    /// Sends a notification, or the response to a server's request.
    pub async fn send(self: &Arc<Self>, message: &Message) -> Result<(), Failure> {
        self.in_time(async { self.wire().await?.send(message).await }).await
    }

    /// Ends the process or session, and waits for that.
    pub async fn close(&self) {
        let wire = self.wire.lock().take();
        match wire {
            Some(Wire::Stdio(process)) => process.close().await,
            Some(Wire::Http(session)) => session.close().await,
            None => {}
        }
    }

    /// Ends the process or session once its requests are answered. The next request opens another.
    pub fn release(&self) {
        self.wire.lock().take();
    }

    /// Sends a request of Wardpost's own, and waits for the response.
    pub(crate) async fn ask(self: &Arc<Self>, method: &str, params: &Value) -> Result<Message, Failure> {
        let mut exchange =
            self.request(Message::request(&own_id(), method, params), Sending::default()).await?;
        exchange.answer().await
    }

    /// Calls a tool on Wardpost's own behalf. Credentials' values stay in the response, so it is for no agent's eyes.
    pub async fn call_unscrubbed(self: &Arc<Self>, params: &Value) -> Result<Message, Failure> {
        let request = Message::request(&own_id(), "tools/call", params);
        let mut exchange = self.request(request, Sending::default()).await?;
        exchange.is_unscrubbed = true;
        exchange.answer().await
    }

    pub(crate) fn next_id(&self) -> u64 {
        self.last_id.fetch_add(1, Ordering::Relaxed) + 1
    }

    pub(crate) async fn in_time<T>(
        &self,
        work: impl Future<Output = Result<T, Failure>>,
    ) -> Result<T, Failure> {
        let limit = self.spec().timeout;
        timeout(limit, work).await.unwrap_or(Err(Failure::TimedOut(limit)))
    }

    fn living_wire(&self) -> Option<Wire> {
        self.wire.lock().clone().filter(Wire::is_alive)
    }

    pub(crate) async fn wire(self: &Arc<Self>) -> Result<Wire, Failure> {
        match self.living_wire() {
            Some(wire) => Ok(wire),
            None => Box::pin(self.reopen()).await,
        }
    }

    async fn reopen(self: &Arc<Self>) -> Result<Wire, Failure> {
        let _alone = self.opening.lock().await;
        if let Some(wire) = self.living_wire() {
            return Ok(wire);
        }
        if let Some(Wire::Stdio(old)) = self.wire.lock().take() {
            if old.is_outdated() {
                tracing::info!(
                    "upstream {} is drained and restarted: a credential of its has changed",
                    self.spec().name
                );
            }
            tokio::spawn(old.retire());
        }
        *self.hub.catalog.lock() = None;
        let wire = match &self.server.http {
            Some(client) => {
                Wire::Http(Session::new(client.clone(), self.hub.clone(), self.spec().limits).into())
            }
            None => Wire::Stdio(self.start_process()?),
        };
        let handshake = self.handshake.lock().clone();
        if let Some(handshake) = handshake {
            let request = handshake.replacing(&["id"], &quote(&own_id()))?;
            let mut exchange =
                Exchange::begin(self.clone(), wire.clone(), request, Sending::default()).await?;
            exchange
                .answer_on_this_wire()
                .await?
                .at(&["result"])
                .ok_or(Failure::Refused("to start again"))?;
            wire.send(&initialized()).await?;
            // Each is noted again once it is accepted, so one that the server refuses or never answers is dropped.
            let settings = std::mem::take(&mut *self.settings.lock());
            for (method, params) in settings.into_requests() {
                let request = Message::request(&own_id(), method, &params);
                let mut exchange =
                    Exchange::begin(self.clone(), wire.clone(), request, Sending::default()).await?;
                exchange.answer_on_this_wire().await?;
            }
        }
        *self.wire.lock() = Some(wire.clone());
        Ok(wire)
    }

    fn start_process(self: &Arc<Self>) -> Result<Arc<Process>, Failure> {
        let mut changes = self.server.credentials.clone();
        changes.mark_unchanged();
        let process = Arc::new(Process::start(self.spec(), self.hub.clone())?);
        tokio::spawn(credentials::follow(Arc::downgrade(self), Arc::downgrade(&process), changes));
        Ok(process)
    }
}

/// An id that no client will have chosen.
pub(crate) fn own_id() -> String {
    format!("wardpost-{}", Uuid::new_v4().simple())
}

pub(crate) fn initialized() -> Message {
    Message::notification("notifications/initialized", "{}")
}
