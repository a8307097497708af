//! One run of a server that speaks on its standard input and output.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::mpsc;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use wardpost_model::credentials::OPENING;
use wardpost_quota::Quota;

use super::child;
use super::supervisor::Supervisor;
use crate::credentials::{Credentials, filled};
use crate::error::UpstreamError;
use crate::hub::Hub;
use crate::inbox::ClientId;
use crate::message::Message;
use crate::multiplex::{PendingRequest, Router, Table};
use crate::spec::{Transport, UpstreamSpec};

/// Lines waiting for a child that is slow to read. Past this, senders wait, each under its own timeout.
const QUEUED_LINES: usize = 256;

/// How often a draining child is checked for having finished its work.
const DRAIN_POLL: Duration = Duration::from_millis(50);

/// A running child. Dropping this stops it.
pub(crate) struct Process {
    input: mpsc::Sender<Message>,
    table: Arc<Mutex<Table>>,
    stop: CancellationToken,
    stopped: CancellationToken,
    /// None if its environment names no credential.
    environment: Option<Environment>,
}

struct Environment {
    templates: BTreeMap<String, String>,
    credentials: Credentials,
    /// What the child was given.
    given: BTreeMap<String, String>,
}

/// A request that has been written to a child, and the receiver of the messages that belong to it.
pub(crate) struct StdioRequest {
    pub(crate) process: Arc<Process>,
    pub(crate) pending: PendingRequest,
}

impl Process {
    pub(crate) fn start(spec: &UpstreamSpec, hub: Arc<Hub>) -> Result<Self, UpstreamError> {
        let Transport::Stdio { env, .. } = &spec.transport else { return Err(UpstreamError::Disconnected) };
        let given = filled(env, &hub.credentials)?;
        let (child, group) = child::spawn(&spec.transport, &given).map_err(|error| {
            let cause = spec.expansion.hide(&error.to_string());
            match error.kind() {
                ErrorKind::NotFound | ErrorKind::PermissionDenied => UpstreamError::NoProgram(cause),
                _ => UpstreamError::Start(cause),
            }
        })?;
        let environment = env.values().any(|text| text.contains(OPENING)).then(|| Environment {
            templates: env.clone(),
            credentials: hub.credentials.clone(),
            given,
        });
        let (input, lines) = mpsc::channel(QUEUED_LINES);
        let router = Router::new(hub, input.clone(), spec.is_shared);
        let process = Self {
            input,
            table: router.table.clone(),
            stop: Default::default(),
            stopped: Default::default(),
            environment,
        };
        let supervisor = Supervisor { spec: spec.clone(), router, stop: process.stop.clone() };
        let stopped = process.stopped.clone().drop_guard();
        tokio::spawn(async move {
            supervisor.run(child, group, lines).await;
            drop(stopped);
        });
        Ok(process)
    }

    pub(crate) fn is_alive(&self) -> bool {
        !self.stop.is_cancelled() && !self.is_outdated()
    }

    /// Whether a credential in its environment has been rotated, been revoked or expired.
    pub(crate) fn is_outdated(&self) -> bool {
        self.environment.as_ref().is_some_and(|Environment { templates, credentials, given }| {
            !filled(templates, credentials).is_ok_and(|now| now == *given)
        })
    }

    pub(crate) fn stopped(&self) -> CancellationToken {
        self.stopped.clone()
    }

    /// Stops it once it has answered what it was asked.
    pub(crate) async fn drain(self: Arc<Self>) {
        loop {
            // The pause comes first, for a request that has chosen this child and is about to be written.
            sleep(DRAIN_POLL).await;
            if !self.table.lock().has_work() {
                return self.stop.cancel();
            }
        }
    }

    pub(crate) async fn request(
        self: &Arc<Self>,
        request: &Message,
        client: Option<ClientId>,
        quota: Option<Quota>,
    ) -> Result<StdioRequest, UpstreamError> {
        let pending = PendingRequest::register(&self.table, request, client, quota)?;
        self.send(request.clone()).await?;
        Ok(StdioRequest { process: self.clone(), pending })
    }

    pub(crate) async fn send(&self, message: Message) -> Result<(), UpstreamError> {
        if self.input.send(message).await.is_ok() {
            return Ok(());
        }
        // Its input closes a moment before its exit status is known.
        self.stopped.cancelled().await;
        Err(self.table.lock().exit.clone().unwrap_or(UpstreamError::Disconnected))
    }

    /// Sends without waiting. A child whose queue is full is not reading, and would not see it in time anyway.
    pub(crate) fn send_detached(&self, message: Message) {
        let _ = self.input.try_send(message);
    }

    pub(crate) async fn close(&self) {
        self.stop.cancel();
        self.stopped.cancelled().await;
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.stop.cancel();
    }
}
