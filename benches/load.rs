//! An upstream that answers at once, and connections that call it without pause and check every reply.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::routing::post;
use axum::{Json, Router};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use crate::project::AGENT_KEY;

/// About 1 KB of ordinary prose.
pub(crate) fn text() -> String {
    "The ferry leaves at seven, and the harbour office keeps a list of what is on board.\n".repeat(12)
}

/// Starts the upstream, and returns its table for a configuration.
pub(crate) async fn upstream() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let table = format!("[upstreams.up]\nurl = \"http://{}/mcp\"\n", listener.local_addr().unwrap());
    let answer = async |Json(call): Json<Value>| {
        Json(
            json!({"jsonrpc": "2.0", "id": call["id"], "result": {"content": [{"type": "text", "text": text()}]}}),
        )
    };
    tokio::spawn(axum::serve(listener, Router::new().route("/mcp", post(answer))).into_future());
    table
}

#[derive(Default)]
pub(crate) struct Samples {
    pub(crate) times: Vec<Duration>,
    pub(crate) failed: u32,
}

/// Ends when it is dropped.
pub(crate) struct Load {
    samples: Arc<Mutex<Samples>>,
    _connections: JoinSet<()>,
}

impl Load {
    pub(crate) fn start(gateway_url: &str, connections: u64, arguments: &Value) -> Self {
        let (samples, mut tasks) = (Arc::<Mutex<Samples>>::default(), JoinSet::new());
        for first in 0..connections {
            let (samples, url, arguments) =
                (samples.clone(), format!("{gateway_url}/mcp/up"), arguments.clone());
            tasks.spawn(async move {
                let (client, expected) = (reqwest::Client::new(), text());
                for id in (first..).step_by(connections as usize) {
                    let params = json!({"name": "read", "arguments": arguments});
                    let call = json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params});
                    let started = Instant::now();
                    let request =
                        client.post(&url).bearer_auth(AGENT_KEY).header("accept", "application/json");
                    let reply = async { request.json(&call).send().await?.json::<Value>().await }.await;
                    let right = reply.is_ok_and(|reply| {
                        reply["id"] == id && reply["result"]["content"][0]["text"] == expected
                    });
                    let mut samples = samples.lock();
                    samples.times.push(started.elapsed());
                    samples.failed += u32::from(!right);
                }
            });
        }
        Self { samples, _connections: tasks }
    }

    /// The calls since it was last asked.
    pub(crate) fn take(&self) -> Samples {
        std::mem::take(&mut self.samples.lock())
    }
}

impl Samples {
    pub(crate) fn add(&mut self, other: Self) {
        self.times.extend(other.times);
        self.failed += other.failed;
    }
}
