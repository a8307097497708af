//! A message that is malformed, ambiguous or too large is refused alone, and never reaches the upstream.

use serde_json::{Value, json};

use crate::support::{Fixture, Message, Project, Route, text_result};

const PARSE_ERROR: i64 = -32700;
const INVALID_REQUEST: i64 = -32600;
const SMALL_LIMIT: &str = "[limits]\nmessage_bytes = 65536\n";

/// A call of `echo` with id 1, as text for a test to spoil.
fn echo(stage: &Fixture, arguments: Value) -> String {
    stage.client.compose(1, "tools/call", stage.params("echo", arguments)).to_string()
}

/// Sends `bytes`, and returns the answer after checking that they went no further and did no harm.
async fn refused(stage: &Fixture, bytes: impl AsRef<[u8]>) -> Message {
    let calls_before = stage.upstream.calls().len();
    stage.client.send(bytes).await;
    let answer = stage.client.answer().await;
    stage.still_serves().await;
    assert_eq!(stage.upstream.calls().len(), calls_before + 1);
    assert!(stage.upstream.received().iter().all(|message| message.is_object()));
    answer
}

fn cause(answer: &Message) -> &str {
    answer["error"]["message"].as_str().unwrap()
}

on_routes!(malformed_json_is_a_parse_error: all);
async fn malformed_json_is_a_parse_error(route: Route) {
    let stage = Fixture::open(route, "").await;
    let call = echo(&stage, json!({"text": "x"}));
    let spoilt =
        [call.trim_end_matches('}'), &format!("{call}{call}"), &call.replace("\"x\"", "NaN"), "hello"];
    for text in spoilt {
        refused(&stage, text).await.assert_error(PARSE_ERROR, 400);
    }
}

on_routes!(invalid_utf8_is_a_parse_error: all);
async fn invalid_utf8_is_a_parse_error(route: Route) {
    let stage = Fixture::open(route, "").await;
    let call = echo(&stage, json!({"text": "~"}));
    let answer =
        refused(&stage, Vec::from_iter(call.bytes().map(|byte| if byte == b'~' { 0xff } else { byte })))
            .await;
    answer.assert_error(PARSE_ERROR, 400);
    assert!(cause(&answer).contains("UTF-8"), "{answer:?}");
}

on_routes!(json_that_is_not_a_message_is_invalid: older);
async fn json_that_is_not_a_message_is_invalid(route: Route) {
    let stage = Fixture::open(route, "").await;
    let call = echo(&stage, json!({}));
    let spoilt = ["42", "{}", &call.replace("\"tools/call\"", "7"), &call.replace("\"id\":1", "\"id\":{}")];
    for text in spoilt {
        refused(&stage, text).await.assert_error(INVALID_REQUEST, 400);
    }
}

on_routes!(a_duplicate_key_is_refused_however_it_is_spelled: all);
async fn a_duplicate_key_is_refused_however_it_is_spelled(route: Route) {
    let stage = Fixture::open(route, "").await;
    let call = echo(&stage, json!({"path": "a"}));
    for (key, twice) in [
        (r#""method":"#, r#""method":"ping","method":"#),
        (r#""arguments":"#, r#""name":"erase","arguments":"#),
        (r#""path":"#, r#""path":"b","p\u0061th":"#),
    ] {
        let answer = refused(&stage, call.replace(key, twice)).await;
        answer.assert_error(INVALID_REQUEST, 400);
        assert!(answer["id"] == 1 && cause(&answer).contains("duplicate"), "{answer:?}");
    }
}

// Go's JSON decoder matches keys whatever their case, so a server written in it would run the second name.
on_routes!(a_key_that_differs_only_in_case_cannot_stand_in_for_the_judged_one: older);
async fn a_key_that_differs_only_in_case_cannot_stand_in_for_the_judged_one(route: Route) {
    let stage = Fixture::open(route, "").await;
    let call = echo(&stage, json!({}));
    for (key, twice) in [
        (r#""arguments":"#, r#""Name":"erase","arguments":"#),
        (r#""arguments":"#, r#""Arguments":"#),
        (r#""method":"#, r#""method":"ping","Method":"#),
    ] {
        let answer = refused(&stage, call.replace(key, twice)).await;
        assert!(answer["error"].is_object(), "{answer:?}");
    }
}

on_routes!(a_batch_is_refused: all);
async fn a_batch_is_refused(route: Route) {
    let stage = Fixture::open(route, "").await;
    let answer = refused(&stage, format!("[{}]", echo(&stage, json!({})))).await;
    answer.assert_error(INVALID_REQUEST, 400);
    assert!(cause(&answer).to_lowercase().contains("batch"), "{answer:?}");
}

on_routes!(a_call_with_no_name_or_odd_arguments_is_refused: older);
async fn a_call_with_no_name_or_odd_arguments_is_refused(route: Route) {
    let stage = Fixture::open(route, "").await;
    for params in [json!({}), json!({"name": ["erase"]}), json!(["erase", {}]), Value::Null] {
        let answer = refused(&stage, stage.client.compose(1, "tools/call", params).to_string()).await;
        assert!(answer["id"] == 1 && answer["error"].is_object(), "{answer:?}");
    }
}

on_routes!(a_call_with_no_id_is_still_judged: all);
async fn a_call_with_no_id_is_still_judged(route: Route) {
    let stage = Fixture::open(route, &Project::agents(&["up__echo"])).await;
    let call = stage.client.compose(1, "tools/call", stage.params("erase", json!({}))).to_string();

    for text in [call.replace("\"id\":1,", ""), call.replace("\"id\":1", "\"id\":null")] {
        stage.client.deliver(text).await;
    }

    stage.still_serves().await;
    assert_eq!(stage.upstream.calls().len(), 1);
}

on_routes!(escapes_do_not_hide_a_method_or_name: all);
async fn escapes_do_not_hide_a_method_or_name(route: Route) {
    let stage = Fixture::open(route, &Project::agents(&["up__echo"])).await;
    let call = stage.client.compose(1, "tools/call", stage.params("erase", json!({}))).to_string();
    for (plain, escaped) in
        [("erase", r"er\u0061se"), ("tools/call", r"tools\/c\u0061ll"), ("method", r"m\u0065thod")]
    {
        assert_eq!(refused(&stage, call.replace(plain, escaped)).await.refusal()["reason"], "not_granted");
    }
}

on_routes!(an_unknown_method_is_refused: all);
async fn an_unknown_method_is_refused(route: Route) {
    let stage = Fixture::open(route, "").await;
    for method in ["vendor/run", "Tools/Call"] {
        let answer = refused(&stage, stage.client.compose(1, method, json!({})).to_string()).await;
        assert_eq!(answer["error"]["code"], -32601, "{answer:?}");
        assert!(stage.upstream.received().iter().all(|message| message.method() != method));
    }
}

on_routes!(a_listed_unknown_method_passes: [wrap, direct_stdio, direct_http, direct_http_newer]);
async fn a_listed_unknown_method_passes(route: Route) {
    let stage = Fixture::open(route, "pass_methods = [\"vendor/run\"]\n").await;
    let id = stage.client.begin("vendor/run", json!({})).await;
    stage.upstream.receives("vendor/run").await.reply(json!({"ran": true}));
    assert_eq!(stage.client.answer_to(id).await["result"]["ran"], true);
}

on_routes!(a_request_may_reach_the_size_limit_but_not_pass_it: all);
async fn a_request_may_reach_the_size_limit_but_not_pass_it(route: Route) {
    let stage = Fixture::open(route, SMALL_LIMIT).await;
    let overhead = echo(&stage, json!({"text": "fits", "padding": ""})).len();
    let of_size = |size: usize| echo(&stage, json!({"text": "fits", "padding": "x".repeat(size - overhead)}));

    stage.client.send(of_size(65536)).await;
    assert_eq!(stage.client.answer().await.text(), "fits");

    for size in [65537, 200_000] {
        let answer = refused(&stage, of_size(size)).await;
        answer.assert_error(INVALID_REQUEST, 413);
        assert!(cause(&answer).contains("message_bytes"), "{answer:?}");
        assert!(
            answer.status.is_some() || answer["id"] == 1,
            "a stdio client would wait for ever: {answer:?}"
        );
    }
}

on_routes!(a_message_of_several_megabytes_passes_by_default: older);
async fn a_message_of_several_megabytes_passes_by_default(route: Route) {
    let stage = Fixture::open(route, "").await;
    let text = "x".repeat(5_000_000);
    assert!(stage.call("echo", json!({"text": text})).await.text() == text);
}

on_routes!(an_oversized_answer_fails_only_its_call: all);
async fn an_oversized_answer_fails_only_its_call(route: Route) {
    let stage = Fixture::open(route, SMALL_LIMIT).await;
    let (bystander_id, bystander) = stage.begin_call().await;
    let result = text_result(&"x".repeat(200_000));

    for (streamed, id_last) in [(false, false), (true, false), (false, true)] {
        let (id, call) = stage.begin_call().await;
        if streamed {
            call.notify("notifications/message", json!({"level": "info", "data": "opens a stream"}));
        }
        if id_last {
            call.reply_raw(json!({"result": result, "jsonrpc": "2.0", "id": call["id"]}).to_string());
        } else {
            call.reply(result.clone());
        }
        let answer = stage.client.answer_to(id).await;
        assert!(answer.failure().contains("message_bytes"), "{answer:?}");
    }

    bystander.reply(text_result("unharmed"));
    assert_eq!(stage.client.answer_to(bystander_id).await.text(), "unharmed");
}

fn nested(depth: usize) -> String {
    "[".repeat(depth) + &"]".repeat(depth)
}

on_routes!(a_request_nested_too_deep_is_refused: older);
async fn a_request_nested_too_deep_is_refused(route: Route) {
    let stage = Fixture::open(route, "").await;
    let call = echo(&stage, json!({"text": "fits", "deep": "HERE"}));

    stage.client.send(call.replace("\"HERE\"", &nested(100))).await;
    assert_eq!(stage.client.answer().await.text(), "fits");

    for depth in [129, 500_000] {
        let answer = refused(&stage, call.replace("\"HERE\"", &nested(depth))).await;
        answer.assert_error(INVALID_REQUEST, 400);
        assert!(answer["id"] == 1 && cause(&answer).contains("128"), "{answer:?}");
    }
}

on_routes!(an_answer_nested_too_deep_fails_its_call: older);
async fn an_answer_nested_too_deep_fails_its_call(route: Route) {
    let stage = Fixture::open(route, "").await;
    let (id, call) = stage.begin_call().await;
    call.reply_raw(call.response(json!({"deep": "HERE"})).to_string().replace("\"HERE\"", &nested(500_000)));
    assert!(stage.client.answer_to(id).await.failure().contains("128"));
    stage.still_serves().await;
}
