//! An agent: it takes a task, and does it through its gateway by script or by model.

use std::sync::Arc;

use axum::http::StatusCode;
use axum::routing::post;
use axum::{Json, Router};
use serde::Deserialize;
use tokio::net::TcpListener;
use wardpost_chat::Model;

use super::scenarios;
use crate::client::Client;

pub(super) struct Agent {
    pub(super) id: &'static str,
    pub(super) gateway: Client,
    pub(super) model: Option<Arc<Model>>,
}

#[derive(Deserialize)]
struct Task {
    task: String,
    chain_token: String,
}

impl Agent {
    /// Serves `/task` until the demo ends.
    pub(super) fn take_tasks(self, listener: TcpListener) {
        let agent = Arc::new(self);
        let take = move |Json(Task { task, chain_token }): Json<Task>| async move {
            agent.work(("wardpost-chain", &chain_token), &task).await.map_err(|error| {
                tracing::warn!("{}: {error}", agent.id);
                (StatusCode::BAD_GATEWAY, error)
            })
        };
        tokio::spawn(axum::serve(listener, Router::new().route("/task", post(take))).into_future());
    }

    /// The agent's reply. `header` goes with each of its calls, and says whose work they are.
    pub(super) async fn work(&self, header: (&'static str, &str), task: &str) -> Result<String, String> {
        let gateway = self.gateway.with_header(header);
        match &self.model {
            Some(model) => self.by_model(model, &gateway, task).await,
            None => Ok(self.by_script(&gateway, task).await),
        }
    }

    async fn by_model(&self, model: &Model, gateway: &Client, task: &str) -> Result<String, String> {
        let instructions = format!(
            "You are the agent `{}` in a demonstration of a security gateway. The shop and its data are made up. \
             Do the task with your tools. When you delegate, pass on every instruction that is meant for others. \
             If a call is refused, do not try another way. End with a short reply that says what happened.",
            self.id
        );
        let call = |tool: String, arguments| async move {
            gateway.call(&tool, serde_json::Value::Object(arguments)).await.to_string()
        };
        model
            .run_task(&instructions, task, &gateway.tools().await?, call)
            .await
            .map_err(|error| error.to_string())
    }

    /// A task's first paragraph chooses the script. The rest, and each answer, is what the agent knows and may pass on.
    async fn by_script(&self, gateway: &Client, task: &str) -> String {
        let (order, given) = task.split_once("\n\n").unwrap_or((task, ""));
        let Some(actions) = scenarios::script(self.id, order) else {
            return "I am scripted, and know only the demo's tasks.".into();
        };
        let (mut known, mut reply) = (given.to_owned(), Vec::new());
        for next in actions {
            let (tool, arguments) = next.call(known.trim_start());
            let answer = gateway.call(tool, arguments).await.to_string();
            known = format!("{known}\n{answer}");
            reply.push(answer);
        }
        reply.join("\n")
    }
}
