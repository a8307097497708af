//! Who may come in, and what of theirs goes on: keys, origins, hosts, sessions and certificates.

use reqwest::{Method, RequestBuilder};
use serde_json::json;

use crate::support::{
    ADMIN_KEY, AGENT_KEY, Era, Fixture, Gateway, OTHER_KEY, Project, Route, Transport, Upstream,
};

const AGENT_PATHS: [&str; 3] = ["/mcp", "/mcp/up", "/v1/evaluate"];

/// A request that `path` accepts from an agent, with no key yet.
fn knock(gateway: &Gateway, path: &str) -> RequestBuilder {
    let params = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
    let body = match path {
        "/v1/evaluate" => json!({"tool": "up__echo", "arguments": {}}),
        _ => json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params}),
    };
    gateway.post(path, body.to_string())
}

async fn status(gateway: &Gateway, request: RequestBuilder) -> u16 {
    gateway.answer(request).await.status.unwrap()
}

#[tokio::test]
async fn agent_routes_take_only_an_agent_key() {
    let stage = Fixture::open(Route::named("direct_http"), "").await;
    let gateway = stage.gateway();
    for path in AGENT_PATHS {
        assert_eq!(status(gateway, knock(gateway, path)).await, 401, "{path}");
        for key in ["", "wrong", AGENT_KEY.trim_end_matches('4'), &format!("{AGENT_KEY}4"), ADMIN_KEY] {
            assert_eq!(
                status(gateway, knock(gateway, path).bearer_auth(key)).await,
                401,
                "{path} with {key:?}"
            );
        }
        assert_eq!(status(gateway, knock(gateway, path).bearer_auth(AGENT_KEY)).await, 200, "{path}");
    }
}

#[tokio::test]
async fn the_admin_api_takes_only_the_admin_key_and_health_needs_none() {
    let project = Project::with("");
    let gateway = project.serve().await;
    let get = |path| gateway.request(Method::GET, path);

    assert_eq!(status(&gateway, get("/api/status")).await, 401);
    assert_eq!(status(&gateway, get("/api/status").bearer_auth(AGENT_KEY)).await, 401);
    assert_eq!(status(&gateway, get("/api/status").bearer_auth(ADMIN_KEY)).await, 200);
    assert_eq!(status(&gateway, get("/healthz")).await, 200);
    assert_eq!(status(&gateway, get("/readyz")).await, 200);
}

#[tokio::test]
async fn upstream_names_are_not_revealed_without_a_key() {
    let project = Project::with("");
    let gateway = project.serve().await;
    assert_eq!(status(&gateway, knock(&gateway, "/mcp/nowhere")).await, 401);
    assert_eq!(status(&gateway, knock(&gateway, "/mcp/nowhere").bearer_auth(AGENT_KEY)).await, 404);
}

#[tokio::test]
async fn a_session_cannot_be_made_to_keep_a_huge_initialize() {
    let project = Project::with("");
    let gateway = project.serve().await;
    let params =
        json!({"protocolVersion": "2025-11-25", "capabilities": {}, "padding": "x".repeat(256 << 10)});
    let body = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params});

    let answer = gateway.answer(gateway.post("/mcp", body.to_string()).bearer_auth(AGENT_KEY)).await;

    answer.assert_error(-32600, 400);
}

on_routes!(a_session_is_of_no_use_with_another_agents_key: [direct_stdio, direct_http, merged_http]);
async fn a_session_is_of_no_use_with_another_agents_key(route: Route) {
    let stage = Fixture::open(route, "").await;
    let call = stage.client.compose(1, "tools/call", stage.params("echo", json!({})));

    stage.client.send_with(call.to_string(), &[("authorization", &format!("Bearer {OTHER_KEY}"))]).await;

    assert!(matches!(stage.client.answer().await.status, Some(403 | 404)));
    assert!(stage.upstream.calls().is_empty());
    stage.still_serves().await;
}

on_routes!(an_upstream_gets_its_own_headers_and_none_of_the_agents: [direct_http, merged_http, direct_http_newer]);
async fn an_upstream_gets_its_own_headers_and_none_of_the_agents(route: Route) {
    let stage = Fixture::open(route, "headers = { X-Api-Key = \"the upstream's own\" }\n").await;
    let call = stage.client.compose(1, "tools/call", stage.params("echo", json!({})));

    stage.client.send_with(call.to_string(), &[("cookie", "login=1"), ("x-api-key", "the agent's")]).await;
    stage.client.answer().await.text();

    for message in stage.upstream.received() {
        let headers = ["x-api-key", "authorization", "cookie"].map(|name| message.header(name));
        assert_eq!(headers, [Some("the upstream's own"), None, None]);
        assert!(!format!("{message:?}").contains(AGENT_KEY));
    }
}

#[tokio::test]
async fn a_foreign_origin_or_host_is_forbidden_unless_listed() {
    let listed = "[gateway]\nallowed_hosts = [\"gateway.test\"]\nallowed_origins = [\"https://app.test\"]\n";
    let stage = Fixture::open(Route::named("direct_http"), listed).await;
    let gateway = stage.gateway();
    for path in AGENT_PATHS {
        for (header, value, expected) in [
            ("origin", "https://foreign.test", 403),
            ("origin", "https://app.test.foreign.test", 403),
            ("origin", "null", 403),
            ("host", "foreign.test", 403),
            ("host", "localhost.foreign.test", 403),
            ("origin", gateway.url.as_str(), 200),
            ("origin", "https://app.test", 200),
            ("host", "gateway.test", 200),
        ] {
            let request = knock(gateway, path).bearer_auth(AGENT_KEY).header(header, value);
            assert_eq!(status(gateway, request).await, expected, "{path} with {header}: {value}");
        }
    }
}

#[tokio::test]
async fn a_tls_upstream_is_reached_only_with_a_trusted_certificate() {
    let [trusted, unknown, impostor] = [
        Upstream::start(Transport::Https, Era::Older).await,
        Upstream::start(Transport::Https, Era::Older).await,
        Upstream::start(Transport::Https, Era::Older).await,
    ];
    let trust = "ca_file = \"ca.pem\"\n";
    let project = Project::with(
        &(trusted.table("trusted") + trust + &unknown.table("unknown") + &impostor.table("impostor") + trust),
    );
    project.write("ca.pem", &trusted.certificate);
    let gateway = project.serve().await;
    let client = gateway.client("/mcp", AGENT_KEY, Era::Older).await;

    assert_eq!(client.call("trusted__echo", json!({"text": "secure"})).await.text(), "secure");
    for (name, upstream) in [("unknown__echo", unknown), ("impostor__echo", impostor)] {
        let answer = client.call(name, json!({})).await;
        assert!(answer.failure().contains("certificate"), "{answer:?}");
        assert!(upstream.received().is_empty());
    }
}

#[tokio::test]
async fn an_ungranted_request_that_is_no_call_is_recorded_too() {
    let stage = Fixture::open(Route::named("direct_http"), &Project::agents(&["up__echo"])).await;
    let answer = stage.client.request("resources/subscribe", json!({"uri": "file:///notes"})).await;
    let record = &stage.project.audit("call").await[0];
    assert_eq!((&record["reason"], &record["tool"]), (&json!("not_granted"), &json!("up__resources/read")));
    assert_eq!(answer["error"]["data"]["wardpost/decision"]["id"], record["id"]);
}

#[tokio::test]
async fn the_key_that_init_leaves_is_protected() {
    let project = Project::with("");
    let key = project.write("keys/assistant.key", "secret");
    let question = json!({"tool": "fs__read", "operation": "read", "arguments": {"path": key}});
    assert_eq!(project.serve().await.evaluate(question).await["reason"], "protected_path");
}
