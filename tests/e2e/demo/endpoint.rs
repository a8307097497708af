//! A local server that speaks the chat-completions protocol, and refuses requests that break it.

use std::sync::Arc;

use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::net::TcpListener;

use super::MODEL_KEY;
use crate::support::EventLog;

pub(crate) struct Endpoint {
    pub(crate) url: String,
    pub(crate) requests: EventLog<Value>,
}

impl Endpoint {
    /// `answer` gets each sound request, and how many came before it.
    pub(crate) async fn start(answer: impl Fn(&Value, usize) -> Response + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        let (requests, answer) = (EventLog::new(), Arc::new(answer));
        let event_log = requests.clone();
        let complete = async move |headers: HeaderMap, Json(request): Json<Value>| {
            let earlier = event_log.all().len();
            event_log.push(request.clone());
            if headers.get("authorization").is_none_or(|sent| *sent != format!("Bearer {MODEL_KEY}")) {
                return error(
                    401,
                    &format!("Incorrect key: {:?}", headers.get("authorization").map(|key| key.to_str())),
                );
            }
            fault(&request).map_or_else(|| answer(&request, earlier), |fault| error(400, fault))
        };
        let routes = Router::new().route("/v1/chat/completions", post(complete));
        tokio::spawn(axum::serve(listener, routes).into_future());
        Self { url, requests }
    }
}

fn fault(request: &Value) -> Option<&'static str> {
    let is_function = |tool: &Value| {
        let function = &tool["function"];
        tool["type"] == "function"
            && function["name"].is_string()
            && function["parameters"]["type"] == "object"
    };
    if request["model"] != "local" || !request["tools"].as_array().into_iter().flatten().all(is_function) {
        return Some("unknown model or bad tools");
    }
    let mut open = Vec::new();
    for message in request["messages"].as_array().unwrap() {
        if message["role"] == "tool" {
            if open.pop() != Some(&message["tool_call_id"]) || !message["content"].is_string() {
                return Some("a tool message answers no call");
            }
        } else if let Some(calls) = message["tool_calls"].as_array() {
            if calls.iter().any(|call| call["extra_content"] != "signed") {
                return Some("a call has lost its signature");
            }
            open.extend(calls.iter().rev().map(|call| &call["id"]));
        }
    }
    (!open.is_empty()).then_some("a call has no answer")
}

pub(crate) fn error(status: u16, message: &str) -> Response {
    (StatusCode::from_u16(status).unwrap(), Json(json!({"error": {"message": message}}))).into_response()
}

pub(super) fn busy(retry_after: &'static str) -> Response {
    ([("retry-after", retry_after)], error(429, "slow down")).into_response()
}

pub(super) fn completion(message: Value, finish_reason: &str) -> Response {
    let choice = json!({"index": 0, "message": message, "finish_reason": finish_reason});
    Json(json!({"id": "1", "object": "chat.completion", "created": 0, "model": "local", "choices": [choice]}))
        .into_response()
}

pub(crate) fn says(text: &str) -> Response {
    completion(json!({"role": "assistant", "content": text}), "stop")
}

/// Calls of tools, by name and the text of the arguments.
pub(super) fn calls(calls: &[(&str, &str)]) -> Response {
    let call = |(number, (name, arguments)): (usize, &(&str, &str))| {
        let function = json!({"name": name, "arguments": arguments});
        json!({"id": format!("call_{number}"), "type": "function", "function": function, "extra_content": "signed"})
    };
    let calls: Vec<_> = calls.iter().enumerate().map(call).collect();
    completion(json!({"role": "assistant", "content": null, "tool_calls": calls}), "tool_calls")
}

/// What the tools have answered so far.
pub(super) fn results(request: &Value) -> Vec<&str> {
    let messages = request["messages"].as_array().unwrap().iter();
    messages
        .filter(|message| message["role"] == "tool")
        .map(|message| message["content"].as_str().unwrap())
        .collect()
}
