//! Tokens go only where they belong, whatever a server says and however the configuration changes.

use std::io::ErrorKind;
use std::net::TcpListener;

use serde_json::json;

use super::{assert_has, failure, log_in, start, whoami};
use crate::support::{AGENT_KEY, Era, Issuer, ProtectedServer};

#[tokio::test]
async fn a_token_stays_with_its_url_and_its_issuer() {
    let (issuer, server, project) = start(json!({}), "").await;
    log_in(&project, &["notes"], "user").await;
    let (gateway, other_issuer, other_server) =
        tokio::join!(project.serve(), Issuer::start(json!({})), ProtectedServer::start(&issuer));
    let client = gateway.client("/mcp", AGENT_KEY, Era::Older).await;
    assert_eq!(whoami(&client, "notes__").await, "user");
    server.publish(json!({"authorization_servers": [other_issuer.url]})).await;
    server.reject_tokens().await;
    assert_eq!(whoami(&client, "notes__").await, "user");
    assert!(!other_issuer.process.stderr().contains("asked for"));

    project.configure(&other_server.table("notes"));
    gateway.reaches_generation(2).await;
    assert_has(&failure(&client, "notes__whoami").await, &["no account is connected"]);
    assert_eq!(other_server.tokens(), [""; 0]);
    assert_has(&project.run(&["logout", "notes"]).await.exits(0).stderr, &["and revoked its tokens"]);
}

#[tokio::test]
async fn unsafe_metadata_is_refused() {
    let (issuer, server, project) = start(json!({}), "").await;
    // It is the test's own socket, by an address that does not count as loopback.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    for scheme in ["http", "https"] {
        let url = format!("{scheme}://0.0.0.0:{}", listener.local_addr().unwrap().port());
        server.publish(json!({"authorization_servers": [url]})).await;
        assert_has(&project.run(&["login", "notes", "--no-browser"]).await.exits(1).stderr, &[&url]);
    }
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);

    server.publish(json!({"authorization_servers": [issuer.url], "resource": issuer.url})).await;
    assert_has(
        &project.run(&["login", "notes", "--no-browser"]).await.exits(1).stderr,
        &["resource mismatch"],
    );
}
