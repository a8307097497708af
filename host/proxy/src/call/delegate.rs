//! `delegate_to`: the gateway's own tool on `/mcp`.

use http::StatusCode;
use serde_json::json;
use wardpost_engine::Task;
use wardpost_mcp::protocol::code;
use wardpost_mcp::readable;
use wardpost_model::DELEGATE_TO;
use wardpost_model::json::Limits;

use crate::call::request::{ask_permission, call_request};
use crate::call::worker;
use crate::context::RequestContext;
use crate::error::ProxyError;
use crate::reply::{ClientBound, Reply, result_message};

/// The tool's definition, if this agent is offered it.
pub(crate) fn delegation_tool(context: &RequestContext) -> Option<String> {
    if !context.policy().offers_delegation(&context.caller.principal) {
        return None;
    }
    let agents = context.generation.config().agents.iter();
    let workers: Vec<String> = agents
        .filter(|(id, agent)| agent.task_url.is_some() && **id != context.caller.principal.id())
        .map(|(id, agent)| {
            agent.mission.as_ref().map_or_else(|| id.clone(), |mission| format!("{id} ({mission})"))
        })
        .collect();
    let definition = json!({
        "name": DELEGATE_TO,
        "description": "Hands a task to another agent and returns its reply.",
        "inputSchema": {
            "type": "object",
            "properties": {
                "agent": { "type": "string", "description": format!("The agent's id. Those that take tasks: {}", workers.join("; ")) },
                "task": { "type": "string", "description": "What it is to do, with all that it needs to know." },
            },
            "required": ["agent", "task"],
            "additionalProperties": false,
        },
    });
    Some(definition.to_string())
}

/// Answers a call of it: the task is judged like any call, and the worker's reply like any result.
pub(crate) async fn delegate(context: &RequestContext) -> Result<Reply, ProxyError> {
    let message = &context.request;
    let arguments = message.at(&["params", "arguments"]).unwrap_or(message.json().root());
    Task::read(arguments).map_err(|fault| ProxyError::invalid(code::INVALID_PARAMS, fault))?;
    let request = call_request(context, message, context.policy().delegation_target()).await?;
    let (allowed, result) = ask_permission(context, message, request, None).await?.into_parts();

    let delivered = tokio::select! {
        biased;
        _ = context.cancel.wait() => return Err(ProxyError::Cancelled),
        () = context.client.closed.cancelled() => return Err(ProxyError::Cancelled),
        delivered = worker::deliver(context.engine(), &context.generation, &allowed) => delivered,
    };
    let (text, is_error) = match delivered {
        Ok(reply) if reply.status == StatusCode::ACCEPTED && reply.text.is_empty() => {
            ("The agent has accepted the task and is working on it.".into(), false)
        }
        Ok(reply) if reply.status.is_success() => (reply.text, false),
        Ok(reply) => {
            (format!("The agent failed with HTTP status {}.\n{}", reply.status.as_u16(), reply.text), true)
        }
        Err(sentence) => (sentence, true),
    };
    let text = context.engine().broker().vault().scrub(&text).into_owned();
    let answer =
        result_message(message, json!({"content": [{"type": "text", "text": text}], "isError": is_error}));
    let screened = result.screen(readable::payload(answer.body(), Limits::NONE)?).await?;
    Ok(ClientBound::screened(&answer, screened).0.into())
}
