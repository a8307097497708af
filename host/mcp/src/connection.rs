//! A connection to a server, which outlives the exit of its process or the loss of its session.

use std::pin::pin;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use futures_util::FutureExt;
use futures_util::future::poll_immediate;
use parking_lot::Mutex;
use tokio::sync::broadcast;
use tokio::time::timeout;
use uuid::Uuid;
use wardpost_model::json::quote;

use crate::channel::Channel;
use crate::credentials::Credentials;
use crate::error::UpstreamError;
use crate::http::Session;
use crate::hub::Hub;
use crate::in_flight::{InFlight, RequestOptions};
use crate::inbox::{Owner, ServerInitiated};
use crate::message::Message;
use crate::server::Server;
use crate::settings::SessionSettings;
use crate::spec::UpstreamSpec;
use crate::stdio::Process;

/// A connection to a server. It opens when first used, opens again after a failure, and closes when dropped.
pub struct Connection {
    pub(crate) server: Arc<Server>,
    pub(crate) hub: Arc<Hub>,
    /// Replayed on each new channel.
    pub(crate) settings: Mutex<SessionSettings>,
    /// Held while listing tools for a call, so that a burst of calls lists them once.
    pub(crate) listing: tokio::sync::Mutex<()>,
    channel: Mutex<Option<Channel>>,
    opening: tokio::sync::Mutex<()>,
    /// The number of the OAuth login that the channel was opened under.
    opened_under: AtomicU64,
}

impl Connection {
    pub(crate) fn new(server: Arc<Server>, is_shared: bool, owner: Owner) -> Arc<Self> {
        let hub = Hub::new(is_shared, owner, server.credentials.clone(), server.account().cloned());
        let (settings, listing, channel, opening, opened_under) = Default::default();
        Arc::new(Self { server, hub, settings, listing, channel, opening, opened_under })
    }

    /// The settings of its server.
    pub fn spec(&self) -> &UpstreamSpec {
        &self.server.spec
    }

    /// Whether several clients use it, so that their ids and progress tokens are replaced on the way.
    pub fn is_shared(&self) -> bool {
        self.hub.is_shared
    }

    /// Subscribes to the server-initiated messages of a client's own connection.
    pub fn subscribe(&self) -> broadcast::Receiver<ServerInitiated> {
        self.hub.owner.get_or_init(Arc::default).subscribe()
    }

    /// Starts the process now, so that a wrong command is noticed before any request.
    pub async fn open(self: &Arc<Self>) -> Result<(), UpstreamError> {
        self.with_timeout(self.channel()).await.map(drop)
    }

    /// Sends a notification, or the response to a server's request.
    pub async fn send(self: &Arc<Self>, message: &Message) -> Result<(), UpstreamError> {
        // Boxed, so that the future of a call has no room for this.
        Box::pin(self.with_timeout(async { self.channel().await?.send(message).await })).await
    }

    /// Ends the process or session, and waits for that.
    pub async fn close(&self) {
        let channel = self.channel.lock().take();
        if let Some(channel) = channel {
            channel.close().await;
        }
    }

    /// Ends the process or session once its requests are answered. The next request opens another.
    pub fn release(&self) {
        self.channel.lock().take();
    }

    /// Keeps a client's `initialize` that could not be delivered, to open the session with once the server is up.
    pub fn initialize_later(&self, request: &Message) {
        self.settings.lock().record(request);
        self.release();
    }

    /// Whether it has an `initialize` to open a session with.
    pub fn is_initialized(&self) -> bool {
        self.settings.lock().initialize.is_some()
    }

    /// Runs `work` under the upstream's timeout. Work that does not have to wait sets no timer.
    pub(crate) async fn with_timeout<T>(
        &self,
        work: impl Future<Output = Result<T, UpstreamError>>,
    ) -> Result<T, UpstreamError> {
        let (mut work, limit) = (pin!(work), self.spec().timeout);
        match poll_immediate(&mut work).await {
            Some(outcome) => outcome,
            None => timeout(limit, work).await.unwrap_or(Err(UpstreamError::TimedOut(limit))),
        }
    }

    pub(crate) fn start_request(
        &self,
        channel: Channel,
        request: Message,
        options: RequestOptions,
    ) -> impl Future<Output = Result<InFlight, UpstreamError>> {
        InFlight::start(self.hub.clone(), channel, request, options, self.spec().timeout)
    }

    /// Records what `request` has set in the session, if `response` accepts it.
    pub(crate) fn remember_settings(&self, request: &Message, response: &Message) {
        if SessionSettings::are_changed_by(&request.method()) && response.at(&["result"]).is_some() {
            self.settings.lock().record(request);
        }
    }

    /// The open channel, or a new one.
    pub(crate) async fn channel(self: &Arc<Self>) -> Result<Channel, UpstreamError> {
        match self.live_channel() {
            Some(channel) => Ok(channel),
            None => self.reopen().boxed().await,
        }
    }

    pub(crate) fn live_channel(&self) -> Option<Channel> {
        let channel = self.channel.lock().clone().filter(Channel::is_alive);
        channel.filter(|_| self.opened_under.load(Ordering::Relaxed) == self.login_number())
    }

    fn login_number(&self) -> u64 {
        self.server.account().map_or(0, |account| account.login_number())
    }

    async fn reopen(self: &Arc<Self>) -> Result<Channel, UpstreamError> {
        if let Some(fault) = &self.spec().expansion.fault {
            return Err(UpstreamError::Unusable(fault.clone()));
        }
        let _opening = self.opening.lock().await;
        if let Some(channel) = self.live_channel() {
            return Ok(channel);
        }
        if let Some(Channel::Stdio(old)) = self.channel.lock().take() {
            if old.is_outdated() {
                tracing::info!(
                    "upstream {} is drained and restarted: a credential of its has changed",
                    self.spec().name
                );
            }
            tokio::spawn(old.drain());
        }
        *self.hub.catalog.lock() = None;
        let login = match self.server.account() {
            Some(account) => account.clone().latest_login_number().await,
            None => 0,
        };
        let channel = match &self.server.http {
            Some(client) => {
                Channel::Http(Session::new(client.under_login(login), self.hub.clone(), self.spec()).into())
            }
            None => Channel::Stdio(self.start_process()?),
        };
        self.replay_settings(&channel).await?;
        self.opened_under.store(login, Ordering::Relaxed);
        *self.channel.lock() = Some(channel.clone());
        Ok(channel)
    }

    /// Repeats on a new channel the `initialize` that the server accepted, and what was set after it.
    async fn replay_settings(&self, channel: &Channel) -> Result<(), UpstreamError> {
        let Some(initialize) = self.settings.lock().initialize.clone() else { return Ok(()) };
        let response =
            self.call_on(channel, initialize.parse()?.replacing(&["id"], &quote(&own_id()))?).await?;
        response.at(&["result"]).ok_or(UpstreamError::Refused("to start again"))?;
        channel.send(&initialized()).await?;
        // Each is recorded again once it is accepted, so one that the server refuses or never answers is dropped.
        let requests = self.settings.lock().take_requests();
        for (method, params) in requests {
            let request = Message::request(&own_id(), method, &params);
            self.remember_settings(&request, &self.call_on(channel, request.clone()).await?);
        }
        Ok(())
    }

    async fn call_on(&self, channel: &Channel, request: Message) -> Result<Message, UpstreamError> {
        self.start_request(channel.clone(), request, RequestOptions::default()).await?.response().await
    }

    fn start_process(self: &Arc<Self>) -> Result<Arc<Process>, UpstreamError> {
        let mut changes = self.server.credentials.clone();
        changes.mark_unchanged();
        let process = Arc::new(Process::start(self.spec(), self.hub.clone())?);
        tokio::spawn(restart_on_rotation(Arc::downgrade(self), Arc::downgrade(&process), changes));
        Ok(process)
    }
}

/// Replaces `process` as soon as a credential in its environment changes, even if no request comes.
async fn restart_on_rotation(
    connection: Weak<Connection>,
    process: Weak<Process>,
    mut credentials: Credentials,
) {
    let Some(stopped) = process.upgrade().map(|process| process.stopped()) else { return };
    while let Some(Ok(())) = stopped.run_until_cancelled(credentials.changed()).await {
        if process.upgrade().is_some_and(|process| process.is_outdated())
            && let Some(connection) = connection.upgrade()
        {
            if let Err(failure) = connection.open().await {
                tracing::warn!("upstream {} {failure}", connection.spec().name);
            }
            return;
        }
    }
}

/// An id that no client will have chosen.
pub(crate) fn own_id() -> String {
    format!("wardpost-{}", Uuid::new_v4().simple())
}

pub(crate) fn initialized() -> Message {
    Message::notification("notifications/initialized", "{}")
}
