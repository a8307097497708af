//! Carries a delegated task to its worker, and the reply back.

use std::time::Duration;

use http::{HeaderMap, Method, StatusCode};
use serde_json::json;
use tokio::time::timeout;
use wardpost_engine::{Allowed, Engine, Task};
use wardpost_generation::Generation;
use wardpost_http_client::RequestError;
use wardpost_model::json::JsonError;

/// What a worker answered. It has not been judged.
pub(crate) struct WorkerReply {
    pub(crate) status: StatusCode,
    pub(crate) text: String,
}

/// Posts an allowed task to its worker. The error is a sentence for the delegator.
pub(crate) async fn deliver(
    engine: &Engine,
    generation: &Generation,
    allowed: &Allowed,
) -> Result<WorkerReply, String> {
    let task = Task::read(allowed.arguments())?;
    let (agent, config) = (&task.agent, generation.config());
    let endpoint = generation.worker(agent).ok_or_else(|| {
        format!("Agent `{agent}` has no task_url, so the gateway cannot carry a task to it.")
    })?;
    let mut hop = engine.open_hop(generation.policy(), allowed, &task).await.map_err(|error| {
        tracing::error!("cannot issue a chain token: {error}");
        format!("The task was not sent to `{agent}`, because the gateway's store is unavailable.")
    })?;

    let body = json!({
        "chain_id": hop.chain_id,
        "delegator_agent_id": allowed.call().principal.id(),
        "task": task.task,
        "chain_token": hop.token,
    });
    let exchange = async {
        let response = endpoint.send(Method::POST, HeaderMap::new(), body.to_string().into()).await?;
        let status = response.status();
        let bytes = response.into_body().read(config.limits.bytes).await?;
        Ok::<_, RequestError>((status, bytes.ok_or(JsonError::TooLarge(config.limits.bytes))))
    };
    let seconds = config.delegation.timeout_seconds;
    let outcome = match timeout(Duration::from_secs(seconds.into()), exchange).await {
        Ok(Ok((status, Ok(bytes)))) => {
            Ok(WorkerReply { status, text: String::from_utf8_lossy(&bytes).into_owned() })
        }
        Ok(Ok((_, Err(error)))) => {
            Err(format!("Agent `{agent}` took the task, but its reply was withheld: {error}."))
        }
        Ok(Err(failure)) => Err(format!("Agent `{agent}` {failure}.")),
        Err(_) => Err(format!(
            "Agent `{agent}` did not reply in {seconds} s (delegation.timeout_seconds); it may have done part of the task."
        )),
    };

    // With 202 the worker says that it goes on with the task, so its token goes on being valid.
    if outcome.as_ref().is_ok_and(|reply| reply.status == StatusCode::ACCEPTED) {
        hop.leave_open();
    } else {
        hop.close().await;
    }
    outcome
}
