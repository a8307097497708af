//! An upstream that is dead, slow, forgetful or wrong costs the one call.

use serde_json::json;
use tokio::net::TcpSocket;

use crate::support::{AGENT_KEY, Era, Fixture, Project, Route, Transport, Upstream, text_result};

on_routes!(a_forgotten_session_is_opened_again: [merged_http]);
async fn a_forgotten_session_is_opened_again(route: Route) {
    let stage = Fixture::open(route, "").await;
    stage.still_serves().await;
    stage.upstream.forget_sessions();
    stage.still_serves().await;
    assert_eq!(stage.upstream.calls().len(), 2);
}

on_routes!(a_direct_client_recovers_from_a_forgotten_session: [direct_http]);
async fn a_direct_client_recovers_from_a_forgotten_session(route: Route) {
    let stage = Fixture::open(route, "").await;
    stage.upstream.forget_sessions();

    let mut answer = stage.call("echo", json!({"text": "again"})).await;
    // A 404 is how the protocol tells a client to start again.
    if answer.status == Some(404) {
        let client = stage.gateway().client(route.path(), AGENT_KEY, route.era).await;
        answer = client.call("echo", json!({"text": "again"})).await;
    }

    assert_eq!((answer.text(), stage.upstream.calls().len()), ("again", 1));
}

on_routes!(a_call_that_dies_with_its_upstream_fails_and_is_not_sent_again: all);
async fn a_call_that_dies_with_its_upstream_fails_and_is_not_sent_again(route: Route) {
    let stage = Fixture::open(route, "").await;
    let (id, _call) = stage.begin_call().await;

    stage.upstream.crash().await;
    stage.upstream.recover();

    assert!(stage.client.answer_to(id).await.failure().contains("up"));
    assert_eq!(stage.upstream.calls().len(), 1);
}

on_routes!(a_restarted_upstream_serves_again: served);
async fn a_restarted_upstream_serves_again(route: Route) {
    let stage = Fixture::open(route, "").await;
    let (id, _call) = stage.begin_call().await;
    stage.upstream.crash().await;
    stage.client.answer_to(id).await.failure();

    stage.upstream.recover();

    let client = stage.other_client().await;
    assert_eq!(client.call(&route.name("echo"), json!({"text": "back"})).await.text(), "back");
    assert_eq!(stage.upstream.calls().len(), 2);
}

on_routes!(a_client_keeps_its_session_across_an_upstream_restart: [merged_stdio, merged_http]);
async fn a_client_keeps_its_session_across_an_upstream_restart(route: Route) {
    let stage = Fixture::open(route, "").await;
    let (id, _call) = stage.begin_call().await;
    stage.upstream.crash().await;
    stage.client.answer_to(id).await.failure();
    stage.upstream.recover();
    stage.still_serves().await;
}

on_routes!(a_restart_keeps_subscriptions_and_the_log_level: [wrap, direct_stdio, direct_http]);
async fn a_restart_keeps_subscriptions_and_the_log_level(route: Route) {
    let stage = Fixture::open(route, "").await;
    stage.client.request("logging/setLevel", json!({"level": "debug"})).await;
    stage.upstream.receives("logging/setLevel").await;
    let id = stage.client.begin("resources/subscribe", json!({"uri": "test://log"})).await;
    stage.upstream.receives("resources/subscribe").await.reply(json!({}));
    stage.client.answer_to(id).await;
    let (id, _call) = stage.begin_call().await;
    stage.upstream.crash().await;
    stage.client.answer_to(id).await.failure();
    stage.upstream.recover();

    tokio::join!(stage.still_serves(), async {
        assert_eq!(stage.upstream.receives("logging/setLevel").await["params"]["level"], "debug");
        let again = stage.upstream.receives("resources/subscribe").await;
        assert_eq!(again["params"]["uri"], "test://log");
        again.reply(json!({}));
    });
}

#[tokio::test]
async fn healthy_upstreams_serve_while_others_are_down() {
    let healthy = Upstream::start(Transport::Http, Era::Older).await;
    // Bound but not listening, so that connections are refused and no other test can take the port.
    let closed = TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let project = Project::with(&format!(
        "[upstreams.refusing]\nurl = \"http://{}/mcp\"\n[upstreams.exiting]\ncommand = [\"false\"]\n\
         [upstreams.missing]\ncommand = [\"./no-such-server\"]\n{}",
        closed.local_addr().unwrap(),
        healthy.table("healthy"),
    ));
    let gateway = project.serve().await;

    for era in [Era::Older, Era::Newer] {
        let client = gateway.client("/mcp", AGENT_KEY, era).await;
        assert_eq!(client.tool_names().await, ["healthy__echo", "healthy__puppet", "healthy__erase"]);
        for name in ["refusing", "exiting", "missing"] {
            let answer = client.call(&format!("{name}__echo"), json!({})).await;
            assert!(answer.failure().contains(name), "{answer:?}");
        }
        assert_eq!(client.call("healthy__echo", json!({"text": "fine"})).await.text(), "fine");
    }
}

#[tokio::test]
async fn an_upstream_that_was_down_at_the_start_joins_later() {
    let route = Route::named("merged_http");
    let upstream = route.upstream().await;
    upstream.crash().await;
    let stage = Fixture::with_upstream(upstream, route, "").await;
    stage.client.listen().await;
    assert!(stage.client.tool_names().await.is_empty());

    stage.upstream.recover();

    stage.client.receives("notifications/tools/list_changed").await;
    stage.still_serves().await;
    assert_eq!(stage.client.tool_names().await.len(), 3);
}

on_routes!(a_hanging_call_times_out_and_its_late_answer_is_dropped: all);
async fn a_hanging_call_times_out_and_its_late_answer_is_dropped(route: Route) {
    let stage = Fixture::open(route, "timeout_seconds = 3\n").await;
    let (id, call) = stage.begin_call().await;

    let answer = stage.client.answer_to(id).await;
    assert!(answer.failure().contains("timeout_seconds"), "{answer:?}");

    call.reply(text_result("too late"));
    stage.still_serves().await;
    assert!(stage.client.received().iter().all(|message| !message.raw.contains("too late")));
}

on_routes!(a_bad_http_answer_fails_that_call: [direct_http, merged_http, direct_http_newer, merged_http_newer]);
async fn a_bad_http_answer_fails_that_call(route: Route) {
    let stage = Fixture::open(route, "").await;

    let (id, call) = stage.begin_call().await;
    call.reply_with_status(503);
    assert!(stage.client.answer_to(id).await.failure().contains("503"));

    let wrong_id = br#"{"jsonrpc":"2.0","id":"another","result":{"content":[]}}"#;
    for body in [b"{\"jsonrpc\":".as_slice(), b"\"\xff\"", b"", b"[]", wrong_id] {
        let (id, call) = stage.begin_call().await;
        call.reply_raw(body);
        stage.client.answer_to(id).await.failure();
    }
    stage.still_serves().await;
    assert_eq!(stage.upstream.calls().len(), 7);
}

on_routes!(an_answer_with_a_duplicate_key_fails_that_call: all);
async fn an_answer_with_a_duplicate_key_fails_that_call(route: Route) {
    let stage = Fixture::open(route, "").await;
    let (id, call) = stage.begin_call().await;

    let response = call.response(text_result("judged")).to_string();
    call.reply_raw(response.replace(r#""text":"judged""#, r#""text":"judged","text":"unjudged""#));

    let answer = stage.client.answer_to(id).await;
    assert!(answer.failure().contains("duplicate") && !answer.raw.contains("unjudged"), "{answer:?}");
    stage.still_serves().await;
}

on_routes!(an_answer_that_nobody_asked_for_is_dropped: [wrap, direct_stdio, merged_stdio, wrap_newer]);
async fn an_answer_that_nobody_asked_for_is_dropped(route: Route) {
    let stage = Fixture::open(route, "").await;
    let (id, call) = stage.begin_call().await;

    call.send_raw(json!({"jsonrpc": "2.0", "id": 999_999, "result": text_result("unasked")}).to_string());
    call.reply(text_result("once"));
    call.reply(text_result("unasked"));

    assert_eq!(stage.client.answer_to(id).await.text(), "once");
    stage.still_serves().await;
    assert!(stage.client.received().iter().all(|message| !message.raw.contains("unasked")));
}
