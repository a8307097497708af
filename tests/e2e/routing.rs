//! Answers, notifications, requests and cancellations reach the one that they are meant for.

use serde_json::{Value, json};

use crate::support::{
    AGENT_KEY, Client, Era, Fixture, OTHER_KEY, Project, Received, Route, Transport, Upstream, notification,
    text_result, tool, with_timeout,
};

/// Two agents have a process or session each, or one between them.
const SHARING: [&str; 2] = ["", "shared = true\n"];

/// Calls `puppet` with an id and a progress token that every client uses.
async fn begin_twin_call(stage: &Fixture, client: &Client) -> Received {
    let mut params = stage.params("puppet", json!({}));
    params["_meta"] = json!({"progressToken": "token"});
    client.send(client.compose(1, "tools/call", params).to_string()).await;
    stage.upstream.puppet_call().await
}

fn progress(call: &Received, amount: u32) -> Value {
    json!({"progressToken": call["params"]["_meta"]["progressToken"], "progress": amount})
}

fn sampling() -> Value {
    json!({"messages": [{"role": "user", "content": {"type": "text", "text": "Say hello"}}], "maxTokens": 9})
}

fn got(client: &Client, method: &str) -> bool {
    client.received().iter().any(|message| message.method() == method)
}

on_routes!(clients_that_use_the_same_id_are_kept_apart: served);
async fn clients_that_use_the_same_id_are_kept_apart(route: Route) {
    for sharing in SHARING {
        let stage = Fixture::open(route, sharing).await;
        let other = stage.other_client().await;
        let first = begin_twin_call(&stage, &stage.client).await;
        let second = begin_twin_call(&stage, &other).await;

        second.reply(text_result("second"));
        assert_eq!(other.answer_to(1).await.text(), "second");
        first.reply(text_result("first"));
        assert_eq!(stage.client.answer_to(1).await.text(), "first");
    }
}

on_routes!(a_slow_call_does_not_hold_up_the_next: all);
async fn a_slow_call_does_not_hold_up_the_next(route: Route) {
    let stage = Fixture::open(route, "").await;
    let (id, slow) = stage.begin_call().await;
    stage.still_serves().await;
    slow.reply(text_result("at last"));
    assert_eq!(stage.client.answer_to(id).await.text(), "at last");
}

on_routes!(progress_arrives_while_the_call_is_open: all);
async fn progress_arrives_while_the_call_is_open(route: Route) {
    let stage = Fixture::open(route, "").await;
    let call = begin_twin_call(&stage, &stage.client).await;
    for amount in 1..=3 {
        call.notify("notifications/progress", progress(&call, amount));
        let news = stage.client.receives("notifications/progress").await;
        assert_eq!(news["params"], json!({"progressToken": "token", "progress": amount}));
    }
}

on_routes!(progress_and_logs_reach_no_other_client: served);
async fn progress_and_logs_reach_no_other_client(route: Route) {
    for sharing in SHARING {
        let stage = Fixture::open(route, sharing).await;
        let other = stage.other_client().await;
        other.listen().await;
        let ours = begin_twin_call(&stage, &stage.client).await;
        let theirs = begin_twin_call(&stage, &other).await;

        ours.notify("notifications/message", json!({"level": "info", "data": "private"}));
        ours.notify("notifications/progress", progress(&ours, 1));
        stage.client.receives("notifications/progress").await;
        theirs.reply(text_result("done"));
        other.answer_to(1).await;

        assert!(!got(&other, "notifications/progress") && !got(&other, "notifications/message"));
    }
}

on_routes!(a_changed_tool_list_is_announced: all);
async fn a_changed_tool_list_is_announced(route: Route) {
    let stage = Fixture::open(route, "").await;
    stage.client.listen().await;
    stage.client.tool_names().await;

    stage.upstream.offer([tool("fresh")]);
    stage.upstream.announce("notifications/tools/list_changed").await;

    stage.client.receives("notifications/tools/list_changed").await;
    assert_eq!(stage.client.tool_names().await, [route.name("fresh")]);
}

on_routes!(a_server_request_and_its_answer_make_the_round_trip: older);
async fn a_server_request_and_its_answer_make_the_round_trip(route: Route) {
    let stage = Fixture::open(route, "").await;
    let (_, call) = stage.begin_call().await;

    call.ask("question", "sampling/createMessage", sampling());
    let question = stage.client.receives("sampling/createMessage").await;
    assert_eq!(question["params"], sampling());
    stage.client.tell(&json!({"jsonrpc": "2.0", "id": question["id"], "result": {"model": "m"}})).await;

    let answer = stage.upstream.next("the answer", |message| message["id"] == "question").await;
    assert_eq!(answer["result"]["model"], "m");
}

on_routes!(a_server_request_goes_to_its_cause_or_is_refused: [direct_stdio, direct_http, merged_stdio, merged_http]);
async fn a_server_request_goes_to_its_cause_or_is_refused(route: Route) {
    for sharing in SHARING {
        let stage = Fixture::open(route, sharing).await;
        let other = stage.other_client().await;
        other.listen().await;
        let ours = begin_twin_call(&stage, &stage.client).await;
        let theirs = begin_twin_call(&stage, &other).await;

        ours.ask("question", "sampling/createMessage", sampling());
        tokio::select! {
            _ = stage.client.receives("sampling/createMessage") => {}
            answer = stage.upstream.next("a refusal", |message| message["id"] == "question") => {
                assert!(answer["error"].is_object(), "{answer:?}");
            }
        }
        theirs.reply(text_result("done"));
        other.answer_to(1).await;

        assert!(!got(&other, "sampling/createMessage"));
    }
}

on_routes!(a_client_cannot_answer_a_question_put_to_another: [direct_stdio, direct_http, merged_stdio, merged_http]);
async fn a_client_cannot_answer_a_question_put_to_another(route: Route) {
    for sharing in SHARING {
        let stage = Fixture::open(route, sharing).await;
        let other = stage.other_client().await;
        let (_, call) = stage.begin_call().await;
        call.ask("question", "sampling/createMessage", sampling());
        let question = stage.client.receives("sampling/createMessage").await;
        let answer =
            |model: &str| json!({"jsonrpc": "2.0", "id": question["id"], "result": {"model": model}});

        stage.gateway().answer(other.post(answer("theirs").to_string().as_bytes())).await;
        stage.client.tell(&answer("ours")).await;

        let first = stage.upstream.next("the answer", |message| message["result"].is_object()).await;
        assert_eq!(first["result"]["model"], "ours");
    }
}

on_routes!(a_cancellation_arrives_with_the_id_that_the_upstream_knows: [wrap, wrap_newer, direct_stdio, direct_http, merged_stdio, merged_http]);
async fn a_cancellation_arrives_with_the_id_that_the_upstream_knows(route: Route) {
    let stage = Fixture::open(route, "").await;
    let (kept_id, kept) = stage.begin_call().await;
    let (id, call) = stage.begin_call().await;

    stage.client.tell(&notification("notifications/cancelled", json!({"requestId": id}))).await;

    let cancellation = stage.upstream.receives("notifications/cancelled").await;
    assert_eq!(cancellation["params"]["requestId"], call["id"]);
    kept.reply(text_result("kept"));
    assert_eq!(stage.client.answer_to(kept_id).await.text(), "kept");
}

on_routes!(closing_the_stream_cancels_in_the_newer_era: [direct_stdio_newer, direct_http_newer, merged_stdio_newer, merged_http_newer]);
async fn closing_the_stream_cancels_in_the_newer_era(route: Route) {
    let stage = Fixture::open(route, "").await;
    let request = stage.client.compose(1, "tools/call", stage.params("puppet", json!({})));
    let stream = stage.client.send(request.to_string()).await.unwrap();
    let call = stage.upstream.puppet_call().await;

    stream.abort();

    if route.transport == Transport::Stdio {
        assert_eq!(
            stage.upstream.receives("notifications/cancelled").await["params"]["requestId"],
            call["id"]
        );
    } else {
        call.wait_until_closed().await;
    }
}

#[tokio::test]
async fn a_cancellation_goes_only_to_the_upstream_that_has_that_clients_call() {
    let (north, south) = tokio::join!(
        Upstream::start(Transport::Stdio, Era::Older),
        Upstream::start(Transport::Stdio, Era::Older)
    );
    let project = Project::with(&(north.table("north") + &south.table("south")));
    let gateway = project.serve().await;
    let client = gateway.client("/mcp", AGENT_KEY, Era::Older).await;
    let other = gateway.client("/mcp", OTHER_KEY, Era::Older).await;
    other.send(other.compose(1, "tools/call", json!({"name": "north__puppet"})).to_string()).await;
    client.send(client.compose(1, "tools/call", json!({"name": "south__puppet"})).to_string()).await;
    let (theirs, ours) = tokio::join!(north.puppet_call(), south.puppet_call());

    client.tell(&notification("notifications/cancelled", json!({"requestId": 1}))).await;

    assert_eq!(south.receives("notifications/cancelled").await["params"]["requestId"], ours["id"]);
    theirs.reply(text_result("kept"));
    assert_eq!(other.answer_to(1).await.text(), "kept");
    assert!(north.received().iter().all(|message| message.method() != "notifications/cancelled"));
}

on_routes!(a_client_that_stops_reading_stalls_no_other: [direct_stdio, merged_stdio, merged_http, direct_stdio_newer]);
async fn a_client_that_stops_reading_stalls_no_other(route: Route) {
    for sharing in SHARING {
        let stage = Fixture::open(route, sharing).await;
        let stuck = stage.other_client().await;
        let mut params = stage.params("puppet", json!({}));
        params["_meta"] = json!({"progressToken": 1});
        let unread =
            tokio::spawn(stuck.post(stuck.compose(1, "tools/call", params).to_string().as_bytes()).send());
        let call = stage.upstream.puppet_call().await;

        // 20 MB in 1,000 messages is more than socket buffers and any sensible queue hold.
        for amount in 0..1000 {
            let mut news = progress(&call, amount);
            news["message"] = "x".repeat(20_000).into();
            call.notify("notifications/progress", news);
        }
        let _unread = with_timeout("the stream to open", unread).await.unwrap().unwrap();

        stage.still_serves().await;
    }
}
