//! Upstreams of the HTTP+SSE transport, on the official SDKs.

use serde_json::json;
use tokio::io::{AsyncBufReadExt, BufReader};

use super::{assert_echoes, failure_of};
use crate::peers::installed::{node, python};
use crate::support::{
    AGENT_KEY, Era, GUARD, Process, Project, Proxy, QUARANTINED, Transport, Upstream, notification,
    with_timeout,
};

/// The frontends, each with what stands before a tool's name.
const FRONTENDS: [(&str, &str); 2] = [("/mcp/up", ""), ("/mcp", "up__")];

/// Starts `tests/peers/sse.cjs`, and returns its URL too.
async fn typescript_server(arguments: &[&str]) -> (Process, String) {
    let server = Process::spawn(node("sse.cjs").args(arguments));
    let url = server.says("listening on ").await.rsplit(' ').next().unwrap().to_owned();
    (server, url)
}

fn table(name: &str, url: &str, settings: &str) -> String {
    format!("[upstreams.{name}]\nurl = {url:?}\n{settings}\n")
}

#[tokio::test]
async fn the_python_server_serves_clients_of_both_eras_with_or_without_the_setting() {
    let mut server = Process::spawn(python("fixture").arg("--sse"));
    let mut lines = BufReader::new(server.child.stdout.take().unwrap()).lines();
    let url = with_timeout("the server's URL", lines.next_line()).await.unwrap().unwrap();
    let project = Project::with(&(table("set", &url, "transport = \"sse\"") + &table("bare", &url, "")));
    let gateway = project.serve().await;

    for name in ["bare", "set"] {
        for era in [Era::Newer, Era::Older] {
            let client = gateway.client("/mcp", AGENT_KEY, era).await;
            assert!(
                client
                    .call(&format!("{name}__test_simple_text"), json!({}))
                    .await
                    .text()
                    .contains("A line of text.")
            );
        }
        let client = gateway.client(&format!("/mcp/{name}"), AGENT_KEY, Era::Older).await;
        let read = client.request("resources/read", json!({"uri": "test://static-text"})).await;
        assert_eq!(read["result"]["contents"][0]["uri"], "test://static-text", "{read:?}");
    }
}

#[tokio::test]
async fn questions_progress_cancels_and_changes_cross_as_on_other_transports() {
    let (server, url) = typescript_server(&[]).await;
    let project = Project::with(&(table("up", &url, "headers = { Authorization = \"made-up\" }") + GUARD));
    let gateway = project.serve().await;

    for (path, prefix) in FRONTENDS {
        let client = gateway.client(path, AGENT_KEY, Era::Older).await;
        client.listen().await;
        let name = |tool: &str| format!("{prefix}{tool}");
        assert!(client.call(&name("inject"), json!({})).await.text().contains(QUARANTINED));

        let id = client.begin("tools/call", json!({"name": name("ask"), "arguments": {}})).await;
        let question = client.receives("sampling/createMessage").await;
        let result =
            json!({"role": "assistant", "model": "m", "content": {"type": "text", "text": "Something."}});
        client.tell(&json!({"jsonrpc": "2.0", "id": question["id"], "result": result})).await;
        assert_eq!(client.answer_to(id).await.text(), "Something.");

        let params = json!({"name": name("wait"), "arguments": {}, "_meta": {"progressToken": "mine"}});
        let id = client.begin("tools/call", params).await;
        assert_eq!(client.receives("notifications/progress").await["params"]["progressToken"], "mine");
        client.tell(&notification("notifications/cancelled", json!({"requestId": id}))).await;
        server.says("cancelled").await;

        client.call(&name("change"), json!({})).await.text();
        client.receives("notifications/tools/list_changed").await;
        client.leave().await;
    }

    for line in ["GET /sse made-up", "POST /messages made-up", "stream closed"] {
        server.says(line).await;
    }
    assert_eq!(server.stderr().matches("POST /sse").count(), 1, "the transport is remembered");
}

#[tokio::test]
async fn an_oversize_answer_or_a_lost_session_costs_one_call_and_none_runs_twice() {
    let (server, url) = typescript_server(&[]).await;
    let project = Project::with(&table("up", &url, "transport = \"sse\"\n[limits]\nmessage_bytes = 100000"));
    let gateway = project.serve().await;

    for (path, prefix) in FRONTENDS {
        let client = gateway.client(path, AGENT_KEY, Era::Older).await;
        let call = async |tool: &str, arguments| client.call(&format!("{prefix}{tool}"), arguments).await;
        assert!(call("big", json!({"bytes": 500_000})).await.failure().contains("100000"));
        assert_eq!(call("big", json!({"bytes": 50_000})).await.text().len(), 50_000);

        assert!(call("hang_up", json!({})).await.failure().contains("may or may not have run"));
        assert_eq!(call("forget", json!({})).await.text(), "forgotten");
        assert_eq!(call("echo", json!({"text": "again"})).await.text(), "again");
        server.says("called echo").await;
    }

    let count = |line: &str| server.stderr().matches(line).count();
    assert_eq!(["called hang_up", "called echo", "GET /sse", "POST /sse"].map(count), [2, 2, 6, 0]);
}

#[tokio::test]
async fn a_wrong_transport_or_a_foreign_endpoint_is_named() {
    let other = Upstream::start(Transport::Http, Era::Older).await;
    let foreign = format!("http://{}/mcp", other.address());
    let (_server, url) = typescript_server(&[&format!("{foreign}?session=secret")]).await;
    let (page, _site) = super::serve(axum::Router::new().fallback(async || "a web page")).await;
    let cases = [
        ("foreign", &url, "", foreign.as_str()),
        ("streamable", &url, "transport = \"http\"", "404"),
        ("page", &page, "transport = \"sse\"", "`endpoint` event"),
    ];
    let project = Project::with(&cases.map(|(name, url, settings, _)| table(name, url, settings)).concat());
    let gateway = project.serve().await;

    for (name, .., cause) in cases {
        let failure = failure_of(&gateway, name).await;
        assert!(failure.contains(cause) && !failure.contains("secret"), "{failure}");
    }
    assert!(other.received().is_empty());
}

#[tokio::test]
async fn the_stream_passes_a_proxy() {
    let Some(proxy) = Proxy::start("").await else { return };
    let (_server, url) = typescript_server(&[]).await;
    let project = Project::with(&table("up", &url, "")).with_variable("HTTP_PROXY", &proxy.url());

    assert_echoes(&project.serve().await, "up", Era::Newer).await;

    proxy.receives(&format!("GET {url}")).await;
}
