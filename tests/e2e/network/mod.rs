//! Networks and servers as they are: proxies, redirects, the HTTP+SSE transport, and settings from the environment.

mod proxies;
mod redirects;
mod sse;
mod variables;

use axum::Router;
use serde_json::json;
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use crate::support::{AGENT_KEY, Era, Gateway};

/// Serves `routes` until the second value is dropped. The first is `http://127.0.0.1:PORT`.
async fn serve(routes: Router) -> (String, JoinSet<()>) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (url, mut server) = (format!("http://{}", listener.local_addr().unwrap()), JoinSet::new());
    server.spawn(async move { axum::serve(listener, routes).await.unwrap() });
    (url, server)
}

async fn assert_echoes(gateway: &Gateway, upstream: &str, era: Era) {
    let client = gateway.client("/mcp", AGENT_KEY, era).await;
    assert_eq!(client.call(&format!("{upstream}__echo"), json!({"text": "hello"})).await.text(), "hello");
}

/// What a client is told when it cannot connect to `upstream`.
async fn failure_of(gateway: &Gateway, upstream: &str) -> String {
    let params = json!({"protocolVersion": Era::Older.version(), "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params});
    let request = gateway.post(&format!("/mcp/{upstream}"), request.to_string()).bearer_auth(AGENT_KEY);
    let answer = gateway.answer(request).await;
    if let Some(failure) = answer["error"]["message"].as_str() {
        return failure.to_owned();
    }
    // During an outage the handshake succeeds, and a call gives the cause.
    let client = gateway.client(&format!("/mcp/{upstream}"), AGENT_KEY, Era::Older).await;
    client.call("echo", json!({"text": "hello"})).await.failure().to_owned()
}
