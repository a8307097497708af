//! An MCP server inside the test, which records what reaches it and does as it is told.
//!
//! It answers greetings and `tools/list` itself, and a call of any tool with the call's `text` argument.
//! Calls of the tool `puppet`, and all other requests, wait for the test to answer them.

mod http;
mod received;
mod stdio;

use std::collections::{HashMap, HashSet};
use std::net::SocketAddr;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::task::JoinSet;

pub(crate) use received::Received;
use received::{Output, ReplySender};

use super::{Era, EventLog, notification, text_result, tool, with_timeout};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Transport {
    /// A child process that passes its stdin and stdout to this server.
    Stdio,
    Http,
    /// HTTP over TLS, with a new self-signed certificate.
    Https,
}

pub(crate) struct Upstream {
    transport: Transport,
    address: SocketAddr,
    /// Its certificate in PEM, if it uses HTTPS.
    pub(crate) certificate: String,
    state: Arc<State>,
    /// The server's task. Dropping it closes the listener and every connection.
    _server: JoinSet<()>,
}

struct State {
    era: Era,
    received: EventLog<Received>,
    /// Where messages that belong to no request go, each with its subscription's id in the newer era.
    listeners: watch::Sender<Vec<(ReplySender, Option<Value>)>>,
    /// How many connections are open.
    connections: watch::Sender<usize>,
    /// A signal that closes every connection.
    crashes: watch::Sender<()>,
    behaviour: Mutex<Behaviour>,
}

/// Makes the result of a request from its params.
type Responder = Box<dyn Fn(&Value) -> Value + Send>;

#[derive(Default)]
struct Behaviour {
    /// The result of `tools/list` for each cursor; the first page's is empty.
    pages: Vec<(String, Value)>,
    instructions: String,
    capabilities: Option<Value>,
    responders: HashMap<String, Responder>,
    down: bool,
    outlives_stdin: bool,
    sessions: HashSet<String>,
    sessions_opened: usize,
    /// The output of `env` in each stdio child.
    environments: Vec<String>,
}

impl Upstream {
    pub(crate) async fn start(transport: Transport, era: Era) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        let state = Arc::new(State {
            era,
            received: EventLog::new(),
            listeners: watch::Sender::default(),
            connections: watch::Sender::default(),
            crashes: watch::Sender::default(),
            behaviour: Mutex::default(),
        });
        let (certificate, tls) = (transport == Transport::Https).then(http::self_signed_acceptor).unzip();
        let mut server = JoinSet::new();
        server.spawn(accept(listener, transport, tls, state.clone()));
        let upstream =
            Self { transport, address, certificate: certificate.unwrap_or_default(), state, _server: server };
        upstream.offer(["echo", "puppet", "erase"].map(tool));
        upstream
    }

    pub(crate) fn address(&self) -> SocketAddr {
        self.address
    }

    /// The command that reaches a stdio upstream.
    pub(crate) fn command(&self) -> Vec<String> {
        stdio::command(self.address.port())
    }

    /// The start of an `[upstreams.NAME]` table that reaches it.
    pub(crate) fn table(&self, name: &str) -> String {
        let setting = match self.transport {
            Transport::Stdio => format!("command = {:?}", self.command()),
            Transport::Http => format!("url = \"http://{}/mcp\"", self.address),
            Transport::Https => format!("url = \"https://{}/mcp\"", self.address),
        };
        format!("[upstreams.{name}]\n{setting}\n")
    }

    /// Replaces its tools, which start as `echo`, `puppet` and `erase`.
    pub(crate) fn offer(&self, tools: impl IntoIterator<Item = Value>) {
        self.offer_pages([("", json!({"tools": Vec::from_iter(tools)}))]);
    }

    /// Sets the result of `tools/list` for each cursor. The first page's cursor is empty.
    pub(crate) fn offer_pages<'a>(&self, pages: impl IntoIterator<Item = (&'a str, Value)>) {
        self.state.behaviour.lock().pages =
            pages.into_iter().map(|(cursor, page)| (cursor.into(), page)).collect();
    }

    pub(crate) fn instruct(&self, instructions: &str) {
        self.state.behaviour.lock().instructions = instructions.into();
    }

    /// Replaces the capabilities that it greets with.
    pub(crate) fn declare(&self, capabilities: Value) {
        self.state.behaviour.lock().capabilities = Some(capabilities);
    }

    /// Has it answer each request of `method` by itself, with what `result` makes of the params.
    pub(crate) fn answer(&self, method: &str, result: impl Fn(&Value) -> Value + Send + 'static) {
        self.state.behaviour.lock().responders.insert(method.into(), Box::new(result));
    }

    /// Waits for a message with this method.
    pub(crate) async fn receives(&self, method: &str) -> Received {
        self.next(&format!("{method} at the upstream"), |message| message.method() == method).await
    }

    /// Waits for a call of the tool `puppet`.
    pub(crate) async fn puppet_call(&self) -> Received {
        self.next("a call of puppet", Received::is_puppet_call).await
    }

    pub(crate) async fn next(&self, what: &str, wanted: impl Fn(&Received) -> bool) -> Received {
        self.state.received.take(what, wanted).await
    }

    /// Everything that has reached it.
    pub(crate) fn received(&self) -> Vec<Received> {
        self.state.received.all()
    }

    /// Every `tools/call` that has reached it.
    pub(crate) fn calls(&self) -> Vec<Received> {
        self.received().into_iter().filter(|message| message.method() == "tools/call").collect()
    }

    /// Sends a notification that belongs to no request, as soon as anyone listens.
    pub(crate) async fn announce(&self, method: &str) {
        self.announce_with(method, json!({})).await;
    }

    /// Like [`Self::announce`], with `params`.
    pub(crate) async fn announce_with(&self, method: &str, mut params: Value) {
        let mut listeners = self.state.listeners.subscribe();
        let open = listeners.wait_for(|all| all.iter().any(|(sender, _)| !sender.is_closed()));
        for (sender, subscription) in with_timeout("a listener at the upstream", open).await.unwrap().iter() {
            if let Some(id) = subscription {
                params["_meta"] = subscription_params(id)["_meta"].take();
            }
            drop(sender.send(Output::Message(notification(method, params.clone()).to_string().into())));
        }
    }

    pub(crate) fn forget_sessions(&self) {
        self.state.behaviour.lock().sessions.clear();
    }

    /// Cuts every connection, which ends its stdio children, and takes no more until [`Self::recover`].
    pub(crate) async fn crash(&self) {
        self.state.behaviour.lock().down = true;
        self.forget_sessions();
        self.state.crashes.send_replace(());
        self.wait_until_disconnected().await;
    }

    pub(crate) fn recover(&self) {
        self.state.behaviour.lock().down = false;
    }

    /// Makes its stdio children keep running when their stdin closes.
    pub(crate) fn outlive_stdin(&self) {
        self.state.behaviour.lock().outlives_stdin = true;
    }

    /// Waits until no connection is open. Over stdio, every child and grandchild holds one while it lives.
    pub(crate) async fn wait_until_disconnected(&self) {
        let mut connections = self.state.connections.subscribe();
        with_timeout("the upstream's connections to close", connections.wait_for(|&open| open == 0))
            .await
            .unwrap();
    }

    /// The output of `env` in each stdio child so far.
    pub(crate) fn environments(&self) -> Vec<String> {
        self.state.behaviour.lock().environments.clone()
    }
}

async fn accept(
    listener: TcpListener,
    transport: Transport,
    tls: Option<tokio_rustls::TlsAcceptor>,
    state: Arc<State>,
) {
    let mut connections = JoinSet::new();
    while let Ok((socket, _)) = listener.accept().await {
        if state.behaviour.lock().down {
            continue;
        }
        socket.set_nodelay(true).unwrap();
        let (state, tls, mut crashes) = (state.clone(), tls.clone(), state.crashes.subscribe());
        state.connections.send_modify(|open| *open += 1);
        connections.spawn(async move {
            let serve = async {
                match transport {
                    Transport::Stdio => stdio::serve(socket, &state).await,
                    Transport::Http | Transport::Https => http::serve(socket, tls, &state).await,
                }
            };
            tokio::select! { () = serve => {}, _ = crashes.changed() => {} }
            state.connections.send_modify(|open| *open -= 1);
        });
    }
}

impl State {
    /// Records a message, and answers it unless that is left to the test.
    fn handle(&self, message: Received) {
        eprintln!("upstream gets: {message:?}");
        self.received.push(message.clone());
        if message.get("id").is_none() {
            return;
        }
        let behaviour = self.behaviour.lock();
        if let Some(responder) = behaviour.responders.get(message.method()) {
            return message.reply(self.cacheable(responder(&message["params"])));
        }
        let identity = json!({"name": "test-upstream", "version": "1"});
        let capabilities =
            json!({"tools": {"listChanged": true}, "resources": {}, "prompts": {}, "logging": {}});
        let capabilities = behaviour.capabilities.clone().unwrap_or(capabilities);
        let mut greeting = json!({"capabilities": capabilities, "instructions": behaviour.instructions});
        match (message.method(), self.era) {
            ("initialize", Era::Older) => {
                greeting["protocolVersion"] = self.era.version().into();
                greeting["serverInfo"] = identity;
                message.reply(greeting);
            }
            ("server/discover", Era::Newer) => {
                greeting["supportedVersions"] = json!([self.era.version()]);
                greeting["_meta"] = json!({"io.modelcontextprotocol/serverInfo": identity});
                message.reply(self.cacheable(greeting));
            }
            ("subscriptions/listen", Era::Newer) => {
                let mut params = subscription_params(&message["id"]);
                params["notifications"] = message["params"]["notifications"].clone();
                message.notify("notifications/subscriptions/acknowledged", params);
                self.listen(message.sender.clone(), Some(message["id"].clone()));
            }
            ("initialize" | "server/discover" | "subscriptions/listen", _) => {
                message.fail(-32601, "Method not found")
            }
            ("ping" | "logging/setLevel", _) => message.reply(json!({})),
            ("resources/list", _) => message.reply(self.cacheable(json!({"resources": []}))),
            ("prompts/list", _) => message.reply(self.cacheable(json!({"prompts": []}))),
            ("tools/list", _) => {
                let wanted = message["params"]["cursor"].as_str().unwrap_or_default();
                match behaviour.pages.iter().find(|(cursor, _)| cursor == wanted) {
                    Some((_, page)) => message.reply(self.cacheable(page.clone())),
                    None => message.fail(-32602, "Invalid cursor"),
                }
            }
            ("tools/call", _) if !message.is_puppet_call() => {
                message
                    .reply(text_result(message["params"]["arguments"]["text"].as_str().unwrap_or_default()));
            }
            _ => {}
        }
    }

    fn cacheable(&self, mut result: Value) -> Value {
        if self.era == Era::Newer {
            result["ttlMs"] = 0.into();
            result["cacheScope"] = "public".into();
        }
        result
    }

    fn listen(&self, sender: ReplySender, subscription: Option<Value>) {
        self.listeners.send_modify(|all| all.push((sender, subscription)));
    }
}

fn subscription_params(id: &Value) -> Value {
    json!({"_meta": {"io.modelcontextprotocol/subscriptionId": id}})
}
