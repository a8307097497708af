//! Chains of agents, and the labels and budgets that follow their work.

mod budgets;
mod labels;
mod rights;
mod tasks;
mod tokens;

use serde_json::{Value, json};
use wardpost_model::sha256_hex;

use crate::support::Gateway;

pub(crate) const DELEGATION: &str =
    "[[plugins]]\nname = \"delegation\"\nsource = \"builtin:delegation-rules\"\n";

/// The table of an agent whose key is its id.
pub(crate) fn agent(id: &str, settings: &str) -> String {
    format!("[agents.{id}]\nkey_sha256 = {:?}\n{settings}\n", sha256_hex(id))
}

/// Agents that may call everything.
pub(crate) fn agents(ids: &[&str]) -> String {
    ids.iter().map(|id| agent(id, "may_call = [\"*\"]")).collect()
}

/// An agent at a gateway, with what it claims in its headers.
#[derive(Clone)]
pub(crate) struct Actor<'a> {
    pub(crate) gateway: &'a Gateway,
    pub(crate) id: String,
    pub(crate) token: Option<String>,
    pub(crate) run: Option<&'a str>,
}

impl<'a> Actor<'a> {
    pub(crate) fn new(gateway: &'a Gateway, id: &str) -> Self {
        Self { gateway, id: id.into(), token: None, run: None }
    }

    pub(crate) fn with(&self, token: &str) -> Self {
        Self { token: Some(token.into()), ..self.clone() }
    }

    pub(crate) async fn post(&self, path: &str, body: Value) -> Value {
        let mut request = self.gateway.post(path, body.to_string()).bearer_auth(&self.id);
        for (name, value) in [("Wardpost-Chain", self.token.as_deref()), ("Wardpost-Run", self.run)] {
            request = if let Some(value) = value { request.header(name, value) } else { request };
        }
        (*self.gateway.answer(request).await).clone()
    }

    /// The reason why a call of `tool` is refused, or `allow`.
    pub(crate) async fn tries(&self, tool: &str) -> String {
        let decision = self.post("/v1/evaluate", json!({"tool": tool, "arguments": {}})).await;
        decision["reason"].as_str().or(decision["verdict"].as_str()).unwrap().to_owned()
    }

    pub(crate) async fn proposes(&self, delegate: &str) -> Value {
        self.post("/v1/delegations", json!({"agent": delegate, "task": "look up order 7"})).await
    }

    /// The delegate, with its token.
    pub(crate) async fn hands_to(&self, delegate: &str) -> Self {
        let decision = self.proposes(delegate).await;
        Self::new(self.gateway, delegate)
            .with(decision["chain_token"].as_str().unwrap_or_else(|| panic!("{decision}")))
    }
}
