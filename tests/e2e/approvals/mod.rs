//! Calls that are held until a person approves them.

mod binding;
mod deciding;
mod once;
mod waiting;
mod webhook;

use serde_json::{Value, json};

use crate::support::{Gateway, Project, rule, with_timeout};

/// Longer than any test, so that a call ends only for the reason under test.
const FOR_EVER: u32 = 3600;

/// Configuration that holds calls of `tools` by the rule `ask`, and keeps them open for `seconds`.
pub(crate) fn holding(tools: &str, seconds: u32) -> String {
    format!("[approvals]\nwait_seconds = {seconds}\n{}", rule("ask", tools, "hold"))
}

/// The requests that `approvals list` has.
async fn pending(project: &Project) -> Vec<Value> {
    project.run(&["approvals", "list", "--json"]).await.exits(0).json_lines()
}

/// Waits until a request is pending, and returns its id.
async fn next_request(project: &Project) -> String {
    let listed = async {
        loop {
            if let Some(request) = pending(project).await.pop() {
                return request["id"].as_str().unwrap().to_owned();
            }
        }
    };
    with_timeout("a request for approval", listed).await
}

pub(crate) async fn approve(project: &Project, id: &str) {
    project.run(&["approvals", "approve", id]).await.exits(0);
}

/// The id of the request that `decision`, which must be a hold, waits for.
#[track_caller]
pub(crate) fn held(decision: &Value) -> String {
    assert_eq!([&decision["verdict"], &decision["reason"]], ["hold", "approval_pending"], "{decision}");
    decision["detail"]["approval_id"].as_str().unwrap().to_owned()
}

/// The decision on a mail to `recipient`.
async fn mail(gateway: &Gateway, recipient: &str) -> Value {
    gateway.evaluate(json!({"tool": "mail__send", "arguments": {"to": recipient}})).await
}
