//! The path of a call, from top to bottom: resolve it, authorize it, forward it, and screen its result.

use std::sync::Arc;

use wardpost_engine::PendingResult;
use wardpost_mcp::protocol::Era;
use wardpost_mcp::readable;
use wardpost_model::{DELEGATE_TO, Grounds, reason};
use wardpost_policy::{CohortMember, next_stage};

use crate::call::resolve::{self, ResolvedCall};
use crate::call::task::{RunningTask, is_task};
use crate::call::{authorize, delegate, translate};
use crate::classify::CallMethod;
use crate::client::Route;
use crate::context::{RequestContext, era_of};
use crate::error::ProxyError;
use crate::forward::{self, Unscreened};
use crate::output_schema::{fit_output_schema, has_masked_structure};
use crate::reply::{ClientBound, Reply, without_own_keys};
use crate::resources::links::{claim_links, has_links};
use crate::tasks;

/// Answers a `tools/call`, `resources/read` or `prompts/get`.
pub(crate) async fn handle_call(context: &RequestContext, method: CallMethod) -> Result<Reply, ProxyError> {
    let _member = CohortMember::join();
    let call = match &context.client.route {
        Route::Transparent(upstream) => resolve::transparent(context, upstream, method).await?,
        Route::Combined if method != CallMethod::Tool => {
            Box::pin(resolve::combined_read(context, method)).await?
        }
        Route::Combined => match context.required("name")? {
            name if name == DELEGATE_TO => return Box::pin(delegate::delegate(context)).await,
            name => resolve::combined(context, &name).await?,
        },
    };
    let ResolvedCall { message, upstream, target, tool, .. } = &call;

    next_stage().await;
    let permitted = authorize::authorize(context, &call).await?;

    // A denial did not have to wait for the upstream, if resolving the call did not.
    let connection = match &call.connection {
        Some(connection) => Arc::clone(connection),
        None => context.connection(upstream).await?,
    };
    let (mut response, result) =
        forward::call(context, &connection, message, tool.as_ref(), permitted, target).await?;
    let is_combined = context.client.route == Route::Combined;
    if let Some(task) = tasks::started_by(&response.message).map(String::from) {
        Box::pin(tasks::record_owner(context, upstream, &task, target)).await?;
        if is_combined && is_task(message, &response.message) {
            response =
                Box::pin(RunningTask::new(context, &connection, target, era_of(message), task).finish())
                    .await?;
        }
    }

    next_stage().await;
    let mut reply = screen_result(context, upstream, response, &result).await?;
    if has_masked_structure(&reply.response) {
        reply.response =
            Box::pin(fit_output_schema(reply.response, &connection, era_of(message), target)).await?;
    }
    let answer = reply.response.message();
    if answer.text(&["result", "resultType"]).is_some_and(|kind| kind == "input_required") {
        Box::pin(result.expect_retry(&answer.text(&["result", "requestState"]).unwrap_or_default())).await;
    }
    if is_combined && has_links(&reply.response) {
        reply.response = Box::pin(claim_links(context, upstream, message, &reply.response)).await?;
    }
    if is_combined && context.era() == Era::Legacy {
        reply.response =
            reply.response.edited(translate::without_bare_structure).map_err(ProxyError::by(upstream))?;
    }
    if context.era() != era_of(message) {
        reply.response = translate::response(&context.request, upstream, &reply.response)?;
    }
    next_stage().await;
    Ok(reply)
}

/// Judges whatever answers the call: a result, an error or a demand for input.
async fn screen_result(
    context: &RequestContext,
    upstream: &str,
    Unscreened { message, framing }: Unscreened,
    result: &PendingResult<'_>,
) -> Result<Reply, ProxyError> {
    let answer = without_own_keys(&message).map_err(ProxyError::by(upstream))?;
    let answer = answer.rewritten(result.mask_hidden_text(answer.body()).map_err(ProxyError::by(upstream))?);
    let screened = match readable::payload(answer.body(), context.generation.config().limits) {
        Ok(payload) => result.screen(payload).await?,
        Err(error) => {
            let grounds = Grounds::of_host(reason::TOO_LARGE, error.to_string());
            return Err(Box::pin(result.withhold(grounds)).await.into());
        }
    };
    let (response, findings) = ClientBound::screened(&answer, screened);
    Ok(Reply { response, framing, findings })
}
