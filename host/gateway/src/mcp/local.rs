//! The front door for an agent that runs inside this process.

use std::sync::Arc;

use serde_json::{Value, json};
use tokio::sync::mpsc;
use wardpost_mcp::Message;
use wardpost_model::json::{Json, Limits};
use wardpost_model::{Decision, FindingRecord, Origin, Payload};

use super::client::{Client, Door, Route};
use super::handling::Handling;
use crate::{Claims, Gateway, Request, Target};

/// An agent of this process. It gets what a client of `/mcp` would, and is also told what the guards found.
pub struct LocalAgent(Arc<Client>);

/// What came through the pipeline.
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
        Self(Client::new(Door::new(gateway, Claims::default()), agent.to_owned(), Route::Combined, false))
    }

    /// The JSON-RPC response to a call of `<upstream>__<tool>`.
    pub async fn call(&self, tool: &str, arguments: Value) -> Guarded {
        let request = Message::request("local", "tools/call", &json!({"name": tool, "arguments": arguments}));
        // Nobody listens for progress.
        let (outbox, _) = mpsc::channel(1);
        match Handling::new(self.0.clone(), self.0.door.gateway.generation(), request, outbox).run().await {
            Some(reply) => Guarded { value: value_of(reply.message.json()), findings: reply.findings },
            None => Guarded { value: Value::Null, findings: Vec::new() },
        }
    }

    /// Has `texts` judged and recorded as one result of `target`. The value is an array like `texts`.
    pub async fn guard(&self, target: Target, texts: &[&str]) -> Result<Guarded, Box<Decision>> {
        let (gateway, array) = (&self.0.door.gateway, Json::from_value(&json!(texts)));
        let texts = Payload::new(array.root(), Limits::NONE).unwrap_or_else(|_| Payload::empty());
        let request = Request { agent: self.0.agent.clone(), target, arguments: Payload::empty() };
        let passed = gateway
            .judge_alone(gateway.generation(), request, &self.0.door.claims, Origin::Result, texts)
            .await?;
        Ok(Guarded { value: value_of(&passed.message), findings: passed.findings })
    }
}
