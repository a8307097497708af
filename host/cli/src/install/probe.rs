//! Asks remote servers whether they answer without a sign-in, since a client's own tokens do not pass to `wrap`.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use futures_util::{StreamExt, stream};
use http::header::CONTENT_TYPE;
use http::{HeaderMap, Method, StatusCode};
use serde_json::json;
use tokio::time::timeout;
use wardpost_http_client::Endpoint;
use wardpost_install::Probes;
use wardpost_mcp::protocol::{LEGACY_VERSION, implementation};

/// A person is waiting, and a server that is left out can be wrapped by the next run.
const TIMEOUT: Duration = Duration::from_secs(5);

/// More than most clients have, and few enough for any limit on open files.
const AT_ONCE: usize = 64;

const SESSION_HEADER: &str = "mcp-session-id";

pub(super) async fn all(urls: BTreeSet<String>) -> Probes {
    let probe = async |url: String| {
        let outcome = timeout(TIMEOUT, initialize(&url)).await;
        let outcome = outcome.unwrap_or_else(|_| Err(unknown(format!("did not answer in {TIMEOUT:?}"))));
        (url, outcome)
    };
    stream::iter(urls).map(probe).buffer_unordered(AT_ONCE).collect().await
}

fn unknown(cause: impl std::fmt::Display) -> String {
    format!("it may need the client's sign-in, and {cause}")
}

async fn initialize(url: &str) -> Result<(), String> {
    let headers = [("accept", "application/json, text/event-stream"), ("content-type", "application/json")];
    let headers = BTreeMap::from(headers.map(|(name, value)| (name.to_owned(), value.to_owned())));
    let endpoint = Endpoint::new(url, &headers, None).map_err(|error| error.to_string())?;
    let params =
        json!({"protocolVersion": LEGACY_VERSION, "capabilities": {}, "clientInfo": implementation()});
    let request = json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params});
    let response =
        endpoint.send(Method::POST, HeaderMap::new(), request.to_string().into()).await.map_err(unknown)?;

    if let Some(session) = response.headers().get(SESSION_HEADER) {
        let mut headers = HeaderMap::new();
        headers.insert(SESSION_HEADER, session.clone());
        let _ = endpoint.send(Method::DELETE, headers, Default::default()).await;
    }
    let kind = response.headers().get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok()).unwrap_or_default();
    let is_mcp = kind.starts_with("application/json") || kind.starts_with("text/event-stream");
    match response.status() {
        // A server of the newer protocol alone refuses `initialize`.
        StatusCode::OK | StatusCode::BAD_REQUEST if is_mcp => Ok(()),
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => {
            Err("the client signs in to it, and Wardpost would not have that sign-in; see `wardpost login`"
                .into())
        }
        status => Err(format!("it did not answer as a Streamable HTTP server (HTTP status {status})")),
    }
}
