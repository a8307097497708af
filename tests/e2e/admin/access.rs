//! Who is let in: keys, the link, the cookie, and what keeps other sites out.

use reqwest::redirect::Policy;
use reqwest::{RequestBuilder, Response};
use serde_json::{Value, json};

use super::{actions, ask, get, operations, request};
use crate::support::{ADMIN_KEY, AGENT_KEY, Gateway, Project, with_timeout};

const SUSPEND: &str = "POST /api/agents/assistant/suspend";

async fn send(request: RequestBuilder) -> Response {
    with_timeout("a response", request.send()).await.unwrap()
}

async fn status(request: RequestBuilder) -> u16 {
    send(request).await.status().as_u16()
}

fn header<'a>(response: &'a Response, name: &str) -> &'a str {
    response.headers().get(name).map_or("", |value| value.to_str().unwrap())
}

fn cookie(response: &Response) -> String {
    header(response, "set-cookie").split(';').next().unwrap().to_owned()
}

fn log_in(gateway: &Gateway, key: &str) -> RequestBuilder {
    request(gateway, "POST /login", &json!({"key": key})).header("wardpost-dashboard", "1")
}

fn with_cookie(gateway: &Gateway, line: &str, cookie: &str) -> RequestBuilder {
    request(gateway, line, &Value::Null).header("cookie", cookie)
}

#[tokio::test]
async fn every_route_refuses_no_key_and_an_agents_key() {
    let project = Project::with("");
    let gateway = project.serve().await;
    let mut routes = operations(&get(&gateway, "openapi.json").await);
    routes.push(("GET".into(), "/api/unknown".into()));
    let made_up = cookie(&send(log_in(&gateway, ADMIN_KEY)).await) + "0";

    for (method, path) in routes {
        let line = format!("{method} {}", path.replace("{id}", "assistant").replace(['{', '}'], ""));
        let bare = || request(&gateway, &line, &Value::Null).header("wardpost-dashboard", "1");
        for refused in [bare(), bare().bearer_auth(AGENT_KEY), bare().header("cookie", &made_up)] {
            assert_eq!(status(refused).await, 401, "{line}");
        }
    }
    assert_eq!(actions(&project).await, ["login"]);
}

#[tokio::test]
async fn the_link_logs_in_once_with_a_cookie_that_scripts_and_other_sites_cannot_use() {
    let project = Project::with("");
    let gateway = project.serve().await;
    let line = gateway.process.says("dashboard at").await;
    let link = line.split(' ').find(|word| word.starts_with(&gateway.url)).unwrap();
    let browser = reqwest::Client::builder().no_proxy().redirect(Policy::none()).build().unwrap();

    let first = send(browser.get(link)).await;
    assert_eq!((first.status().as_u16(), header(&first, "location")), (303, "/"));
    let flags: Vec<_> = header(&first, "set-cookie").split("; ").skip(1).collect();
    assert_eq!(flags, ["Path=/", "Max-Age=43200", "HttpOnly", "SameSite=Strict"]);
    assert_eq!(status(with_cookie(&gateway, "GET /api/status", &cookie(&first))).await, 200);

    let second = send(browser.get(link)).await;
    assert_eq!((second.status().as_u16(), header(&second, "set-cookie")), (401, ""));
    assert_eq!(actions(&project).await, ["login"]);
}

#[tokio::test]
async fn only_the_admin_key_logs_in_and_logging_out_ends_the_session() {
    let project = Project::with("");
    let gateway = project.serve().await;
    assert_eq!(status(log_in(&gateway, AGENT_KEY)).await, 401);
    assert_eq!(status(request(&gateway, "POST /login", &json!({"key": ADMIN_KEY}))).await, 403);
    let proxied = send(log_in(&gateway, ADMIN_KEY).header("x-forwarded-proto", "https")).await;
    assert!(header(&proxied, "set-cookie").ends_with("; Secure"));
    let with = |line| with_cookie(&gateway, line, &cookie(&proxied)).header("wardpost-dashboard", "1");

    assert_eq!(status(with("GET /api/status")).await, 200);
    assert_eq!(status(with("POST /v1/evaluate")).await, 401);
    assert_eq!(status(with("POST /logout")).await, 204);
    assert_eq!(status(with("GET /api/status")).await, 401);
    assert_eq!(actions(&project).await, ["login", "logout"]);
}

#[tokio::test]
async fn a_change_with_the_cookie_needs_our_header_and_our_origin() {
    let project = Project::with("");
    let gateway = project.serve().await;
    let cookie = cookie(&send(log_in(&gateway, ADMIN_KEY)).await);
    let from = |origin: &str| {
        with_cookie(&gateway, SUSPEND, &cookie).header("wardpost-dashboard", "1").header("origin", origin)
    };

    assert_eq!(status(with_cookie(&gateway, SUSPEND, &cookie)).await, 403);
    for foreign in ["https://elsewhere.example", "http://127.0.0.1:1", "null"] {
        assert_eq!(status(from(foreign)).await, 403, "{foreign}");
    }
    assert_eq!(get(&gateway, "agents").await[0]["suspended_since"], Value::Null);
    assert_eq!(status(from(&gateway.url)).await, 200);
    assert_eq!(actions(&project).await, ["login", "agent suspend"]);
}

#[tokio::test]
async fn pages_and_answers_carry_a_strict_content_security_policy() {
    let project = Project::with("");
    let gateway = project.serve().await;
    for line in ["GET /", "GET /audit", "GET /login", "GET /assets/main.js", "GET /api/status"] {
        for key in [ADMIN_KEY, AGENT_KEY] {
            let response = send(request(&gateway, line, &Value::Null).bearer_auth(key)).await;
            let policy = header(&response, "content-security-policy");
            for directive in ["default-src 'none';", "script-src 'self';", "frame-ancestors 'none'"] {
                assert!(policy.contains(directive) && !policy.contains("unsafe"), "{line}: {policy}");
            }
            assert_eq!(header(&response, "x-content-type-options"), "nosniff");
            assert_eq!(header(&response, "cache-control"), "no-store");
        }
    }
}

#[tokio::test]
async fn a_malformed_request_is_told_its_fault_in_json() {
    let project = Project::with("");
    let gateway = project.serve().await;
    for (line, body, status, cause) in [
        ("GET /api/unknown", Value::Null, 404, "openapi.json"),
        ("DELETE /api/status", Value::Null, 405, "method"),
        ("GET /api/calls/%ff", Value::Null, 400, "UTF-8"),
        ("GET /api/overview?period=year", Value::Null, 400, "year"),
        ("GET /api/records?limit=0", Value::Null, 400, "limit"),
        ("GET /api/records?agnet=a", Value::Null, 400, "agnet"),
        ("POST /api/agents", json!({"id": "a", "rights": []}), 400, "rights"),
        ("POST /api/agents", json!({"id": "a]\n[b"}), 400, "cannot name an agent"),
        ("POST /api/agents", json!({"id": "assistant"}), 409, "already"),
        ("POST /api/agents/nobody/key", Value::Null, 404, "nobody"),
        ("POST /api/agents/nobody/suspend", Value::Null, 404, "nobody"),
        ("POST /api/plugins/none/suppress", json!({"indicator": "a"}), 404, "none"),
        ("DELETE /api/credentials/none", Value::Null, 404, "none"),
        ("POST /api/rollback", Value::Null, 409, "earlier"),
    ] {
        let answer = ask(&gateway, line, body).await;
        assert_eq!(answer.status, Some(status), "{line}: {answer:?}");
        assert!(answer["error"].as_str().unwrap().contains(cause), "{line}: {answer:?}");
    }
    assert!(actions(&project).await.is_empty());
}
