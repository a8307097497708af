//! A message that reached the upstream, and the ways to answer it.

use std::fmt;
use std::ops::Deref;

use axum::http::HeaderMap;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use crate::support::{Era, Message, notification, with_timeout};

/// The channel back to the gateway: one HTTP response, or a child's stdout.
pub(super) type ReplySender = mpsc::UnboundedSender<Output>;

pub(super) enum Output {
    /// Over HTTP, an event of a stream that stays open.
    Message(Vec<u8>),
    /// Over HTTP, the last event, or a plain body if nothing came before it.
    Answer(Vec<u8>),
    /// Over HTTP, a failure with no JSON-RPC in it.
    Status(u16),
}

#[derive(Clone)]
pub(crate) struct Received {
    pub(super) message: Message,
    pub(super) era: Era,
    pub(super) sender: ReplySender,
    /// The request's HTTP headers, which are empty over stdio.
    pub(crate) headers: HeaderMap,
}

impl Received {
    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(|value| value.to_str().unwrap())
    }

    /// Whether both came to one child, or in one HTTP session.
    pub(crate) fn shares_session_with(&self, other: &Self) -> bool {
        let session = self.header("mcp-session-id");
        self.sender.same_channel(&other.sender)
            || (session.is_some() && session == other.header("mcp-session-id"))
    }

    pub(super) fn is_puppet_call(&self) -> bool {
        self.method() == "tools/call" && self["params"]["name"] == "puppet"
    }

    /// The response that carries `result` in this upstream's era.
    pub(crate) fn response(&self, mut result: Value) -> Value {
        if self.era == Era::Newer && result.get("resultType").is_none() {
            result["resultType"] = "complete".into();
        }
        json!({"jsonrpc": "2.0", "id": self["id"], "result": result})
    }

    pub(crate) fn reply(&self, result: Value) {
        self.reply_raw(self.response(result).to_string());
    }

    pub(crate) fn fail(&self, code: i64, message: &str) {
        let error = json!({"code": code, "message": message});
        self.reply_raw(json!({"jsonrpc": "2.0", "id": self["id"], "error": error}).to_string());
    }

    pub(crate) fn reply_raw(&self, bytes: impl Into<Vec<u8>>) {
        self.put(Output::Answer(bytes.into()));
    }

    pub(crate) fn reply_with_status(&self, status: u16) {
        self.put(Output::Status(status));
    }

    pub(crate) fn notify(&self, method: &str, params: Value) {
        self.send_raw(notification(method, params).to_string());
    }

    /// Makes a request of the client while this one is open.
    pub(crate) fn ask(&self, id: &str, method: &str, params: Value) {
        self.send_raw(json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).to_string());
    }

    /// Sends a line over stdio, or an event over HTTP.
    pub(crate) fn send_raw(&self, bytes: impl Into<Vec<u8>>) {
        self.put(Output::Message(bytes.into()));
    }

    /// Waits until the gateway closes this request's HTTP stream, or the child that got it has ended.
    pub(crate) async fn wait_until_closed(&self) {
        with_timeout("the upstream's stream to be closed", self.sender.closed()).await;
    }

    fn put(&self, output: Output) {
        if let Output::Message(bytes) | Output::Answer(bytes) = &output {
            eprintln!("upstream sends: {:.600}", String::from_utf8_lossy(bytes));
        }
        // A real server cannot tell either that nobody is listening any more.
        drop(self.sender.send(output));
    }
}

impl Deref for Received {
    type Target = Message;

    fn deref(&self) -> &Message {
        &self.message
    }
}

impl fmt::Debug for Received {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:?} {:?}", self.message, self.headers)
    }
}
