//! A server of the official SDK that needs the tokens of an [`Issuer`].

use serde_json::Value;

use super::{Issuer, Process};
use crate::peers::installed::node;

/// `tests/peers/protected.cjs`. Its tool `whoami` answers with the `sub` of the token that it is sent.
pub(crate) struct ProtectedServer {
    pub(crate) process: Process,
    pub(crate) url: String,
}

impl ProtectedServer {
    pub(crate) async fn start(issuer: &Issuer) -> Self {
        let process = Process::spawn(node("protected.cjs").arg(&issuer.url));
        let url = process.says("listening on ").await.rsplit(' ').next().unwrap().to_owned();
        Self { process, url }
    }

    /// An upstream's table for it, with only its URL.
    pub(crate) fn table(&self, name: &str) -> String {
        format!("[upstreams.{name}]\nurl = {:?}\n", self.url)
    }

    /// Each token that it has been sent, oldest first.
    pub(crate) fn tokens(&self) -> Vec<String> {
        self.process
            .stderr()
            .lines()
            .filter_map(|line| line.strip_prefix("was sent "))
            .map(String::from)
            .collect()
    }

    /// Has it answer 401 to all of those from now on.
    pub(crate) async fn reject_tokens(&self) {
        self.control("reject", &Value::Object(Default::default())).await;
    }

    /// Replaces these members of its protected resource metadata.
    pub(crate) async fn publish(&self, members: Value) {
        self.control("metadata", &members).await;
    }

    async fn control(&self, route: &str, body: &Value) {
        let request = reqwest::Client::new().post(self.url.replace("/mcp", &format!("/test/{route}")));
        request.json(body).send().await.unwrap().error_for_status().unwrap();
    }
}
