//! People, who call with a token of the configured issuer.

mod discovery;
mod policy;
mod records;
mod sessions;
mod tokens;

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{ADMIN_KEY, Gateway, Issuer, Message, Project};

const GROUPS: &str =
    "[groups.developers]\nmay_call = [\"up__*\"]\n[groups.readers]\nmay_call = [\"up__echo\"]\n";

/// A gateway at which people sign in, and their issuer.
struct Team {
    issuer: Issuer,
    project: Project,
    gateway: Gateway,
}

impl Team {
    /// `tables` follow the keys of `[auth]`.
    async fn start(tables: &str) -> Self {
        let issuer = Issuer::start(json!({})).await;
        let project = Project::with(&(issuer.table() + tables));
        Self { gateway: project.serve().await, issuer, project }
    }

    /// Replaces `tables`, and waits until they serve.
    async fn reconfigure(&self, tables: &str) {
        let next = self.gateway.status().await["generation"].as_u64().unwrap() + 1;
        self.project.configure(&(self.issuer.table() + tables));
        self.gateway.reaches_generation(next).await;
    }

    async fn token(&self, sub: &str, groups: &[&str]) -> String {
        self.issuer.token(json!({"sub": sub, "name": format!("Name of {sub}"), "groups": groups})).await
    }

    async fn ask(&self, token: &str, question: Value) -> Message {
        self.gateway.answer(self.gateway.post("/v1/evaluate", question.to_string()).bearer_auth(token)).await
    }

    /// `allow`, or why a call of `tool` is refused: a decision's reason or an HTTP status.
    async fn tries(&self, token: &str, tool: &str) -> String {
        let answer = self.ask(token, json!({"tool": tool})).await;
        let outcome = answer["reason"].as_str().or(answer["verdict"].as_str());
        outcome.map_or_else(|| answer.status.unwrap().to_string(), String::from)
    }

    async fn admin(&self, method: Method, path: &str) -> Message {
        self.gateway.answer(self.gateway.request(method, path).bearer_auth(ADMIN_KEY)).await
    }

    /// The output of a command that must succeed.
    async fn run(&self, arguments: &[&str]) -> String {
        self.project.run(arguments).await.exits(0).stdout
    }
}
