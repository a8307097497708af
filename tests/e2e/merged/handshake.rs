//! The instructions and capabilities of `/mcp`, and what an agent without a grant gets.

use serde_json::json;
use tokio::net::TcpListener;

use super::{Pair, listed, listen, offering, read};
use crate::support::{AGENT, AGENT_KEY, Era, Fixture, Project, Route, Transport};

in_every_mix!(instructions_are_named_and_capabilities_joined);
async fn instructions_are_named_and_capabilities_joined(era: Era, upstreams: Era) {
    let pair = Pair::start(upstreams, "").await;
    let client = pair.client(era).await;
    // The handshake does not wait for a process that is slow to start, and a list does.
    client.tool_names().await;
    let greeting = pair.client(era).await.greeting();

    let instructions = greeting["result"]["instructions"].as_str().unwrap();
    let order =
        ["`north`", "Ask north first.", "`south`", "Ask south first."].map(|it| instructions.find(it));
    assert!(order[0].is_some() && order.is_sorted(), "{instructions}");
    let (changes, resources) =
        (json!({"listChanged": true}), json!({"listChanged": true, "subscribe": true}));
    assert_eq!(
        greeting["result"]["capabilities"],
        json!({"tools": changes, "prompts": changes, "resources": resources, "completions": {}, "logging": {}})
    );
}

#[tokio::test]
async fn what_no_upstream_has_is_not_declared_or_asked_for() {
    let route = Route::named("merged_http");
    let upstream = route.upstream().await;
    upstream.declare(json!({"tools": {}}));
    let stage = Fixture::with_upstream(upstream, route, "").await;

    assert_eq!(
        stage.client.greeting()["result"]["capabilities"],
        json!({"tools": {"listChanged": true}, "logging": {}})
    );
    assert_eq!(listed(&stage.client, "resources/list").await, [""; 0]);
    assert_eq!(super::count(&stage.upstream, "resources/list"), 0);
}

#[tokio::test]
async fn a_silent_upstream_holds_up_no_handshake() {
    let silent = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let table = format!(
        "[upstreams.silent]\nurl = \"http://{}/mcp\"\ntimeout_seconds = 600\n",
        silent.local_addr().unwrap()
    );
    let healthy = offering("healthy", Transport::Http, Era::Older).await;
    let project = Project::with(&(table + &healthy.table("healthy")));
    let gateway = project.serve().await;

    let greeting = gateway.client("/mcp", AGENT_KEY, Era::Older).await.greeting();

    assert!(greeting.raw.contains("Ask healthy first.") && !greeting.raw.contains("silent"), "{greeting:?}");
}

#[tokio::test]
async fn a_grant_of_tools_alone_shows_instructions_only_where_it_covers_a_tool() {
    let pair = Pair::start(Era::Older, &Project::agents(&["*__only_south"])).await;
    pair.south.offer([crate::support::tool("only_south")]);

    let greeting = pair.client(Era::Older).await.greeting();

    assert!(greeting.raw.contains("Ask south first.") && !greeting.raw.contains("north"), "{greeting:?}");
    assert_eq!(greeting["result"]["capabilities"], json!({"tools": {"listChanged": true}, "logging": {}}));
}

#[tokio::test]
async fn an_agent_without_the_grant_gets_nothing_and_starts_nothing() {
    let excluded = format!(
        "[agents.{AGENT}]\nkey_env = \"AGENT_KEY\"\nmay_call = [\"*\"]\nmay_not_call = [\"south__*\"]\n"
    );
    for (era, agents) in [(Era::Older, Project::agents(&["north__*"])), (Era::Newer, excluded)] {
        let pair = Pair::start(Era::Older, &agents).await;
        let client = pair.client(era).await;
        let qualified = "wardpost://south/south://readme";

        assert!(!client.greeting().raw.contains("south"));
        assert_eq!(listed(&client, "resources/list").await, ["north://readme"]);
        assert_eq!(listed(&client, "resources/templates/list").await, ["north://notes/{id}"]);
        assert_eq!(listed(&client, "prompts/list").await, ["north__greet"]);
        assert_eq!(listen(&client, era, &[qualified]).await, [""; 0]);
        let completion = json!({"ref": {"type": "ref/prompt", "name": "south__greet"}, "argument": {"name": "a", "value": ""}});
        for answer in [
            read(&client, qualified).await,
            client.request("prompts/get", json!({"name": "south__greet"})).await,
            client.request("completion/complete", completion).await,
        ] {
            assert_eq!(answer["error"]["data"]["wardpost/decision"]["reason"], "not_granted", "{answer:?}");
        }
        assert!(pair.south.received().is_empty());
        assert_eq!(pair.project.audit("call").await.pop().unwrap()["tool"], "south__prompts/get");
    }
}
