//! Resources, templates, prompts and completions on `/mcp`: listed, routed and judged.

use serde_json::{Value, json};

use super::{Pair, count, listed, offer_resources, offer_template, read, reader_of};
use crate::support::{Client, Era, GUARD, INJECTION, Upstream, rule, tool};

/// The URI that the client gets when a tool of `upstream`, named `name`, links to `uri`.
async fn link(client: &Client, upstream: &Upstream, name: &str, uri: &str) -> Value {
    let id = client.begin("tools/call", json!({"name": format!("{name}__puppet")})).await;
    upstream
        .puppet_call()
        .await
        .reply(json!({"content": [{"type": "resource_link", "name": "A link", "uri": uri}]}));
    client.answer_to(id).await["result"]["content"][0]["uri"].clone()
}

async fn complete(client: &Client, reference: Value) -> Value {
    let params = json!({"ref": reference, "argument": {"name": "id", "value": ""}});
    client.request("completion/complete", params).await["result"]["completion"]["values"].clone()
}

in_every_mix!(everything_reaches_its_own_upstream);
async fn everything_reaches_its_own_upstream(era: Era, upstreams: Era) {
    let pair = Pair::start(upstreams, "").await;
    let client = pair.client(era).await;

    // Nothing has been listed yet.
    assert_eq!(reader_of(&client, "south://readme").await, "south");
    assert_eq!(reader_of(&client, "north://notes/7").await, "north");
    let prompt = client.request("prompts/get", json!({"name": "south__greet"})).await;
    assert_eq!(prompt["result"]["description"], "south greet");
    assert_eq!(
        complete(&client, json!({"type": "ref/prompt", "name": "north__greet"})).await,
        json!(["north", "greet"])
    );
    let template = "south://notes/{id}";
    assert_eq!(
        complete(&client, json!({"type": "ref/resource", "uri": template})).await,
        json!(["south", template])
    );
    read(&client, "west://readme").await.assert_error(if era == Era::Older { -32002 } else { -32602 }, 200);
    assert_eq!([&pair.north, &pair.south].map(|upstream| count(upstream, "resources/read")), [1, 1]);

    assert_eq!(listed(&client, "resources/list").await, ["north://readme", "south://readme"]);
    assert_eq!(listed(&client, "resources/templates/list").await, ["north://notes/{id}", template]);
    assert_eq!(listed(&client, "prompts/list").await, ["north__greet", "south__greet"]);
    if era == Era::Newer {
        let result = &read(&client, "north://readme").await["result"];
        assert_eq!(
            json!([result["resultType"], result["ttlMs"], result["cacheScope"]]),
            json!(["complete", 0, "private"])
        );
    }
}

#[tokio::test]
async fn a_uri_that_two_upstreams_claim_is_reached_at_both_and_shadowed_at_neither() {
    let pair = Pair::start(Era::Older, "").await;
    let mut chart = tool("chart");
    chart["_meta"] = json!({"ui": {"resourceUri": "ui://chart"}});
    for upstream in [&pair.north, &pair.south] {
        offer_resources(upstream, &["file:///readme"]);
        offer_template(upstream, "db://{table}");
        upstream.offer([chart.clone(), tool("puppet")]);
    }
    let client = pair.client(Era::Older).await;

    assert_eq!(link(&client, &pair.south, "south", "db://users").await, "wardpost://south/db://users");
    for (list, own) in [("resources/list", "file:///readme"), ("resources/templates/list", "db://{table}")] {
        let offered = listed(&client, list).await;
        assert_eq!(offered, ["north", "south"].map(|name| format!("wardpost://{name}/{own}")));
        for (name, uri) in ["north", "south"].iter().zip(offered) {
            assert_eq!(reader_of(&client, &uri.replace("{table}", "users")).await, *name);
        }
        let refused = read(&client, &own.replace("{table}", "users")).await;
        assert!(
            refused.raw.contains("wardpost://north/") && refused.raw.contains("wardpost://south/"),
            "{refused:?}"
        );
    }
    assert_eq!(pair.south.receives("resources/read").await["params"]["uri"], "file:///readme");
    let tools = client.request("tools/list", json!({})).await;
    assert_eq!(tools["result"]["tools"][2]["_meta"]["ui"]["resourceUri"], "ui://wardpost/south/chart");
    assert_eq!(reader_of(&client, "ui://wardpost/south/chart").await, "south");
}

#[tokio::test]
async fn links_and_user_interfaces_lead_back_and_take_nothing_from_another() {
    let pair = Pair::start(Era::Older, "").await;
    let mut chart = tool("chart");
    chart["_meta"] = json!({"ui": {"resourceUri": "ui://chart"}});
    pair.north.offer([chart]);
    let client = pair.client(Era::Newer).await;

    assert_eq!(reader_of(&client, "ui://chart").await, "north");
    assert_eq!(link(&client, &pair.south, "south", "report:7").await, "report:7");
    assert_eq!(reader_of(&client, "report:7").await, "south");
    for theirs in ["north://readme", "north://notes/1", "wardpost://north/north://readme"] {
        assert_eq!(link(&client, &pair.south, "south", theirs).await, format!("wardpost://south/{theirs}"));
        assert_eq!(reader_of(&client, theirs).await, "north");
    }
    // The server does not say that its list has changed.
    offer_resources(&pair.north, &["fresh://note"]);
    assert_eq!(reader_of(&client, "fresh://note").await, "north");
}

#[tokio::test]
async fn the_only_upstream_with_resources_gets_any_uri() {
    let pair = Pair::start(Era::Older, "").await;
    pair.south.declare(json!({"tools": {}}));
    let client = pair.client(Era::Older).await;

    assert_eq!(link(&client, &pair.south, "south", "north://readme").await, "north://readme");
    assert_eq!(reader_of(&client, "unlisted://note").await, "north");
}

#[tokio::test]
async fn pages_are_followed_to_a_bound_and_a_failure_costs_one_upstream() {
    let pair = Pair::start(Era::Older, "").await;
    pair.north.answer("resources/list", |params| {
        let page: u32 = params["cursor"].as_str().map_or(0, |cursor| cursor.parse().unwrap());
        let resources: Vec<_> =
            (0..4000).map(|item| json!({"uri": format!("n:{page}/{item}"), "name": "n"})).collect();
        json!({"resources": resources, "nextCursor": (page + 1).to_string()})
    });
    pair.south.crash().await;

    let uris = listed(&pair.client(Era::Older).await, "resources/list").await;

    assert_eq!((uris.len(), &*uris[9_999], count(&pair.north, "resources/list")), (10_000, "n:2/1999", 3));
}

#[tokio::test]
async fn rules_protected_paths_and_guards_apply_under_the_upstreams_own_names() {
    let pair = Pair::start(Era::Older, &(rule("no-prompts", "south__prompts/get", "deny") + GUARD)).await;
    pair.north.answer("prompts/list", |_| json!({"prompts": [{"name": "greet", "description": INJECTION}]}));
    pair.north
        .answer("resources/read", |params| json!({"contents": [{"uri": params["uri"], "text": INJECTION}]}));
    pair.north.answer("completion/complete", |_| json!({"completion": {"values": [INJECTION]}}));
    let client = pair.client(Era::Newer).await;

    let denied = client.request("prompts/get", json!({"name": "south__greet"})).await;
    assert_eq!(denied["error"]["data"]["wardpost/decision"]["rule"], "no-prompts");
    let own_file = format!("file://{}", pair.project.path("wardpost.toml").display());
    let denied = read(&client, &format!("wardpost://north/{own_file}")).await;
    assert_eq!(denied["error"]["data"]["wardpost/decision"]["reason"], "protected_path");
    assert_eq!(listed(&client, "prompts/list").await, ["north__greet", "south__greet"]);
    assert!(reader_of(&client, "north://readme").await.is_string());
    assert!(complete(&client, json!({"type": "ref/prompt", "name": "north__greet"})).await.is_array());

    assert!(client.received().iter().all(|message| !message.raw.contains(INJECTION)));
    let calls = pair.project.audit("call").await;
    let calls: Vec<_> = calls.iter().map(|call| json!([call["tool"], call["verdict"]])).collect();
    let expected = [
        ["south__prompts/get", "deny"],
        ["north__resources/read", "deny"],
        ["north__resources/read", "allow"],
    ];
    assert_eq!(json!(calls), json!(expected));
}
