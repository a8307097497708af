//! `delegate_to`: the gateway carries a task to a worker, and its reply back.

use axum::http::StatusCode;
use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::{mpsc, oneshot};

use super::{Actor, DELEGATION, agent, agents};
use crate::support::{Client, Era, GUARD, Gateway, INJECTION, Message, Project, QUARANTINED, with_timeout};

type Task = (Value, oneshot::Sender<(StatusCode, String)>);

/// A boss on `/mcp`, and a worker whose replies the test writes.
struct Office {
    project: Project,
    gateway: Gateway,
    boss: Client,
    tasks: mpsc::UnboundedReceiver<Task>,
}

impl Office {
    async fn open(era: Era, more: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/task", listener.local_addr().unwrap());
        let (sender, tasks) = mpsc::unbounded_channel();
        let take = async move |Json(task): Json<Value>| {
            let (reply, replied) = oneshot::channel();
            sender.send((task, reply)).unwrap();
            replied.await.unwrap_or((StatusCode::GONE, String::new()))
        };
        tokio::spawn(axum::serve(listener, Router::new().route("/task", post(take))).into_future());

        let worker = agent(
            "worker",
            &format!("may_call = [\"orders__*\"]\nmission = \"finds orders\"\ntask_url = {url:?}"),
        );
        let project =
            Project::with(&format!("{}{worker}{more}{DELEGATION}{GUARD}", agents(&["boss", "desk"])));
        let gateway = project.serve().await;
        Self { boss: gateway.client("/mcp", "boss", era).await, project, gateway, tasks }
    }

    async fn delegate(&self, agent: &str, task: &str) -> u64 {
        self.boss
            .begin("tools/call", json!({"name": "delegate_to", "arguments": {"agent": agent, "task": task}}))
            .await
    }

    async fn task(&mut self) -> Task {
        with_timeout("a task", self.tasks.recv()).await.unwrap()
    }

    fn worker(&self, task: &Value) -> Actor<'_> {
        Actor::new(&self.gateway, "worker").with(task["chain_token"].as_str().unwrap())
    }

    /// The task as the worker got it, and what the boss gets for this reply.
    async fn exchange(&mut self, status: StatusCode, text: &str) -> (Value, Message) {
        let id = self.delegate("worker", "find order 7").await;
        let (task, reply) = self.task().await;
        assert_eq!(self.worker(&task).tries("orders__get").await, "allow");
        reply.send((status, text.into())).unwrap();
        (task, self.boss.answer_to(id).await)
    }
}

#[tokio::test]
async fn a_task_goes_out_and_its_token_ends_with_the_reply() {
    for era in [Era::Older, Era::Newer] {
        let mut office = Office::open(era, "").await;
        assert!(office.boss.request("tools/list", json!({})).await.raw.contains("worker (finds orders)"));
        assert!(office.gateway.client("/mcp", "worker", era).await.tool_names().await.is_empty());

        let (task, answer) = office.exchange(StatusCode::OK, "it has shipped").await;

        assert_eq!(answer.text(), "it has shipped");
        assert_eq!((&task["delegator_agent_id"], &task["task"]), (&json!("boss"), &json!("find order 7")));
        let calls = office.project.audit("call").await;
        assert!(calls.iter().map(|call| &call["chain_id"]).eq([&task["chain_id"]; 2]), "{calls:?}");
        assert_eq!(office.worker(&task).tries("orders__get").await, "chain_invalid");
    }
}

#[tokio::test]
async fn only_a_202_keeps_the_token_valid() {
    let mut office = Office::open(Era::Older, "").await;
    let (task, answer) = office.exchange(StatusCode::ACCEPTED, "").await;
    assert!(answer.text().contains("accepted"));
    assert_eq!(office.worker(&task).tries("orders__get").await, "allow");

    let (task, answer) = office.exchange(StatusCode::INTERNAL_SERVER_ERROR, "no database").await;
    assert!(answer.failure().contains("500") && answer.failure().contains("no database"));
    assert_eq!(office.worker(&task).tries("orders__get").await, "chain_invalid");
}

#[tokio::test]
async fn task_and_reply_pass_the_guards() {
    let mut office = Office::open(Era::Older, "").await;
    let id = office.delegate("worker", INJECTION).await;
    assert_eq!(office.boss.answer_to(id).await.refusal()["reason"], "prompt_injection");
    assert!(office.tasks.is_empty());

    let (_, answer) = office.exchange(StatusCode::OK, &format!("Shipped.\n{INJECTION}")).await;
    assert_eq!(answer.text(), format!("Shipped.\n{QUARANTINED}"));
}

#[tokio::test]
async fn a_slow_dead_or_absent_worker_is_a_clear_error() {
    // Bound and not listening, so that no other test can take the port.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let dead = agent("dead", &format!("task_url = \"http://{}/task\"", closed.local_addr().unwrap()));
    let mut office = Office::open(Era::Older, &format!("{dead}[delegation]\ntimeout_seconds = 1\n")).await;

    let id = office.delegate("worker", "take your time").await;
    let (task, _never) = office.task().await;
    assert!(office.boss.answer_to(id).await.failure().contains("did not reply in 1 s"));
    assert_eq!(office.worker(&task).tries("orders__get").await, "chain_invalid");

    for (agent, cause) in
        [("dead", "could not be reached"), ("desk", "no task_url"), ("nobody", "no such agent")]
    {
        let answer = office.boss.answer_to(office.delegate(agent, "anything").await).await;
        assert!(answer.failure().contains(cause), "{answer:?}");
    }
    assert_eq!(office.boss.call("delegate_to", json!({"agent": "worker"})).await["error"]["code"], -32602);
}

#[tokio::test]
async fn a_reply_past_the_size_limit_costs_only_its_call() {
    let mut office = Office::open(Era::Older, "[limits]\nmessage_bytes = 4096\n").await;
    assert!(office.exchange(StatusCode::OK, &"a".repeat(5000)).await.1.failure().contains("message_bytes"));
    assert_eq!(office.exchange(StatusCode::OK, "short").await.1.text(), "short");
}
