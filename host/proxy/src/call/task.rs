//! Sees a task through for a client of `/mcp`, which gets its result as that of a plain call.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use tokio::runtime::Handle;
use tokio::time::sleep;
use wardpost_mcp::protocol::{Era, TASKS_EXTENSION, code, meta, own_meta};
use wardpost_mcp::{Connection, Message, RequestOptions, UpstreamError};
use wardpost_model::json::Kind;
use wardpost_policy::Target;

use crate::context::RequestContext;
use crate::error::ProxyError;
use crate::forward::{self, Unscreened};
use crate::reply::{ClientBound, Framing};
use crate::screen::UpstreamBound;
use crate::send;

/// A client that has gone away does not always say so, and a task need never end.
const LONGEST_TASK: Duration = Duration::from_secs(60 * 60);

/// Shorter than any timeout that a client lets progress reset.
const PROGRESS_INTERVAL: Duration = Duration::from_secs(1);

/// The bounds on the pause between two polls that a server suggests, in milliseconds.
const POLL_MILLISECONDS: [u64; 2] = [100, 5_000];

/// Whether `response` hands out a task in the place of the result of `call`.
pub(crate) fn is_task(call: &Message, response: &Message) -> bool {
    call.at(&["params", "task"]).is_some()
        || response.text(&["result", "resultType"]).is_some_and(|it| it == "task")
}

/// A task at an upstream. Dropping it unfinished cancels it.
pub(crate) struct RunningTask<'a> {
    context: &'a RequestContext,
    connection: &'a Arc<Connection>,
    target: &'a Target,
    era: Era,
    id: String,
    is_over: bool,
}

impl<'a> RunningTask<'a> {
    pub(crate) fn new(
        context: &'a RequestContext,
        connection: &'a Arc<Connection>,
        target: &'a Target,
        era: Era,
        id: String,
    ) -> Self {
        Self { context, connection, target, era, id, is_over: false }
    }

    /// Waits for the response that the call would have had without a task.
    pub(crate) async fn finish(mut self) -> Result<Unscreened, ProxyError> {
        let outcome =
            async { if self.era == Era::Legacy { self.await_result().await } else { self.poll().await } };
        let message = tokio::select! {
            outcome = outcome => outcome?,
            _ = self.context.cancel.wait() => return Err(ProxyError::Cancelled),
            () = self.context.client.closed.cancelled() => return Err(ProxyError::Cancelled),
            () = sleep(LONGEST_TASK) => return Err(self.unfinished("took over an hour")),
            never = report_progress(self.context) => match never {},
        };
        self.is_over = true;
        let message = message.removing(&["result", "_meta"], |key| key == meta::RELATED_TASK)?;
        Ok(Unscreened { message, framing: Framing::default() })
    }

    /// Up to 2025-11-25, `tasks/result` waits for the end, and brings the server's questions meanwhile.
    async fn await_result(&self) -> Result<Message, ProxyError> {
        loop {
            match self.ask("tasks/result").await {
                Err(ProxyError::Upstream(_, UpstreamError::TimedOut(_))) => {}
                answer => return answer,
            }
            // A task may outlast `timeout_seconds`, as long as its server says that it is at work.
            let state = self.ask("tasks/get").await?;
            if !matches!(state.text(&["result", "status"]).as_deref(), Some("working" | "input_required")) {
                return self.ask("tasks/result").await;
            }
        }
    }

    /// From 2026-07-28, the last `tasks/get` has the result.
    async fn poll(&self) -> Result<Message, ProxyError> {
        loop {
            let state = self.ask("tasks/get").await?;
            let member = |key| state.at(&["result", key]).filter(|value| value.kind() == Kind::Object);
            let id = self.context.request.id();
            match (state.text(&["result", "status"]).as_deref(), member("result"), member("error")) {
                (None, ..) if state.error_code().is_some() => return Ok(state.clone()),
                (Some("working"), ..) => {}
                (Some("input_required"), ..) => {
                    return Err(self.unfinished("needs input, which /mcp cannot carry"));
                }
                (_, Some(result), _) => {
                    return Ok(Message::result(id, result.raw()).edited(|edit, root| {
                        if let Some(result) = root.get("result") {
                            edit.set(result, "resultType", r#""complete""#);
                        }
                    })?);
                }
                (_, _, Some(error)) => {
                    return Ok(Message::error(id, code::INTERNAL_ERROR, "", None)
                        .replacing(&["error"], error.raw())?);
                }
                _ => return Err(self.unfinished("ended without a result")),
            }
            let [least, most] = POLL_MILLISECONDS;
            let suggested =
                state.at(&["result", "pollIntervalMs"]).and_then(|pause| pause.raw().parse().ok());
            sleep(Duration::from_millis(suggested.unwrap_or(most / 10).clamp(least, most))).await;
        }
    }

    async fn ask(&self, method: &str) -> Result<Message, ProxyError> {
        let request = self.request(method).replacing(&["id"], self.context.request.id())?;
        Ok(forward::request(self.context, self.connection, &request, self.target).await?.message)
    }

    fn request(&self, method: &str) -> UpstreamBound {
        let mut params = json!({"taskId": self.id});
        if self.era == Era::Modern {
            params["_meta"] = own_meta();
            params["_meta"][meta::CAPABILITIES] = json!({"extensions": {TASKS_EXTENSION: {}}});
        }
        UpstreamBound::own_request(method, &params)
    }

    fn unfinished(&self, why: &'static str) -> ProxyError {
        ProxyError::by(&self.connection.spec().name)(UpstreamError::UnfinishedTask(why))
    }
}

impl Drop for RunningTask<'_> {
    fn drop(&mut self) {
        let Some(runtime) = Handle::try_current().ok().filter(|_| !self.is_over) else { return };
        let (connection, cancel) = (self.connection.clone(), self.request("tasks/cancel"));
        runtime.spawn(async move {
            if let Ok(mut exchange) = send::request(&connection, &cancel, RequestOptions::default()).await {
                let _ = exchange.next().await;
            }
        });
    }
}

/// Keeps a client that asked for progress from timing out.
async fn report_progress(context: &RequestContext) -> Infallible {
    let Some(token) = context.request.meta("progressToken").filter(|token| token.kind() != Kind::Null) else {
        return std::future::pending().await;
    };
    let mut reports = 0_u32;
    loop {
        sleep(PROGRESS_INTERVAL).await;
        reports += 1;
        let params = format!(r#"{{"progressToken":{},"progress":{reports}}}"#, token.raw());
        let _ = context.outbox.send(ClientBound::notification("notifications/progress", &params)).await;
    }
}
