//! The task that writes a child's input, routes its output and stops it.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use parking_lot::Mutex;
use rustix::process::Signal;
use tokio::process::{Child, ChildStdout};
use tokio::sync::mpsc;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use wardpost_quota::{LARGE_BYTES, footprint};

use super::child::Group;
use super::stderr;
use super::table::{Delivery, Table};
use crate::error::UpstreamError;
use crate::framing::{Lines, write_lines};
use crate::hub::{Hub, default_answer};
use crate::invalid_message::InvalidMessage;
use crate::message::{Message, Role};
use crate::queue_limit::QueueLimit;
use crate::spec::{Transport, UpstreamSpec};

/// How long a child has to leave after its input closes, and again after SIGTERM. Clients wait about two seconds
/// for `wrap` itself, and both steps should fit in that.
const GRACE: Duration = Duration::from_millis(900);

/// The state of the task that owns a child.
pub(super) struct Supervisor {
    pub(super) spec: UpstreamSpec,
    pub(super) hub: Arc<Hub>,
    pub(super) table: Arc<Mutex<Table>>,
    pub(super) input: mpsc::Sender<Message>,
    pub(super) stop: CancellationToken,
    /// Bounds the queues of all its requests together.
    pub(super) queued: QueueLimit,
}

impl Supervisor {
    pub(super) async fn run(self, mut child: Child, group: Group, lines: mpsc::Receiver<Message>) {
        let (Some(stdin), Some(stdout)) = (child.stdin.take(), child.stdout.take()) else { return };
        let errors = child.stderr.take().map(|errors| {
            tokio::spawn(stderr::relay(errors, self.spec.name.clone(), self.hub.credentials.clone()))
        });
        let running = async {
            // The writer comes first so that what is queued, such as a last cancel, goes out before the stop.
            let was_stopped = tokio::select! {
                biased;
                _ = write_lines(lines, stdin) => false,
                _ = child.wait() => false,
                () = self.stop.cancelled() => true,
            };
            self.stop.cancel();
            if timeout(GRACE, child.wait()).await.is_err() {
                group.signal(Signal::TERM);
                let _ = timeout(GRACE, child.wait()).await;
            }
            drop(group);
            let _ = child.start_kill();
            (
                was_stopped,
                child.wait().await.map_or_else(|error| error.to_string(), |status| status.to_string()),
            )
        };
        let (mut reading, mut running) = (pin!(self.read(stdout)), pin!(running));
        let (was_stopped, mut status) = tokio::select! {
            () = &mut reading => {
                let was_stopped = self.stop.is_cancelled();
                self.stop.cancel();
                (was_stopped, running.await.1)
            }
            end = &mut running => {
                // Its last answers may still be in the pipe.
                let _ = timeout(GRACE, reading).await;
                end
            }
        };
        // Its standard error may say why it exited.
        if let Some(errors) = errors {
            let _ = timeout(GRACE, errors).await;
        }
        if !was_stopped {
            tracing::warn!("upstream {} exited ({status}); the next request starts it again", self.spec.name);
            if self.table.lock().has_answered {
                self.hub.note_outage();
            }
            // The names are for the operator, so the client is only told where they are.
            if let Transport::Stdio { inherited, .. } = &self.spec.transport
                && let Some(advice) = inherited.advice()
            {
                tracing::warn!("upstream {} {advice}", self.spec.name);
                if !self.table.lock().has_answered {
                    status +=
                        "; if it lacks a variable, Wardpost's log names those that `pass_env` could give it";
                }
            }
        }
        self.table.lock().fail_all(UpstreamError::Exited(status));
    }

    async fn read(&self, stdout: ChildStdout) {
        let mut lines = Lines::new(stdout);
        let mut has_warned = false;
        while let Some(line) = lines.next(|| self.spec.limits).await {
            match line {
                Ok(message) if message.role() == Role::Response => {
                    let response = self.within_quota(message.clone()).await;
                    self.table.lock().answer(message.id(), response);
                }
                Ok(message) => self.route(message).await,
                Err(ref invalid @ InvalidMessage { id: Some(ref id), is_response: true, .. }) => {
                    self.table.lock().answer(id, Err(invalid.clone().into()));
                }
                Err(invalid @ InvalidMessage { id: Some(_), has_method: true, .. }) if invalid.too_large => {
                    let _ = self.input.try_send(invalid.to_response());
                }
                Err(invalid) if !std::mem::replace(&mut has_warned, true) => {
                    tracing::warn!("upstream {} prints lines that are ignored: {invalid}", self.spec.name);
                }
                Err(_) => {}
            }
        }
    }

    /// Charges a large response to its agent. While that waits for room, the child's later output waits in the pipe.
    async fn within_quota(&self, response: Message) -> Delivery {
        let is_large = response.json().as_str().len() >= LARGE_BYTES;
        let Some((quota, request)) = is_large.then(|| self.table.lock().quota_for(response.id())).flatten()
        else {
            return Ok(response);
        };
        let mut permit = quota.permit();
        let reserving = permit.reserve(footprint(response.json()));
        if self.spec.is_shared && self.hub.is_shared {
            // One agent must not hold up the others.
            tokio::task::coop::unconstrained(reserving).now_or_never().ok_or(UpstreamError::QuotaExceeded)?;
        } else {
            tokio::select! {
                () = reserving => {}
                () = request.closed() => return Err(UpstreamError::Disconnected),
            }
        }
        permit.attach_to(response.json());
        Ok(response)
    }

    /// Queues `message` for its request, and returns whether it did. One client of many must not hold up the rest, so
    /// it loses what does not fit; the only client may hold up its own server.
    async fn enqueue(&self, message: &Message, queue: &mpsc::Sender<Delivery>, limit: &QueueLimit) -> bool {
        if self.hub.is_shared {
            let Some(room) = limit.try_acquire(message).zip(self.queued.try_acquire(message)) else {
                return false;
            };
            message.json().attach(Arc::new(room));
            return queue.try_send(Ok(message.clone())).is_ok();
        }
        let room = async { (limit.acquire(message).await, self.queued.acquire(message).await) };
        let (room, Ok(place)) = (room.await, queue.reserve().await) else { return false };
        message.json().attach(Arc::new(room));
        place.send(Ok(message.clone()));
        true
    }

    async fn route(&self, message: Message) {
        self.hub.observe(&message);
        let (request, only_client) = match self.hub.is_for_everyone(&message) {
            true => (None, None),
            false => {
                let table = self.table.lock();
                (table.request_for(&message), table.only_client())
            }
        };
        let answer = match request {
            Some((queue, limit)) if self.enqueue(&message, &queue, &limit).await => None,
            Some(_) if self.hub.is_shared => {
                (message.role() == Role::Request).then(|| default_answer(&message))
            }
            _ if self.hub.is_shared && message.method() == "notifications/progress" => None,
            _ => self.hub.publish(message, only_client),
        };
        if let Some(answer) = answer {
            let _ = self.input.try_send(answer);
        }
    }
}
