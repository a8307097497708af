//! Lists outlast a brief outage, and listening clients hear when a server is up.

use serde_json::json;

use super::{Pair, listed, read};
use crate::support::{AGENT_KEY, Era, Fixture, Frontend, Project, Route, tool};

const TOOLS_CHANGED: &str = "notifications/tools/list_changed";

on_routes!(tools_stay_listed_and_the_return_is_announced: all);
async fn tools_stay_listed_and_the_return_is_announced(route: Route) {
    let stage = Fixture::open(route, &Project::agents(&["up__echo", "up__fresh"])).await;
    stage.client.listen().await;
    stage.client.tool_names().await;

    stage.upstream.crash().await;
    assert_eq!(stage.client.tool_names().await, [route.name("echo")]);
    assert!(stage.call("echo", json!({})).await.failure().starts_with("Upstream `up` "));
    if route.frontend == Frontend::Merged {
        // Its own process or session may have had other tools.
        assert_eq!(stage.other_client().await.tool_names().await, [""; 0]);
    }

    stage.upstream.offer([tool("fresh")]);
    stage.upstream.recover();
    stage.client.receives(TOOLS_CHANGED).await;
    assert_eq!(stage.client.tool_names().await, [route.name("fresh")]);
}

on_routes!(a_server_that_was_down_at_the_start_is_announced: [direct_stdio, direct_http, merged_stdio, merged_stdio_newer, merged_http_newer]);
async fn a_server_that_was_down_at_the_start_is_announced(route: Route) {
    let upstream = route.upstream().await;
    upstream.crash().await;
    let stage = Fixture::with_upstream(upstream, route, "").await;
    assert!(stage.client.greeting()["result"]["capabilities"]["resources"].is_object());
    assert_eq!(stage.client.tool_names().await, [""; 0]);
    stage.client.listen().await;

    stage.upstream.recover();

    stage.client.receives(TOOLS_CHANGED).await;
    assert_eq!(stage.client.tool_names().await.len(), 3);
    stage.still_serves().await;
}

on_routes!(a_subscription_is_accepted_while_its_server_is_down: [direct_stdio_newer, direct_http_newer]);
async fn a_subscription_is_accepted_while_its_server_is_down(route: Route) {
    let stage = Fixture::open(route, "").await;
    stage.upstream.crash().await;
    let client = stage.gateway().client(route.path(), AGENT_KEY, route.era).await;
    client.listen().await;

    stage.upstream.recover();

    client.receives(TOOLS_CHANGED).await;
    assert_eq!(client.received().iter().filter(|message| message.raw.contains("acknowledged")).count(), 1);
}

#[tokio::test]
async fn prompts_and_resources_stay_listed_and_no_read_goes_astray() {
    let pair = Pair::start(Era::Older, "").await;
    let client = pair.client(Era::Older).await;
    let direct = pair.gateway.client("/mcp/south", AGENT_KEY, Era::Older).await;
    let before = [listed(&client, "prompts/list").await, listed(&client, "resources/list").await];

    pair.south.crash().await;

    assert_eq!([listed(&client, "prompts/list").await, listed(&client, "resources/list").await], before);
    assert_eq!(listed(&direct, "prompts/list").await, ["greet"]);
    for uri in ["south://readme", "south://notes/1"] {
        assert!(read(&client, uri).await.raw.contains("`south`"));
    }
    assert_eq!(super::count(&pair.north, "resources/read"), 0);
}

#[tokio::test]
async fn nothing_is_retried_for_an_agent_whose_clients_have_stopped_listening() {
    let stage = Fixture::open(Route::named("merged_stdio"), "").await;
    let other = stage.other_client().await;
    tokio::join!(stage.client.listen(), other.listen());
    tokio::join!(stage.client.tool_names(), other.tool_names());
    stage.upstream.crash().await;
    stage.client.leave().await;
    let started = stage.upstream.environments().len();

    // Two rounds of the other agent's retries take longer than this agent's first would have.
    for round in 1..=2 {
        stage.upstream.recover();
        other.receives(TOOLS_CHANGED).await;
        assert_eq!(stage.upstream.environments().len(), started + round);
        stage.upstream.crash().await;
    }
}
