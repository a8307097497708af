//! One run of a server that speaks on its standard input and output.

mod child;
mod environment;
mod errors;
mod table;

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rustix::process::Signal;
use tokio::process::{Child, ChildStdout};
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use wardpost_model::credentials::OPENING;

use self::child::Group;
pub use self::environment::Inheritance;
use self::table::{Delivery, Table};
use crate::credentials::filled;
use crate::framing::{Lines, write_lines};
use crate::hub::{Hub, answer_alone};
use crate::{Caller, Credentials, Failure, Message, Refusal, Role, Transport, UpstreamSpec};

/// Lines waiting for a child that is slow to read. Past this, senders wait, each under its own timeout.
const QUEUED_LINES: usize = 256;

/// How long a child has to leave after its input closes, and again after SIGTERM. Clients wait about two seconds
/// for `wrap` itself, and both steps should fit in that.
const GRACE: Duration = Duration::from_millis(900);

/// How often a retired child is checked for having finished its work.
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

/// One request's share of the child's output.
pub(crate) struct Claim {
    table: Arc<Mutex<Table>>,
    request: Message,
    order: u64,
    messages: mpsc::Receiver<Delivery>,
}

impl Process {
    pub(crate) fn start(spec: &UpstreamSpec, hub: Arc<Hub>) -> Result<Self, Failure> {
        let Transport::Stdio { env, .. } = &spec.transport else { return Err(Failure::Disconnected) };
        let given = filled(env, &hub.credentials)?;
        let (child, group) = child::spawn(&spec.transport, &given).map_err(|error| match error.kind() {
            ErrorKind::NotFound | ErrorKind::PermissionDenied => Failure::NoProgram(error.to_string()),
            _ => Failure::Start(error.to_string()),
        })?;
        let environment = env.values().any(|text| text.contains(OPENING)).then(|| Environment {
            templates: env.clone(),
            credentials: hub.credentials.clone(),
            given,
        });
        let (input, lines) = mpsc::channel(QUEUED_LINES);
        let process = Self {
            input,
            table: Arc::default(),
            stop: Default::default(),
            stopped: Default::default(),
            environment,
        };
        let supervisor = Supervisor {
            spec: spec.clone(),
            hub,
            table: process.table.clone(),
            input: process.input.clone(),
            stop: process.stop.clone(),
        };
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
    pub(crate) async fn retire(self: Arc<Self>) {
        loop {
            // The pause comes first, for a request that has chosen this child and is about to be written.
            sleep(DRAIN_POLL).await;
            if !self.table.lock().has_work() {
                return self.stop.cancel();
            }
        }
    }

    pub(crate) async fn request(&self, request: &Message, caller: Option<Caller>) -> Result<Claim, Failure> {
        let (order, messages) = self.table.lock().add(request, caller)?;
        let claim = Claim { table: self.table.clone(), request: request.clone(), order, messages };
        self.send(request.clone()).await?;
        Ok(claim)
    }

    pub(crate) async fn send(&self, message: Message) -> Result<(), Failure> {
        let sent = self.input.send(message).await;
        sent.map_err(|_| self.table.lock().death.clone().unwrap_or(Failure::Disconnected))
    }

    /// Sends without waiting. A child whose queue is full is not reading, and would not see it in time anyway.
    pub(crate) fn send_now(&self, message: Message) {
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

impl Claim {
    pub(crate) async fn next(&mut self) -> Delivery {
        self.messages.recv().await.unwrap_or(Err(Failure::Disconnected))
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.table.lock().remove(self.request.id(), self.order);
    }
}

struct Supervisor {
    spec: UpstreamSpec,
    hub: Arc<Hub>,
    table: Arc<Mutex<Table>>,
    input: mpsc::Sender<Message>,
    stop: CancellationToken,
}

impl Supervisor {
    async fn run(self, mut child: Child, group: Group, lines: mpsc::Receiver<Message>) {
        let (Some(stdin), Some(stdout)) = (child.stdin.take(), child.stdout.take()) else { return };
        let errors = child.stderr.take().map(|errors| {
            tokio::spawn(errors::relay(errors, self.spec.name.clone(), self.hub.credentials.clone()))
        });
        let living = async {
            // The writer comes first so that what is queued, such as a last cancel, goes out before the stop.
            let was_asked = tokio::select! {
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
                was_asked,
                child.wait().await.map_or_else(|error| error.to_string(), |status| status.to_string()),
            )
        };
        let (mut reading, mut living) = (pin!(self.read(stdout)), pin!(living));
        let (was_asked, mut status) = tokio::select! {
            () = &mut reading => {
                let was_asked = self.stop.is_cancelled();
                self.stop.cancel();
                (was_asked, living.await.1)
            }
            end = &mut living => {
                // Its last answers may still be in the pipe.
                let _ = timeout(GRACE, reading).await;
                end
            }
        };
        // Its last words may say why it died.
        if let Some(errors) = errors {
            let _ = timeout(GRACE, errors).await;
        }
        if !was_asked {
            tracing::warn!("upstream {} exited ({status}); the next request starts it again", self.spec.name);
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
        self.table.lock().fail_all(Failure::Exited(status));
    }

    async fn read(&self, stdout: ChildStdout) {
        let mut lines = Lines::new(stdout);
        let mut has_warned = false;
        while let Some(line) = lines.next(|| self.spec.limits).await {
            match line {
                Ok(message) if message.role() == Role::Response => {
                    self.table.lock().answer(message.id(), Ok(message.clone()));
                }
                Ok(message) => self.route(message).await,
                Err(ref refusal @ Refusal { id: Some(ref id), is_response: true, .. }) => {
                    self.table.lock().answer(id, Err(refusal.clone().into()));
                }
                Err(refusal @ Refusal { id: Some(_), has_method: true, .. }) if refusal.too_large => {
                    let _ = self.input.try_send(refusal.to_response());
                }
                Err(refusal) if !std::mem::replace(&mut has_warned, true) => {
                    tracing::warn!("upstream {} prints lines that are ignored: {refusal}", self.spec.name);
                }
                Err(_) => {}
            }
        }
    }

    async fn route(&self, message: Message) {
        self.hub.notice(&message);
        let (cause, only_caller) = match self.hub.is_for_everyone(&message) {
            true => (None, None),
            false => {
                let table = self.table.lock();
                (table.cause_of(&message), table.only_caller())
            }
        };
        let owed = match cause {
            // One client of many must not hold up the rest; the only client may hold up its own server.
            Some(cause) if self.hub.is_shared => {
                let lost = cause.try_send(Ok(message.clone())).is_err();
                (lost && message.role() == Role::Request).then(|| answer_alone(&message))
            }
            Some(cause) if cause.send(Ok(message.clone())).await.is_ok() => None,
            _ if self.hub.is_shared && message.method() == "notifications/progress" => None,
            _ => self.hub.publish(message, only_caller),
        };
        if let Some(answer) = owed {
            let _ = self.input.try_send(answer);
        }
    }
}
