//! Who started each task, so that only they see it, and its output is judged as its tool's.

use std::borrow::Cow;

use jiff::{SignedDuration, Timestamp};
use wardpost_engine::Refusal;
use wardpost_mcp::Message;
use wardpost_mcp::protocol::{Era, code};
use wardpost_policy::Target;

use crate::context::RequestContext;
use crate::error::ProxyError;
use crate::task_owners::task_key;

/// How long the store knows a task's owner. Servers keep tasks for minutes or hours.
const OWNED_FOR: SignedDuration = SignedDuration::from_hours(30 * 24);

/// The task that `answer` hands out, if it is not the result itself.
pub(crate) fn started_by(answer: &Message) -> Option<Cow<'_, str>> {
    answer.text(&["result", "task", "taskId"]).or_else(|| answer.text(&["result", "taskId"]))
}

/// Notes whose task this is. The store is told too, since a remote server keeps it past a restart and for other gateways.
pub(crate) async fn record_owner(
    context: &RequestContext,
    upstream: &str,
    task: &str,
    target: &Target,
) -> Result<(), ProxyError> {
    context.client.frontend.task_owners.note(upstream, task, &context.caller.principal, target);
    if !context.upstream(upstream)?.is_remote() {
        return Ok(());
    }
    let store = context.engine().store();
    let ends = Timestamp::now().checked_add(OWNED_FOR).unwrap_or(Timestamp::MAX);
    let [anyones, own] = tickets(context, upstream, task);
    let issued = tokio::try_join!(store.issue_ticket(own, ends), store.issue_ticket(anyones, ends));
    Ok(issued.map(drop).map_err(|error| Refusal::unrecorded(context.policy(), &error, true))?)
}

/// What this agent called to start `task`, if this gateway saw that.
pub(crate) fn known_task(context: &RequestContext, upstream: &str, task: &str) -> Option<Target> {
    let server = context.generation.upstream(upstream)?;
    let is_one_namespace = server.spec().is_shared || (server.is_remote() && context.era() == Era::Modern);
    // There an id that was handed out again no longer names the earlier task.
    let counted = if is_one_namespace { 1 } else { usize::MAX };
    let mut owners =
        context.client.frontend.task_owners.owners(upstream, task).into_iter().rev().take(counted);
    owners.find(|(owner, _)| *owner == context.caller.principal).map(|(_, target)| target)
}

/// The same, and a refusal if the task is another agent's.
pub(crate) async fn own_task(
    context: &RequestContext,
    upstream: &str,
    task: &str,
) -> Result<Option<Target>, ProxyError> {
    if let Some(target) = known_task(context, upstream, task) {
        return Ok(Some(target));
    }
    let mut is_anothers = !context.client.frontend.task_owners.owners(upstream, task).is_empty();
    if !is_anothers && context.upstream(upstream)?.is_remote() {
        let store = context.engine().store();
        let [anyones, own] = tickets(context, upstream, task);
        let found = tokio::try_join!(store.has_ticket(&anyones), store.has_ticket(&own));
        let (is_anyones, is_own) =
            found.map_err(|error| Refusal::unrecorded(context.policy(), &error, false))?;
        is_anothers = is_anyones && !is_own;
    }
    if is_anothers {
        Err(ProxyError::invalid(code::INVALID_PARAMS, "this agent has no such task"))
    } else {
        Ok(None)
    }
}

/// The tickets which say that someone started `task`, and that this agent did.
fn tickets(context: &RequestContext, upstream: &str, task: &str) -> [String; 2] {
    let key = task_key(upstream, task);
    [format!("task/{key}"), format!("task/{key}/{}", context.caller.principal)]
}
