//! Keeps a held call open for a while, until a person has answered.

use std::time::Duration;

use serde_json::json;
use tokio::time::{Instant, MissedTickBehavior, interval, sleep_until};
use wardpost_http_server::Authenticated;
use wardpost_mcp::Role;
use wardpost_mcp::protocol::code;
use wardpost_model::json::Kind;
use wardpost_store::Approval;

use crate::context::RequestContext;
use crate::error::ProxyError;
use crate::reply::ClientBound;

/// Shorter than any timeout that a client lets progress reset.
const PROGRESS_INTERVAL: Duration = Duration::from_secs(1);

/// Progress must only grow, and the tool's own follows ours under the same token: a day of ours stays below 0.1.
const REPORTS_PER_UNIT: f64 = 1e6;

/// One request's waiting for approval, which may take several rounds within one deadline.
pub(crate) struct ApprovalWait {
    deadline: Instant,
    /// How many progress notifications the client has been sent.
    reports: u32,
}

impl ApprovalWait {
    pub(crate) fn new(context: &RequestContext) -> Self {
        let wait = Duration::from_secs(context.generation.config().approvals.wait_seconds.into());
        Self { deadline: Instant::now() + wait, reports: 0 }
    }

    /// Waits for a person to answer the request for approval `id`, and says whether one did in time. If so, `context`
    /// has the answer and the generation that serves now.
    pub(crate) async fn for_answer(
        &mut self,
        context: &mut RequestContext,
        id: &str,
    ) -> Result<bool, ProxyError> {
        // The client's later messages must not wait for a person.
        context.end_turn();
        if context.request.role() != Role::Request || Instant::now() >= self.deadline {
            return Ok(false);
        }
        let Some(answer) = wait(context, id, self.deadline, &mut self.reports).await? else {
            return Ok(false);
        };
        context.awaited = Some(Box::new(answer));
        renew_generation(context).await?;
        Ok(true)
    }
}

/// The request `id` as it was answered, or none if it is still pending when the wait is over.
async fn wait(
    context: &RequestContext,
    id: &str,
    deadline: Instant,
    reports: &mut u32,
) -> Result<Option<Approval>, ProxyError> {
    tokio::select! {
        biased;
        _ = context.cancel.wait() => Err(ProxyError::Cancelled),
        () = context.client.closed.cancelled() => Err(ProxyError::Cancelled),
        () = context.outbox.closed() => Err(ProxyError::Cancelled),
        answer = context.engine().await_approval(id) => Ok(answer),
        () = sleep_until(deadline) => Ok(None),
        never = report_progress(context, id, reports) => match never {},
    }
}

async fn report_progress(context: &RequestContext, id: &str, reports: &mut u32) -> std::convert::Infallible {
    let Some(token) = context.request.meta("progressToken").filter(|token| token.kind() != Kind::Null) else {
        return std::future::pending().await;
    };
    let message = json!(format!("Waiting for a person to approve this call (request {id})."));
    let mut ticks = interval(PROGRESS_INTERVAL);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        ticks.tick().await;
        *reports += 1;
        let (token, progress) = (token.raw(), f64::from(*reports) / REPORTS_PER_UNIT);
        let params = format!(r#"{{"progressToken":{token},"progress":{progress},"message":{message}}}"#);
        let _ = context.outbox.send(ClientBound::notification("notifications/progress", &params)).await;
    }
}

/// A key or token that has ended in the meantime no longer counts, and a person's groups are read again.
async fn renew_generation(context: &mut RequestContext) -> Result<(), ProxyError> {
    let gateway = &context.client.frontend.gateway;
    let Some(headers) = &context.headers else {
        context.generation = gateway.generation();
        return Ok(());
    };
    let now = Authenticated::new(gateway, headers).await.ok();
    let Some(now) = now.filter(|now| now.caller.principal == context.caller.principal) else {
        let reason = match context.caller.principal.person() {
            Some(_) => "the token ended while the call was held; repeat the call with a new one",
            None => "the key was withdrawn while the call was held",
        };
        return Err(ProxyError::invalid(code::INVALID_REQUEST, reason));
    };
    (context.generation, context.caller.principal) = (now.generation, now.caller.principal);
    Ok(())
}
