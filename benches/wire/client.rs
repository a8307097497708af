//! Makes calls, each with an id that no other has, and checks every reply.

use std::net::SocketAddr;
use std::process::Stdio;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use futures_util::future::try_join_all;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::process::{Child, ChildStdin, ChildStdout, Command};

use super::http::Connection;
use super::results;
use crate::project::AGENT_KEY;

static CALLS: AtomicUsize = AtomicUsize::new(1);

const INITIALIZE: &str = r#"{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}"#;
const INITIALIZED: &str = r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#;

/// A `tools/call` of `read`, which asks for a result of some size.
pub(crate) struct Call {
    id: usize,
    kilobytes: usize,
    pub(crate) text: String,
}

impl Call {
    pub(crate) fn new(kilobytes: usize) -> Self {
        Self::in_folder("/workspace", kilobytes)
    }

    pub(crate) fn in_folder(folder: &str, kilobytes: usize) -> Self {
        let id = CALLS.fetch_add(1, Ordering::Relaxed);
        let text = format!(
            r#"{{"jsonrpc":"2.0","id":{id},"method":"tools/call","params":{{"name":"read","arguments":{{"path":"{folder}/notes-{id}.md","kilobytes":{kilobytes},"page":{id}}}}}}}"#
        );
        Self { id, kilobytes, text }
    }

    /// A call for 1 KB with one more argument, whose value is the JSON text `value`.
    pub(crate) fn with_argument(key: &str, value: &str) -> Self {
        let call = Self::new(1);
        Self { text: call.text.replace(r#""page":"#, &format!(r#""{key}":{value},"page":"#)), ..call }
    }

    /// A call for 1 KB that first asks for this many progress notifications.
    pub(crate) fn with_progress(notes: usize) -> Self {
        let call = Self::with_argument("notes", &notes.to_string());
        Self { text: call.text.replace(r#""name":"#, r#""_meta":{"progressToken":1},"name":"#), ..call }
    }

    pub(crate) fn is_answered_by(&self, reply: &str) -> bool {
        results::is_reply(reply, self.id, results::wanted(self.kilobytes, self.id))
    }

    /// Whether `reply` is to this call and says `why`.
    pub(crate) fn is_refused_by(&self, reply: &str, why: &str) -> bool {
        reply.contains(why) && serde_json::from_str(reply).is_ok_and(|it: Value| it["id"] == self.id)
    }
}

/// The URL that calls are posted to, the key that they carry, and the check of a reply.
#[derive(Clone, Copy)]
pub(crate) struct Endpoint {
    pub(crate) address: SocketAddr,
    pub(crate) path: &'static str,
    pub(crate) key: &'static str,
    pub(crate) is_right: fn(&Call, &str) -> bool,
}

impl Endpoint {
    pub(crate) fn new(address: SocketAddr, path: &'static str) -> Self {
        Self { address, path, key: AGENT_KEY, is_right: Call::is_answered_by }
    }

    pub(crate) async fn connect(self) -> HttpClient {
        let Self { address, path, key, is_right } = self;
        let head = format!(
            "POST {path} HTTP/1.1\r\nhost: {address}\r\nauthorization: Bearer {key}\r\n\
             accept: application/json, text/event-stream\r\nmcp-protocol-version: 2025-11-25"
        );
        HttpClient { connection: Connection::new(TcpStream::connect(address).await.unwrap()), head, is_right }
    }

    /// The time of each call that `connections` make without pause, for `time` or until each has made one.
    pub(crate) async fn load(self, connections: usize, kilobytes: usize, time: Duration) -> Vec<Duration> {
        let end = Instant::now() + time;
        let calling = move || async move {
            let (mut client, mut times) = (self.connect().await, Vec::new());
            while times.is_empty() || Instant::now() < end {
                times.push(client.call(&Call::new(kilobytes)).await);
            }
            times
        };
        try_join_all((0..connections).map(|_| tokio::spawn(calling()))).await.unwrap().concat()
    }
}

pub(crate) struct HttpClient {
    connection: Connection,
    head: String,
    is_right: fn(&Call, &str) -> bool,
}

impl HttpClient {
    pub(crate) async fn send(&mut self, call: &Call) {
        self.connection.write(&self.head, &[&call.text]).await.unwrap();
    }

    pub(crate) async fn reply(&mut self) -> &str {
        self.connection.read().await.unwrap().1
    }

    /// Sends any message, and returns the body of the reply.
    pub(crate) async fn exchange(&mut self, message: &str) -> std::io::Result<&str> {
        self.connection.write(&self.head, &[message]).await?;
        Ok(self.connection.read().await?.1)
    }

    /// The first bytes of the next reply, with its head.
    pub(crate) async fn start_of_reply(&mut self) -> String {
        self.connection.read_start().await.unwrap()
    }

    /// Makes a call, checks its reply, and returns how long it took.
    pub(crate) async fn call(&mut self, call: &Call) -> Duration {
        let (started, is_right) = (Instant::now(), self.is_right);
        self.send(call).await;
        let reply = self.reply().await;
        let time = started.elapsed();
        assert!(is_right(call, reply), "{:.500} got {reply:.2000}", call.text);
        time
    }
}

pub(crate) struct StdioClient {
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    line: String,
    child: Child,
    /// The result of `initialize`.
    pub(crate) server: Value,
}

impl StdioClient {
    /// Returns once the server has answered `initialize`.
    pub(crate) async fn start(command: &mut Command) -> Self {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).kill_on_drop(true);
        let mut child = command.spawn().unwrap();
        let (input, output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
        let output = BufReader::with_capacity(64 << 10, output);
        let mut client = Self { input, output, line: String::new(), child, server: Value::Null };
        client.send(INITIALIZE).await;
        client.server = client.result(0).await.unwrap_or_default();
        assert!(client.server["serverInfo"].is_object(), "{command:?} answered {}", client.line);
        client.send(INITIALIZED).await;
        client
    }

    /// Makes a request that must succeed, and returns its result.
    pub(crate) async fn request(&mut self, method: &str, params: Value) -> Value {
        let id = CALLS.fetch_add(1, Ordering::Relaxed);
        let request = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).to_string();
        self.send(&request).await;
        let result = self.result(id).await;
        assert!(result.is_some(), "{request:.500} got {:.2000}", self.line);
        result.unwrap()
    }

    /// Passes over the server's own messages. None if it answers with an error, or ends.
    async fn result(&mut self, id: usize) -> Option<Value> {
        loop {
            self.line.clear();
            self.output.read_line(&mut self.line).await.unwrap();
            let mut message: Value = serde_json::from_str(&self.line).ok()?;
            if message["id"] == id && message["method"].is_null() {
                return message.get_mut("result").map(Value::take);
            }
        }
    }

    /// Ends the session as a client does, and waits for the server to exit.
    pub(crate) async fn close(mut self) {
        drop(self.input);
        self.child.wait().await.unwrap();
    }

    async fn send(&mut self, message: &str) {
        self.input.write_all(format!("{message}\n").as_bytes()).await.unwrap();
    }

    async fn ask(&mut self, request: &str) {
        self.send(request).await;
        self.line.clear();
        self.output.read_line(&mut self.line).await.unwrap();
    }

    /// The time of each call that it makes, one after another, for `time` or until it has made one.
    pub(crate) async fn load(&mut self, kilobytes: usize, time: Duration) -> Vec<Duration> {
        let (end, mut times) = (Instant::now() + time, Vec::new());
        while times.is_empty() || Instant::now() < end {
            let (call, started) = (Call::new(kilobytes), Instant::now());
            self.ask(&call.text).await;
            times.push(started.elapsed());
            assert!(call.is_answered_by(&self.line), "{} got {:.2000}", call.text, self.line);
        }
        times
    }
}
