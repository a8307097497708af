//! Each person's sessions, streams and upstream processes.

use jiff::Timestamp;
use reqwest::header::AUTHORIZATION;
use reqwest::{Method, RequestBuilder, Response};
use serde_json::json;

use super::{GROUPS, Team};
use crate::support::{
    Client, Era, Issuer, Message, Project, Received, Transport, Upstream, text_result, with_timeout,
};

/// Sends a client's `request` with another token.
async fn send_as(token: &str, request: RequestBuilder) -> Response {
    let (http, request) = request.build_split();
    let mut request = request.unwrap();
    request.headers_mut().insert(AUTHORIZATION, format!("Bearer {token}").parse().unwrap());
    with_timeout("a response", http.execute(request)).await.unwrap()
}

/// A call of `client`'s as the upstream got it, already answered.
async fn visit(upstream: &Upstream, client: &Client) -> Received {
    let id = client.begin("tools/call", json!({"name": "up__puppet"})).await;
    let call = upstream.puppet_call().await;
    call.reply(text_result("done"));
    assert_eq!(client.answer_to(id).await.text(), "done");
    call
}

#[tokio::test]
async fn with_no_agent_at_all_each_person_has_a_process_until_it_is_idle_or_sign_in_ends() {
    let (issuer, upstream) =
        tokio::join!(Issuer::start(json!({})), Upstream::start(Transport::Stdio, Era::Older));
    let project = Project::new();
    let save = |auth: &str, more: &str| {
        project
            .replace("wardpost.toml", format!("plugins = []\n{auth}{GROUPS}{}{more}", upstream.table("up")))
    };
    save(&issuer.table(), "");
    let team = Team { gateway: project.serve().await, issuer, project: Project::new() };
    let connect =
        async |sub| team.gateway.client("/mcp", &team.token(sub, &["developers"]).await, Era::Older).await;
    let (one, other) = (connect("u-1").await, connect("u-2").await);
    let (first, theirs) = (visit(&upstream, &one).await, visit(&upstream, &other).await);
    assert!(!first.shares_session_with(&theirs));

    save(&team.issuer.table(), "max_agents = 9\n");
    team.gateway.reaches_generation(2).await;
    assert!(first.shares_session_with(&visit(&upstream, &connect("u-1").await).await));

    save(&team.issuer.table(), "idle_seconds = 1\n");
    tokio::join!(first.wait_until_closed(), theirs.wait_until_closed());
    save(&team.issuer.table(), "");
    team.gateway.reaches_generation(4).await;
    let again = visit(&upstream, &one).await;
    save("", "");
    again.wait_until_closed().await;
}

#[tokio::test]
async fn a_session_is_one_persons_and_has_the_rights_of_each_requests_token() {
    let upstream = Upstream::start(Transport::Http, Era::Older).await;
    let team = Team::start(&(upstream.table("up") + GROUPS)).await;
    let client = team.gateway.client("/mcp", &team.token("u-1", &["developers"]).await, Era::Older).await;
    client.listen().await;
    let call =
        client.compose(1, "tools/call", json!({"name": "up__echo", "arguments": {"text": "hi"}})).to_string();
    let call_as =
        async |sub, groups| send_as(&team.token(sub, groups).await, client.post(call.as_bytes())).await;

    assert_eq!(call_as("u-2", &["developers"]).await.status(), 404);
    let demoted = call_as("u-1", &[]).await.bytes().await.unwrap();
    assert_eq!(Message::new(&demoted, None).refusal()["reason"], "not_granted");
    client.receives("notifications/tools/list_changed").await;
    assert_eq!(client.call("up__echo", json!({"text": "hi"})).await.text(), "hi");
}

#[tokio::test]
async fn a_stream_ends_with_its_token_or_its_persons_suspension() {
    let team = Team::start(GROUPS).await;
    let token = team.token("u-1", &["readers"]).await;
    let client = team.gateway.client("/mcp", &token, Era::Older).await;
    let brief = team.issuer.token(json!({"sub": "u-1", "exp": Timestamp::now().as_second() + 4})).await;

    let stream = send_as(&brief, client.http(Method::GET)).await;
    assert_eq!(stream.status(), 200);
    with_timeout("the stream to end", stream.bytes()).await.unwrap();
    assert_eq!(team.tries(&brief, "up__echo").await, "401");

    let stream = send_as(&token, client.http(Method::GET)).await;
    assert_eq!(stream.status(), 200);
    team.admin(Method::POST, "/api/agents/person:u-1/suspend").await;
    with_timeout("the stream to end", stream.bytes()).await.unwrap();
    assert_eq!(send_as(&token, client.http(Method::GET)).await.status(), 403);
}

#[tokio::test]
async fn a_token_lifts_the_limits_on_a_connection() {
    let team = Team::start(GROUPS).await;
    let is_closed = async |token: &str| {
        let response = team.gateway.request(Method::GET, "/mcp").bearer_auth(token).send().await.unwrap();
        response.headers().contains_key("connection")
    };
    assert!(is_closed("wrong").await);
    assert!(!is_closed(&team.token("u-1", &["readers"]).await).await);
}
