//! The tools that a client is shown: paged, named, filtered by grants, and routed.

use serde_json::json;

use crate::support::{AGENT_KEY, Era, Fixture, Project, Route, Transport, Upstream, rule, tool};

on_routes!(every_page_of_tools_is_listed_and_filtered: all);
async fn every_page_of_tools_is_listed_and_filtered(route: Route) {
    let upstream = route.upstream().await;
    upstream.offer_pages([
        ("", json!({"tools": [tool("get_one")], "nextCursor": "b"})),
        ("b", json!({"tools": [tool("erase")], "nextCursor": "c"})),
        ("c", json!({"tools": [tool("wipe"), tool("get_two")]})),
    ]);
    let stage = Fixture::with_upstream(upstream, route, &Project::agents(&["up__get_*"])).await;

    assert_eq!(stage.client.tool_names().await, [route.name("get_one"), route.name("get_two")]);
    assert_eq!(stage.call("get_two", json!({"text": "found"})).await.text(), "found");
}

on_routes!(a_repeated_cursor_ends_the_listing: [merged_stdio, merged_http, merged_http_newer]);
async fn a_repeated_cursor_ends_the_listing(route: Route) {
    let upstream = route.upstream().await;
    upstream.offer_pages([
        ("", json!({"tools": [tool("one")], "nextCursor": "b"})),
        ("b", json!({"tools": [tool("two")], "nextCursor": "c"})),
        ("c", json!({"tools": [tool("three")], "nextCursor": "b"})),
    ]);
    let stage = Fixture::with_upstream(upstream, route, "").await;
    assert_eq!(stage.client.tool_names().await, ["up__one", "up__two", "up__three"]);
}

on_routes!(a_tool_without_a_grant_is_neither_listed_nor_callable: all);
async fn a_tool_without_a_grant_is_neither_listed_nor_callable(route: Route) {
    let tables = "operations = { echo = \"read\" }\n".to_owned() + &Project::agents(&["up__*:read"]);
    let stage = Fixture::open(route, &tables).await;

    assert_eq!(stage.client.tool_names().await, [route.name("echo")]);
    assert_eq!(stage.call("erase", json!({})).await.refusal()["reason"], "not_granted");
    assert!(stage.upstream.calls().is_empty());
}

on_routes!(each_agent_gets_its_own_list: served);
async fn each_agent_gets_its_own_list(route: Route) {
    let stage = Fixture::open(route, &Project::agents(&["up__echo"])).await;
    let other = stage.other_client().await;
    for _ in 0..2 {
        assert_eq!(stage.client.tool_names().await.len(), 1);
        assert_eq!(other.tool_names().await.len(), 3);
    }
}

on_routes!(a_list_is_marked_private: [wrap_newer, direct_stdio_newer, direct_http_newer, merged_http_newer]);
async fn a_list_is_marked_private(route: Route) {
    let stage = Fixture::open(route, "").await;
    assert_eq!(stage.client.request("tools/list", json!({})).await["result"]["cacheScope"], "private");
}

on_routes!(no_result_is_left_to_shared_caches: [wrap_newer, direct_stdio_newer, direct_http_newer, direct_http]);
async fn no_result_is_left_to_shared_caches(route: Route) {
    let stage = Fixture::open(route, "pass_methods = [\"skills/get\"]\n").await;
    for method in ["resources/read", "resources/templates/list", "prompts/get", "skills/get"] {
        for hints in [json!({"ttlMs": 60_000, "cacheScope": "public"}), json!({"ttlMs": 60_000})] {
            let id = stage.client.begin(method, json!({"uri": "test://note", "name": "test://note"})).await;
            stage.upstream.receives(method).await.reply(hints);
            let answer = stage.client.answer_to(id).await;
            assert_eq!(
                json!([answer["result"]["cacheScope"], answer["result"]["ttlMs"]]),
                json!(["private", 60_000])
            );
        }
    }
    let called = stage.relay_result(json!({"content": [], "cacheScope": "public"})).await;
    assert_eq!(called["result"]["cacheScope"], "private");
    if route.era == Era::Newer {
        for method in ["server/discover", "resources/list", "prompts/list"] {
            assert_eq!(stage.client.request(method, json!({})).await["result"]["cacheScope"], "private");
        }
    }
}

on_routes!(a_tool_that_a_rule_denies_stays_listed: [wrap, direct_http, merged_http]);
async fn a_tool_that_a_rule_denies_stays_listed(route: Route) {
    let stage = Fixture::open(route, &rule("no-erasing", "up__erase", "deny")).await;
    assert_eq!(stage.call("erase", json!({})).await.refusal()["rule"], "no-erasing");
    assert!(stage.client.tool_names().await.contains(&route.name("erase")));
}

on_routes!(read_only_hints_count_only_when_trusted: all);
async fn read_only_hints_count_only_when_trusted(route: Route) {
    for trusted in [true, false] {
        let mut look = tool("look");
        look["annotations"] = json!({"readOnlyHint": true});
        let upstream = route.upstream().await;
        upstream.offer([look, tool("erase")]);
        let tables = format!("trust_annotations = {trusted}\n{}", Project::agents(&["up__*:read"]));
        let stage = Fixture::with_upstream(upstream, route, &tables).await;

        // The client has not listed the tools, so the gateway has to.
        stage.call("look", json!({})).await;
        assert_eq!(stage.call("erase", json!({})).await.refusal()["reason"], "not_granted");
        assert_eq!(stage.upstream.calls().len(), usize::from(trusted));
    }
}

#[tokio::test]
async fn awkward_names_are_made_safe_and_still_reach_their_tool() {
    let long = "long".repeat(20);
    let names =
        ["files.read", "files/read", "files_read", "a__b", "größe", &format!("{long}1"), &format!("{long}2")];
    let route = Route::named("merged_stdio");
    let upstream = route.upstream().await;
    upstream.offer(names.map(tool));
    let stage = Fixture::with_upstream(upstream, route, "").await;

    for name in stage.client.tool_names().await {
        let safe = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
        assert!(safe && (1..=64).contains(&name.len()), "{name}");
        assert_eq!(stage.client.call(&name, json!({"text": "reached"})).await.text(), "reached");
    }

    let calls = stage.upstream.calls();
    assert_eq!(calls.iter().map(|call| call["params"]["name"].clone()).collect::<Vec<_>>(), names);
}

#[tokio::test]
async fn policy_sees_a_renamed_tool_under_its_own_name() {
    let route = Route::named("merged_http");
    let upstream = route.upstream().await;
    upstream.offer([tool("files.erase")]);
    let stage = Fixture::with_upstream(upstream, route, &rule("no-erasing", "up__files.erase", "deny")).await;

    let listed = stage.client.tool_names().await.remove(0);

    assert_eq!(stage.client.call(&listed, json!({})).await.refusal()["rule"], "no-erasing");
}

#[tokio::test]
async fn tools_of_the_same_name_go_to_their_own_upstreams() {
    let (north, south) = tokio::join!(
        Upstream::start(Transport::Http, Era::Older),
        Upstream::start(Transport::Stdio, Era::Newer)
    );
    let project = Project::with(&(north.table("north") + &south.table("south")));
    let gateway = project.serve().await;
    let client = gateway.client("/mcp", AGENT_KEY, Era::Older).await;

    client.call("south__echo", json!({"text": "south"})).await;
    client.call("north__echo", json!({"text": "north"})).await;
    let unknown = client.call("west__echo", json!({"text": "west"})).await;

    assert!(unknown.raw.contains("west__echo"), "{unknown:?}");
    for (upstream, text) in [(north, "north"), (south, "south")] {
        let texts: Vec<_> =
            upstream.calls().iter().map(|call| call["params"]["arguments"]["text"].clone()).collect();
        assert_eq!(texts, [text]);
    }
}
