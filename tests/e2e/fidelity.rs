//! What the gateway does not have to change arrives as it was sent.

use serde_json::{Value, json};

use crate::support::{Fixture, Frontend, GUARD, INJECTION, QUARANTINED, Route, text_result, tool};

/// Spacing, key order, escapes and numbers that a parser would not write back the same way.
const ODD_JSON: &str = "{ \"z\" :\t[1.0, 1E3,-0, 0.10000000000000000001 ,123456789012345678901234567890],\
    \"a\":\"\\u0041\\/\\ud83d\\ude00 é\\n\" , \"\\u006b\":{ },\"x-unknown\":null}";

on_routes!(an_id_returns_with_its_type_and_value: all);
async fn an_id_returns_with_its_type_and_value(route: Route) {
    let stage = Fixture::open(route, "").await;
    for id in [json!(0), json!("0"), json!(-1), json!(""), json!(9_007_199_254_740_993_u64), json!("é \"")] {
        let call =
            stage.client.compose(id.clone(), "tools/call", stage.params("echo", json!({"text": "hello"})));
        stage.client.send(call.to_string()).await;
        let answer = stage.client.answer().await;
        assert_eq!((&answer["id"], answer.text()), (&id, "hello"));
    }
}

on_routes!(untouched_messages_arrive_byte_for_byte: all);
async fn untouched_messages_arrive_byte_for_byte(route: Route) {
    let stage = Fixture::open(route, GUARD).await;
    let meta =
        stage.client.compose(7, "tools/call", json!({"_meta": {"x-trace": "t"}}))["params"]["_meta"].clone();
    let request = |id: &Value, name: &str| {
        format!(
            r#"{{"params" : {{"arguments":{ODD_JSON}, "x-extra":1.50,"_meta":{meta}, "name":"{name}"}},  "id": {id},"method":"tools/call", "x-top":[ ],"jsonrpc" :"2.0" }}"#
        )
    };
    let response = |id: &Value| {
        format!(
            r#"{{ "result":{{"structuredContent": {ODD_JSON},"resultType":"complete", "content":[ ],"x-new":2e0}} ,"x-top":0, "id" :{id},"jsonrpc":"2.0"}}"#
        )
    };

    stage.client.send(request(&json!(7), &route.name("puppet"))).await;
    let call = stage.upstream.puppet_call().await;
    assert_eq!(call.raw, request(&call["id"], "puppet"));
    assert!(route.frontend != Frontend::Wrap || call["id"] == 7, "a lone client's ids need no mapping");

    let log = format!(
        r#"{{"params":{{"level":"info", "data":{ODD_JSON}}} ,"method":"notifications/message","jsonrpc":"2.0"}}"#
    );
    call.send_raw(log.clone());
    assert_eq!(stage.client.receives("notifications/message").await.raw, log);

    call.reply_raw(response(&call["id"]));
    assert_eq!(stage.client.answer_to(7).await.raw, response(&json!(7)));
}

on_routes!(a_pretty_printed_request_reaches_the_upstream_as_one_message: served);
async fn a_pretty_printed_request_reaches_the_upstream_as_one_message(route: Route) {
    let stage = Fixture::open(route, "").await;
    let call = stage.client.compose(1, "tools/call", stage.params("echo", json!({"text": "two\nlines"})));
    stage.client.send(format!("{call:#}").replace('\n', "\r\n")).await;
    assert_eq!(stage.client.answer_to(1).await.text(), "two\nlines");
    assert!(stage.upstream.received().iter().all(|message| message.is_object()));
}

on_routes!(a_pretty_printed_answer_survives_an_event_stream: [direct_http, merged_http, direct_http_newer]);
async fn a_pretty_printed_answer_survives_an_event_stream(route: Route) {
    let stage = Fixture::open(route, "").await;
    let (id, call) = stage.begin_call().await;
    call.notify("notifications/message", json!({"level": "info", "data": "opens a stream"}));
    call.reply_raw(format!("{:#}", call.response(text_result("whole"))));
    assert_eq!(stage.client.answer_to(id).await.text(), "whole");
}

on_routes!(numbers_and_key_order_survive_a_redaction: all);
async fn numbers_and_key_order_survive_a_redaction(route: Route) {
    let stage = Fixture::open(route, GUARD).await;
    let structured = |note: &str| format!(r#"{{"z":9007199254740993,"note":"{note}","a":1.10,"e":1e2}}"#);

    let (id, call) = stage.begin_call().await;
    let response = call.response(json!({"content": [], "structuredContent": "HERE"})).to_string();
    call.reply_raw(response.replace("\"HERE\"", &structured(INJECTION)));

    let answer = stage.client.answer_to(id).await;
    assert!(answer.raw.contains(&structured(QUARANTINED)), "{answer:?}");
}

on_routes!(a_tool_definition_keeps_its_output_schema_and_unknown_fields: all);
async fn a_tool_definition_keeps_its_output_schema_and_unknown_fields(route: Route) {
    let mut definition = tool("echo");
    definition["outputSchema"] =
        json!({"type": "object", "properties": {"count": {"maximum": 9_007_199_254_740_993_u64}}});
    definition["annotations"] = json!({"readOnlyHint": true, "x-hint": 1});
    definition["x-vendor"] = json!({"nested": [null]});
    let upstream = route.upstream().await;
    upstream.offer([definition.clone()]);
    let stage = Fixture::with_upstream(upstream, route, GUARD).await;

    let list = stage.client.request("tools/list", json!({})).await;

    definition["name"] = route.name("echo").into();
    assert_eq!(list["result"]["tools"], json!([definition]));
}

on_routes!(an_upstream_error_keeps_its_code_and_data: all);
async fn an_upstream_error_keeps_its_code_and_data(route: Route) {
    let stage = Fixture::open(route, GUARD).await;
    let error = json!({"code": -31000, "message": "No such order", "data": {"order": 12}});
    let (id, call) = stage.begin_call().await;
    call.reply_raw(json!({"jsonrpc": "2.0", "id": call["id"], "error": error}).to_string());
    assert_eq!(stage.client.answer_to(id).await["error"], error);
}
