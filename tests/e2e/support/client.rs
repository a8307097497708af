//! An MCP client for either protocol version that sends exactly what a test gives it, over stdio or HTTP.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::{RequestBuilder, Response};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::ChildStdin;
use tokio::sync::Mutex;
use tokio::task::{AbortHandle, JoinSet};

use super::{Era, EventLog, Message, Process, notification, with_timeout};

pub(crate) struct Client {
    era: Era,
    connection: Connection,
    /// Every message received, on any stream.
    inbox: EventLog<Message>,
    next_id: AtomicU64,
    /// The tasks that read responses. Dropping these closes the client's streams.
    readers: Mutex<JoinSet<()>>,
}

enum Connection {
    Stdio(Mutex<Option<ChildStdin>>),
    Http { http: reqwest::Client, url: String, key: String, session: Arc<OnceLock<HeaderValue>> },
}

impl Client {
    pub(crate) async fn over_stdio(process: &mut Process, era: Era) -> Self {
        let client = Self::new(Connection::Stdio(Mutex::new(process.child.stdin.take())), era);
        let mut lines = BufReader::new(process.child.stdout.take().unwrap()).split(b'\n');
        let inbox = client.inbox.clone();
        client.readers.lock().await.spawn(async move {
            while let Ok(Some(line)) = lines.next_segment().await {
                record_message(&inbox, &line, None);
            }
            inbox.close();
        });
        client.handshake().await
    }

    pub(crate) async fn over_http(url: &str, key: &str, era: Era) -> Self {
        let http = reqwest::Client::builder().no_proxy().build().unwrap();
        Self::new(Connection::Http { http, url: url.into(), key: key.into(), session: Arc::default() }, era)
            .handshake()
            .await
    }

    fn new(connection: Connection, era: Era) -> Self {
        // Ids start high to leave the small ones to tests.
        Self { era, connection, inbox: EventLog::new(), next_id: 1000.into(), readers: Mutex::default() }
    }

    async fn handshake(self) -> Self {
        let answer = match self.era {
            Era::Older => {
                let params = json!({"protocolVersion": self.era.version(), "capabilities": capabilities(), "clientInfo": identity()});
                self.request("initialize", params).await
            }
            Era::Newer => self.request("server/discover", json!({})).await,
        };
        assert!(answer["result"].is_object(), "could not connect: {answer:?}");
        if self.era == Era::Older {
            self.tell(&notification("notifications/initialized", json!({}))).await;
        }
        self
    }

    /// The answer to `initialize` or `server/discover`.
    pub(crate) fn greeting(&self) -> Message {
        self.received().into_iter().find(|message| message["result"].is_object()).unwrap()
    }

    /// Builds a request, with the `_meta` that this client's era needs.
    pub(crate) fn compose(&self, id: impl Into<Value>, method: &str, mut params: Value) -> Value {
        if self.era == Era::Newer {
            let meta = &mut params["_meta"];
            meta["io.modelcontextprotocol/protocolVersion"] = self.era.version().into();
            meta["io.modelcontextprotocol/clientInfo"] = identity();
            meta["io.modelcontextprotocol/clientCapabilities"] = capabilities();
        }
        json!({"jsonrpc": "2.0", "id": id.into(), "method": method, "params": params})
    }

    /// Sends a request without waiting for its answer, and returns its id.
    pub(crate) async fn begin(&self, method: &str, params: Value) -> u64 {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        self.send(self.compose(id, method, params).to_string()).await;
        id
    }

    pub(crate) async fn request(&self, method: &str, params: Value) -> Message {
        self.answer_to(self.begin(method, params).await).await
    }

    pub(crate) async fn call(&self, tool: &str, arguments: Value) -> Message {
        self.request("tools/call", json!({"name": tool, "arguments": arguments})).await
    }

    /// The names in all pages of `tools/list`.
    pub(crate) async fn tool_names(&self) -> Vec<String> {
        let (mut names, mut params) = (Vec::new(), json!({}));
        loop {
            let page = self.request("tools/list", params).await;
            let tools = page["result"]["tools"].as_array().unwrap_or_else(|| panic!("no tools in {page:?}"));
            names.extend(tools.iter().map(|tool| tool["name"].as_str().unwrap().to_owned()));
            let Some(cursor) = page["result"]["nextCursor"].as_str() else { return names };
            params = json!({"cursor": cursor});
        }
    }

    /// Sends any bytes as one message. Over HTTP, aborting the handle closes that request's stream.
    pub(crate) async fn send(&self, bytes: impl AsRef<[u8]>) -> Option<AbortHandle> {
        self.send_with(bytes, &[]).await
    }

    /// Like [`Self::send`], with headers that replace those that the message calls for.
    pub(crate) async fn send_with(
        &self,
        bytes: impl AsRef<[u8]>,
        headers: &[(&str, &str)],
    ) -> Option<AbortHandle> {
        let bytes = bytes.as_ref();
        eprintln!("client sends: {:?}", Message::new(bytes, None));
        if let Connection::Stdio(stdin) = &self.connection {
            let (line, mut stdin) = ([bytes, b"\n"].concat(), stdin.lock().await);
            with_timeout("stdin to be read", stdin.as_mut().unwrap().write_all(&line)).await.unwrap();
            return None;
        }
        let headers: HeaderMap = headers
            .iter()
            .map(|(name, value)| (name.parse::<HeaderName>().unwrap(), value.parse().unwrap()))
            .collect();
        let request = self.post(bytes).headers(headers);
        let Connection::Http { session, .. } = &self.connection else { return None };
        let (session, inbox) = (session.clone(), self.inbox.clone());
        Some(self.readers.lock().await.spawn(async move {
            match request.send().await {
                Ok(response) => {
                    if let Some(id) = response.headers().get("mcp-session-id") {
                        session.get_or_init(|| id.clone());
                    }
                    read(response, inbox).await;
                }
                Err(error) => {
                    eprintln!("client's request failed: {error:?}");
                    inbox.close();
                }
            }
        }))
    }

    /// Sends a notification or response, and over HTTP waits until it is accepted.
    pub(crate) async fn tell(&self, message: &Value) {
        assert!(matches!(self.deliver(message.to_string()).await, None | Some(202)), "refused: {message}");
    }

    /// Sends a message that may get no answer. Over HTTP, waits for the status.
    pub(crate) async fn deliver(&self, text: String) -> Option<u16> {
        if matches!(self.connection, Connection::Stdio(_)) {
            self.send(text).await;
            return None;
        }
        Some(with_timeout("a status", self.post(text.as_bytes()).send()).await.unwrap().status().as_u16())
    }

    /// The POST that carries `bytes`, for a test that reads the response itself.
    pub(crate) fn post(&self, bytes: &[u8]) -> RequestBuilder {
        let mut request = self.http(reqwest::Method::POST).header("content-type", "application/json");
        if self.era == Era::Newer {
            let message = Message::new(bytes, None);
            request = request.header("mcp-method", message.method());
            if let Some(name) =
                ["name", "uri", "taskId"].iter().find_map(|key| message["params"][key].as_str())
            {
                request = request.header("mcp-name", name);
            }
        }
        request.body(bytes.to_vec())
    }

    /// A request with this client's key, version and session.
    pub(crate) fn http(&self, method: reqwest::Method) -> RequestBuilder {
        let Connection::Http { http, url, key, session } = &self.connection else {
            panic!("this client is on stdio")
        };
        let request = http
            .request(method, url)
            .bearer_auth(key)
            .header("accept", "application/json, text/event-stream")
            .header("mcp-protocol-version", self.era.version());
        session.get().into_iter().fold(request, |request, id| request.header("mcp-session-id", id))
    }

    /// Does what this era and transport need for changes of the tool list to arrive.
    pub(crate) async fn listen(&self) {
        if self.era == Era::Newer {
            self.begin("subscriptions/listen", json!({"notifications": {"toolsListChanged": true}})).await;
            self.receives("notifications/subscriptions/acknowledged").await;
        } else if matches!(self.connection, Connection::Http { .. }) {
            let response =
                with_timeout("a GET stream", self.http(reqwest::Method::GET).send()).await.unwrap();
            assert_eq!(response.status(), 200);
            self.readers.lock().await.spawn(read(response, self.inbox.clone()));
        }
    }

    /// Waits for the response with this id. An HTTP failure without an id counts, so that tests fail fast.
    pub(crate) async fn answer_to(&self, id: impl Into<Value>) -> Message {
        let id = id.into();
        self.next(&format!("the answer to {id}"), |message| {
            message.method().is_empty()
                && (message["id"] == id || message["id"].is_null() && message.status >= Some(400))
        })
        .await
    }

    /// Waits for a response with any id.
    pub(crate) async fn answer(&self) -> Message {
        self.next("an answer", |message| message.method().is_empty()).await
    }

    /// Waits for a request or notification.
    pub(crate) async fn receives(&self, method: &str) -> Message {
        self.next(&format!("{method} at the client"), |message| message.method() == method).await
    }

    pub(crate) async fn next(&self, what: &str, wanted: impl Fn(&Message) -> bool) -> Message {
        self.inbox.take(what, wanted).await
    }

    /// Every message received so far.
    pub(crate) fn received(&self) -> Vec<Message> {
        self.inbox.all()
    }

    /// Disconnects as a client should, by closing stdin or ending the session.
    pub(crate) async fn leave(&self) {
        match &self.connection {
            Connection::Stdio(stdin) => drop(stdin.lock().await.take()),
            Connection::Http { .. } => {
                drop(with_timeout("DELETE", self.http(reqwest::Method::DELETE).send()).await.unwrap())
            }
        }
    }
}

fn identity() -> Value {
    json!({"name": "test-client", "version": "1"})
}

fn capabilities() -> Value {
    json!({"sampling": {}, "elicitation": {}})
}

fn record_message(inbox: &EventLog<Message>, bytes: &[u8], status: Option<u16>) {
    let message = Message::new(bytes, status);
    eprintln!("client gets: {message:?}");
    inbox.push(message);
}

/// Delivers a JSON body, or each event of a stream as it comes.
async fn read(mut response: Response, inbox: EventLog<Message>) {
    let status = response.status().as_u16();
    let kind = response.headers().get("content-type");
    if !kind.is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream")) {
        if status != 202 {
            record_message(&inbox, &response.bytes().await.unwrap_or_default(), Some(status));
        }
        return;
    }
    let (mut line, mut data) = (Vec::new(), Vec::<Vec<u8>>::new());
    while let Ok(Some(chunk)) = response.chunk().await {
        for piece in chunk.split_inclusive(|&byte| byte == b'\n') {
            line.extend_from_slice(piece);
            let Some(whole) = line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n")) else { continue };
            if let Some(value) = whole.strip_prefix(b"data: ").or(whole.strip_prefix(b"data:")) {
                data.push(value.to_vec());
            } else if whole.is_empty() {
                let event = std::mem::take(&mut data).join(&b'\n');
                if !event.is_empty() {
                    record_message(&inbox, &event, Some(status));
                }
            }
            line.clear();
        }
    }
}
