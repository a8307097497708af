//! Tool lists while the database is down.

use serde_json::json;

use super::servers::{Postgres, are_installed};
use super::{MASTER_KEY, SHARED};
use crate::support::{AGENT_KEY, Era, Project, Transport, Upstream};

#[tokio::test]
async fn without_postgres_a_listing_fails_and_its_return_is_announced() {
    let Some(postgres) = are_installed().then(Postgres::new) else { return };
    let mut postgres = postgres.await;
    let (older, newer) = tokio::join!(
        Upstream::start(Transport::Stdio, Era::Older),
        Upstream::start(Transport::Http, Era::Newer)
    );
    let project =
        Project::with(&format!("{SHARED}{}{}pin_tools = true\n", older.table("older"), newer.table("newer")))
            .with_variable("STORE", &postgres.url())
            .with_variable("WARDPOST_MASTER_KEY", MASTER_KEY);
    let gateway = project.serve().await;
    let mut clients = Vec::new();
    for (path, era, tools) in [
        ("/mcp", Era::Older, 6),
        ("/mcp", Era::Newer, 6),
        ("/mcp/older", Era::Older, 3),
        ("/mcp/newer", Era::Newer, 3),
    ] {
        let client = gateway.client(path, AGENT_KEY, era).await;
        client.listen().await;
        clients.push((client, tools));
    }

    postgres.stop().await;
    for (client, _) in &clients {
        let answer = client.request("tools/list", json!({})).await;
        assert_eq!(answer["error"]["data"]["wardpost/decision"]["reason"], "audit_unavailable", "{answer:?}");
    }

    postgres.start().await;
    for (client, tools) in &clients {
        client.receives("notifications/tools/list_changed").await;
        assert_eq!(client.tool_names().await.len(), *tools);
    }
}
