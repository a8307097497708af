//! Carries a task to a worker, and its reply back.

use std::collections::BTreeMap;
use std::time::Duration;

use http::{HeaderMap, Method, StatusCode};
use serde_json::json;
use tokio::time::timeout;
use wardpost_http_client::{Endpoint, EndpointError, RequestError};
use wardpost_model::json::{JsonError, Node};
use wardpost_store::Store;

use crate::{Gateway, Permitted};

/// The arguments of `delegate_to`.
pub(crate) struct Task {
    pub(crate) agent: String,
    pub(crate) task: String,
}

impl Task {
    /// Anything besides the two would be judged and then not delivered, so it is refused.
    pub(crate) fn read(arguments: Node<'_>) -> Result<Self, &'static str> {
        let text = |key| arguments.get(key).and_then(Node::as_str).map(String::from);
        match (text("agent"), text("task"), arguments.members().count()) {
            (Some(agent), Some(task), 2) => Ok(Self { agent, task }),
            _ => Err("a delegation takes exactly two strings, `agent` and `task`"),
        }
    }

    /// The task as the guards left it.
    pub(crate) fn of(permitted: &Permitted) -> Result<Self, &'static str> {
        Self::read(permitted.arguments())
    }
}

/// An agent's `task_url`.
pub(crate) struct Worker(Endpoint);

impl Worker {
    pub(crate) fn new(url: &str) -> Result<Self, EndpointError> {
        let headers = BTreeMap::from([("accept".to_owned(), "*/*".to_owned())]);
        Endpoint::new(url, &headers, None).map(Self)
    }
}

/// What a worker answered. It has not been judged.
pub(crate) struct WorkerReply {
    pub(crate) status: StatusCode,
    pub(crate) text: String,
}

/// Ends a hop however its wait ends, the delegator's going away included.
struct Closing(Store, Option<String>);

impl Closing {
    async fn close(store: Store, ticket: String) {
        if let Err(error) = store.take_ticket(ticket).await {
            tracing::error!(
                "a chain token stays valid until it expires, because its end was not recorded: {error}"
            );
        }
    }
}

impl Drop for Closing {
    fn drop(&mut self) {
        if let (Some(ticket), Ok(executor)) = (self.1.take(), tokio::runtime::Handle::try_current()) {
            executor.spawn(Self::close(self.0.clone(), ticket));
        }
    }
}

impl Gateway {
    /// Posts an allowed task to its worker. The error is a sentence for the delegator.
    pub(crate) async fn deliver(&self, permitted: &Permitted) -> Result<WorkerReply, String> {
        let (generation, task) = (permitted.generation(), Task::of(permitted)?);
        let (agent, config) = (&task.agent, generation.config());
        let Worker(endpoint) = generation.worker(agent).ok_or_else(|| {
            format!("Agent `{agent}` has no task_url, so the gateway cannot carry a task to it.")
        })?;
        let hop = self.open_hop(permitted, &task).await.map_err(|error| {
            tracing::error!("cannot issue a chain token: {error}");
            format!("The task was not sent to `{agent}`, because the gateway's store is unavailable.")
        })?;
        let mut closing = Closing(self.shared.store.clone(), Some(hop.ticket));

        let body = json!({
            "chain_id": hop.chain_id,
            "delegator_agent_id": permitted.call().agent,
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
        let goes_on = outcome.as_ref().is_ok_and(|reply| reply.status == StatusCode::ACCEPTED);
        if let Some(ticket) = closing.1.clone().filter(|_| !goes_on) {
            Closing::close(self.shared.store.clone(), ticket).await;
        }
        closing.1 = None;
        outcome
    }
}
