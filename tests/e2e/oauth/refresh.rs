//! Refreshing tokens. The provider ends the whole grant if a refresh token is used twice.

use futures_util::future::join_all;
use serde_json::json;

use super::{assert_has, failure, log_in, start, whoami};
use crate::fleet::servers::{Postgres, are_installed};
use crate::fleet::{MASTER_KEY, SHARED};
use crate::support::{AGENT_KEY, Era, Issuer, Project, ProtectedServer, notification};

const REFRESHED: &str = "granted refresh_token";

async fn two_gateways_refresh_once(issuer: &Issuer, server: &ProtectedServer, project: &Project) {
    log_in(project, &["notes"], "user").await;
    let gateways = [project.serve().await, project.serve().await];
    let clients =
        join_all(gateways.iter().map(|gateway| gateway.client("/mcp", AGENT_KEY, Era::Older))).await;
    for round in 0..=3 {
        let names = join_all(clients.iter().cycle().take(40).map(|client| whoami(client, "notes__"))).await;
        assert_eq!(names, ["user"; 40]);
        assert_eq!(issuer.process.stderr().matches(REFRESHED).count(), round);
        server.reject_tokens().await;
    }
}

#[tokio::test]
async fn once_for_two_gateways_on_sqlite() {
    let (issuer, server, project) = start(json!({}), "").await;
    two_gateways_refresh_once(&issuer, &server, &project).await;
}

#[tokio::test]
async fn once_for_two_gateways_on_postgresql() {
    let Some(postgres) = are_installed().then(Postgres::new) else { return };
    let (postgres, (issuer, server, project)) = tokio::join!(postgres, start(json!({}), SHARED));
    let project =
        project.with_variable("STORE", &postgres.url()).with_variable("WARDPOST_MASTER_KEY", MASTER_KEY);
    two_gateways_refresh_once(&issuer, &server, &project).await;
}

#[tokio::test]
async fn tokens_are_replaced_under_load_with_no_rejection() {
    let (issuer, server, project) = start(json!({"seconds": 2}), "").await;
    let gateways = [project.serve().await, project.serve().await];
    log_in(&project, &["notes"], "user").await;
    let clients =
        join_all(gateways.iter().map(|gateway| gateway.client("/mcp", AGENT_KEY, Era::Older))).await;
    while server.tokens().len() < 3 {
        let names = join_all(clients.iter().cycle().take(4).map(|client| whoami(client, "notes__"))).await;
        assert_eq!(names, ["user"; 4]);
    }
    assert!(!issuer.process.stderr().contains("refused"));
}

#[tokio::test]
async fn neither_an_outage_nor_a_cancelled_call_loses_the_connection() {
    let (issuer, server, project) = start(json!({}), "").await;
    log_in(&project, &["notes"], "user").await;
    let gateway = project.serve().await;
    let client = gateway.client("/mcp/notes", AGENT_KEY, Era::Older).await;
    assert_eq!(whoami(&client, "").await, "user");

    issuer.set_token_endpoint("down").await;
    server.reject_tokens().await;
    assert_has(&failure(&client, "whoami").await, &["its authorization server is unavailable"]);
    issuer.set_token_endpoint("up").await;
    assert_eq!(whoami(&client, "").await, "user");

    issuer.set_token_endpoint("held").await;
    server.reject_tokens().await;
    let id = client.begin("tools/call", json!({"name": "whoami"})).await;
    issuer.process.says("holding a token request").await;
    client.tell(&notification("notifications/cancelled", json!({"requestId": id}))).await;
    issuer.set_token_endpoint("up").await;
    for _ in 0..2 {
        assert_eq!(whoami(&client, "").await, "user");
        server.reject_tokens().await;
    }

    issuer.set_token_endpoint("revoked").await;
    assert_has(&failure(&client, "whoami").await, &["expired or was revoked", "`wardpost login notes`"]);
    assert_has(&project.run(&["login"]).await.exits(0).stdout, &["has expired or was revoked"]);
    assert!(!gateway.process.stderr().contains("refresh_token="));
}
