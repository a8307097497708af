//! The frontend for an agent that runs inside this process.

use std::sync::Arc;

use serde_json::{Value, json};
use tokio::sync::mpsc;
use wardpost_control::Gateway;
use wardpost_engine::{Caller, Refusal};
use wardpost_mcp::Message;
use wardpost_model::json::{Json, Limits, Node};
use wardpost_model::{Decision, FindingRecord, Payload, Principal};
use wardpost_policy::{CallRequest, Target};

use crate::client::{Client, Route};
use crate::context::RequestContext;
use crate::dispatch;
use crate::frontend::Frontend;

/// An agent of this process. It gets what a client of `/mcp` would, and is also told what the guards found.
pub struct LocalAgent(Arc<Client>);

/// What came through the engine.
pub struct Guarded {
    /// The value, with any redactions made.
    pub value: Value,
    /// What was found in it.
    pub findings: Vec<FindingRecord>,
}

fn value_of(json: &Json) -> Value {
    serde_json::from_str(json.as_str()).unwrap_or_default()
}

impl LocalAgent {
    /// Acts as `agent`, with no key.
    pub fn new(gateway: Gateway, agent: &str) -> Self {
        Self(Client::new(
            Frontend::new(gateway),
            Caller::new(Principal::agent(agent)),
            Route::Combined,
            false,
        ))
    }

    /// The JSON-RPC response to a call of `<upstream>__<tool>`.
    pub async fn call(&self, tool: &str, arguments: Value) -> Guarded {
        let request = Message::request("local", "tools/call", &json!({"name": tool, "arguments": arguments}));
        // Nobody listens for progress.
        let ((outbox, _), client) = (mpsc::channel(1), &self.0);
        let generation = client.frontend.gateway.generation();
        match dispatch::respond(RequestContext::new(
            client.clone(),
            generation,
            client.caller(),
            request,
            outbox,
        ))
        .await
        {
            Some(reply) => {
                Guarded { value: value_of(reply.response.message().json()), findings: reply.findings }
            }
            None => Guarded { value: Value::Null, findings: Vec::new() },
        }
    }

    /// Has `texts` judged and recorded as one result of `target`. The value is an array like `texts`.
    pub async fn guard(&self, target: Target, texts: &[&str]) -> Result<Guarded, Box<Decision>> {
        let (frontend, array) = (&self.0.frontend, Json::from_value(&json!(texts)));
        let (generation, request) = (frontend.gateway.generation(), CallRequest::without_arguments(target));
        let (engine, policy) = (frontend.engine(), generation.policy());
        let read = |texts: Node<'_>| Payload::new(texts, Limits::NONE);
        let refusal = match engine
            .screen_reported_result(policy, &self.0.caller(), request, array.root(), read)
            .await
        {
            Ok(Ok((_, screened))) => {
                let (message, findings) = screened.into_parts();
                return Ok(Guarded { value: value_of(&message), findings });
            }
            Ok(Err(refusal)) => refusal,
            Err(error) => Refusal::unreadable(policy, &error),
        };
        Err(Box::new(refusal.into_decision()))
    }
}
