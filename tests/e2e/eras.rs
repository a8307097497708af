//! The two protocol eras: crossing them on `/mcp`, the newer one's headers, and its retries.

use serde_json::{Value, json};

use crate::support::{AGENT_KEY, Era, Fixture, Project, Route, Transport, Upstream, rule, text_result, tool};

const HEADER_MISMATCH: i64 = -32020;
const VERSION: &str = "io.modelcontextprotocol/protocolVersion";

async fn call_across(client_era: Era, upstream_era: Era) {
    for transport in [Transport::Stdio, Transport::Http] {
        let upstream = Upstream::start(transport, upstream_era).await;
        let project = Project::with(&upstream.table("up"));
        let gateway = project.serve().await;
        let client = gateway.client("/mcp", AGENT_KEY, client_era).await;

        assert_eq!(client.tool_names().await, ["up__echo", "up__puppet", "up__erase"]);
        let answer = client.call("up__echo", json!({"text": "hello"})).await;

        assert_eq!(answer.text(), "hello");
        assert!(client_era == Era::Older || answer["result"]["resultType"] == "complete", "{answer:?}");
        let call = upstream.calls().remove(0);
        let stated = call["params"]["_meta"][VERSION].as_str();
        assert_eq!(stated, (upstream_era == Era::Newer).then(|| upstream_era.version()), "{call:?}");
        if transport == Transport::Http {
            assert_eq!(call.header("mcp-protocol-version"), Some(upstream_era.version()));
            assert!(upstream_era == Era::Older || call.header("mcp-name") == Some("echo"), "{call:?}");
        }
    }
}

#[tokio::test]
async fn an_older_client_reaches_a_newer_upstream() {
    call_across(Era::Older, Era::Newer).await;
}

#[tokio::test]
async fn a_newer_client_reaches_an_older_upstream() {
    call_across(Era::Newer, Era::Older).await;
}

#[tokio::test]
async fn a_question_that_cannot_cross_eras_is_refused_at_once() {
    let stage = Fixture::open(Route::named("merged_http"), "").await;
    let client = stage.gateway().client("/mcp", AGENT_KEY, Era::Newer).await;
    let id = client.begin("tools/call", stage.params("puppet", json!({}))).await;
    let call = stage.upstream.puppet_call().await;

    call.ask("question", "elicitation/create", json!({"message": "Name?"}));

    assert!(
        stage.upstream.next("a refusal", |message| message["id"] == "question").await["error"].is_object()
    );
    call.reply(text_result("without it"));
    assert_eq!(client.answer_to(id).await.text(), "without it");
}

#[tokio::test]
async fn an_older_client_is_not_given_an_input_required_result() {
    let stage = Fixture::open(Route::named("merged_http_newer"), "").await;
    let client = stage.gateway().client("/mcp", AGENT_KEY, Era::Older).await;
    let id = client.begin("tools/call", stage.params("puppet", json!({}))).await;

    stage
        .upstream
        .puppet_call()
        .await
        .reply(json!({"resultType": "input_required", "requestState": "state"}));

    client.answer_to(id).await.failure();
}

on_routes!(a_probe_of_an_older_upstream_fails_so_that_the_client_falls_back: [direct_stdio, direct_http]);
async fn a_probe_of_an_older_upstream_fails_so_that_the_client_falls_back(route: Route) {
    let stage = Fixture::open(route, "").await;
    let meta = json!({VERSION: Era::Newer.version(), "io.modelcontextprotocol/clientCapabilities": {}});
    let probe = json!({"jsonrpc": "2.0", "id": 1, "method": "server/discover", "params": {"_meta": meta}});
    let request = stage.gateway().post(route.path(), probe.to_string()).bearer_auth(AGENT_KEY);
    let request =
        request.header("mcp-protocol-version", Era::Newer.version()).header("mcp-method", "server/discover");

    let answer = stage.gateway().answer(request).await;

    // One of the newer era's own codes would tell the client not to fall back.
    let code = answer["error"]["code"].as_i64().unwrap_or_default();
    assert!(!answer.raw.contains("\"result\"") && !(-32099..=HEADER_MISMATCH).contains(&code), "{answer:?}");
    assert!(answer.status < Some(500), "{answer:?}");
}

on_routes!(headers_that_disagree_with_the_body_are_refused: [direct_stdio_newer, direct_http_newer, merged_http_newer]);
async fn headers_that_disagree_with_the_body_are_refused(route: Route) {
    let stage = Fixture::open(route, "").await;
    let call = stage.client.compose(1, "tools/call", stage.params("erase", json!({}))).to_string();
    let harmless = route.name("echo");

    for header in [
        ("mcp-name", harmless.as_str()),
        ("mcp-method", "tools/list"),
        ("mcp-protocol-version", "2025-11-25"),
    ] {
        stage.client.send_with(&call, &[header]).await;
        stage.client.answer().await.assert_error(HEADER_MISMATCH, 400);
    }

    assert!(stage.upstream.calls().is_empty());
    stage.still_serves().await;
}

on_routes!(headers_sent_upstream_describe_the_body: [direct_http_newer, merged_http_newer]);
async fn headers_sent_upstream_describe_the_body(route: Route) {
    let mut definition = tool("echo");
    definition["inputSchema"]["properties"] = json!({"city": {"type": "string", "x-mcp-header": "City"}});
    let upstream = route.upstream().await;
    upstream.offer([definition]);
    let stage = Fixture::with_upstream(upstream, route, "").await;
    stage.client.tool_names().await;
    let call =
        stage.client.compose(1, "tools/call", stage.params("echo", json!({"city": "Köln"}))).to_string();
    let encoded = "=?base64?S8O2bG4=?=";

    stage.client.send_with(&call, &[("mcp-param-city", encoded)]).await;
    stage.client.answer().await.text();
    let sent = stage.upstream.calls().remove(0);
    let headers = ["mcp-method", "mcp-name", "mcp-param-city"].map(|name| sent.header(name));
    assert_eq!(headers, ["tools/call", "echo", encoded].map(Some));

    // An upstream that routes by the header must never see a value that was not judged.
    stage.client.send_with(&call, &[("mcp-param-city", "Paris")]).await;
    stage.client.answer().await;
    assert!(stage.upstream.calls().iter().all(|call| call.header("mcp-param-city") == Some(encoded)));
}

/// Has the upstream ask for input, and returns the `params` of the client's retry.
async fn retry_params(stage: &Fixture) -> Value {
    let asked = stage
        .relay_result(json!({"resultType": "input_required", "requestState": "the upstream's own"}))
        .await;
    let mut params = stage.params("puppet", json!({}));
    params["requestState"] = asked["result"]["requestState"].clone();
    params
}

on_routes!(a_retry_brings_the_upstream_its_own_state: [wrap_newer, direct_http_newer, merged_http_newer]);
async fn a_retry_brings_the_upstream_its_own_state(route: Route) {
    let stage = Fixture::open(route, "").await;
    let id = stage.client.begin("tools/call", retry_params(&stage).await).await;

    let retry = stage.upstream.puppet_call().await;

    assert_eq!(retry["params"]["requestState"], "the upstream's own");
    retry.reply(text_result("done"));
    assert_eq!(stage.client.answer_to(id).await.text(), "done");
}

on_routes!(a_retry_is_judged_again: [wrap_newer, direct_http_newer, merged_http_newer]);
async fn a_retry_is_judged_again(route: Route) {
    let mut stage = Fixture::open(route, "").await;
    let params = retry_params(&stage).await;
    stage.reconfigure(&rule("changed-our-mind", "up__puppet", "deny"));
    stage.process().says("generation 2 is live").await;

    assert_eq!(stage.client.request("tools/call", params).await.refusal()["rule"], "changed-our-mind");
}
