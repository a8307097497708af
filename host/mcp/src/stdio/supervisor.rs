//! The task that writes a child's input, routes its output and stops it.

use std::pin::pin;
use std::time::Duration;

use rustix::process::Signal;
use tokio::process::{Child, ChildStdout};
use tokio::sync::mpsc;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::child::Group;
use super::stderr;
use crate::error::UpstreamError;
use crate::framing::{Lines, write_lines};
use crate::message::Message;
use crate::multiplex::Router;
use crate::spec::{Transport, UpstreamSpec};

/// How long a child has to leave after its input closes, and again after SIGTERM. Clients wait about two seconds
/// for `wrap` itself, and both steps should fit in that.
const GRACE: Duration = Duration::from_millis(900);

/// The state of the task that owns a child.
pub(super) struct Supervisor {
    pub(super) spec: UpstreamSpec,
    pub(super) router: Router,
    pub(super) stop: CancellationToken,
}

impl Supervisor {
    pub(super) async fn run(self, mut child: Child, group: Group, lines: mpsc::Receiver<Message>) {
        let (Some(stdin), Some(stdout)) = (child.stdin.take(), child.stdout.take()) else { return };
        let errors = child.stderr.take().map(|errors| {
            tokio::spawn(stderr::relay(errors, self.spec.clone(), self.router.hub.credentials.clone()))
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
            if self.router.table.lock().has_answered {
                self.router.hub.note_outage();
            }
            // The names are for the operator, so the client is only told where they are.
            if let Transport::Stdio { inherited, .. } = &self.spec.transport
                && let Some(advice) = inherited.advice()
            {
                tracing::warn!("upstream {} {advice}", self.spec.name);
                if !self.router.table.lock().has_answered {
                    status +=
                        "; if it lacks a variable, Wardpost's log names those that `pass_env` could give it";
                }
            }
        }
        self.router.table.lock().fail_all(UpstreamError::Exited(status));
    }

    async fn read(&self, stdout: ChildStdout) {
        let mut lines = Lines::new(stdout);
        let mut has_warned = false;
        while let Some(line) = lines.next(|| self.spec.limits).await {
            if let Err(invalid) = self.router.deliver(line).await
                && !std::mem::replace(&mut has_warned, true)
            {
                let invalid = self.spec.expansion.hide(&invalid.to_string());
                tracing::warn!("upstream {} prints lines that are ignored: {invalid}", self.spec.name);
            }
        }
    }
}
