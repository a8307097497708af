//! Tools that a client of `/mcp` could not use as they are: those that require tasks, and outputs that are no objects.

use serde_json::{Value, json};

use crate::support::{
    AGENT_KEY, Era, Fixture, GUARD, INJECTION, QUARANTINED, Route, notification, text_result, tool,
};

async fn with_task_tool(tables: &str) -> Fixture {
    let (route, mut puppet) = (Route::named("merged_http"), tool("puppet"));
    puppet["execution"] = json!({"taskSupport": "required"});
    let upstream = route.upstream().await;
    upstream.offer([puppet]);
    Fixture::with_upstream(upstream, route, tables).await
}

/// Calls the tool, has the upstream start the task `one`, and returns the client's id.
async fn start_task(stage: &Fixture) -> u64 {
    let (id, call) = stage.begin_call().await;
    assert_eq!(call["params"]["task"], json!({}));
    call.reply(json!({"task": {"taskId": "one", "status": "working"}}));
    id
}

#[tokio::test]
async fn a_required_task_is_run_for_the_client_past_the_timeout_and_is_guarded() {
    let stage = with_task_tool(&format!("timeout_seconds = 2\n{GUARD}")).await;
    assert_eq!(
        stage.client.request("tools/list", json!({})).await["result"]["tools"][0].get("execution"),
        None
    );
    let id = start_task(&stage).await;

    let _unanswered = stage.upstream.receives("tasks/result").await;
    stage.upstream.receives("tasks/get").await.reply(json!({"taskId": "one", "status": "working"}));
    let mut result = text_result(INJECTION);
    result["_meta"] = json!({"io.modelcontextprotocol/related-task": {"taskId": "one"}});
    stage.upstream.receives("tasks/result").await.reply(result);

    let answer = stage.client.answer_to(id).await;
    assert!(answer.text() == QUARANTINED && !answer.raw.contains("related-task"), "{answer:?}");
}

#[tokio::test]
async fn cancelling_the_call_cancels_its_task() {
    let stage = with_task_tool("").await;
    let id = start_task(&stage).await;
    let _unanswered = stage.upstream.receives("tasks/result").await;

    stage.client.tell(&notification("notifications/cancelled", json!({"requestId": id}))).await;

    assert_eq!(stage.upstream.receives("tasks/cancel").await["params"]["taskId"], "one");
}

#[tokio::test]
async fn a_newer_server_that_demands_tasks_gets_them() {
    let stage = Fixture::open(Route::named("merged_http_newer"), "").await;
    let extensions = json!({"extensions": {"io.modelcontextprotocol/tasks": {}}});
    for (end, expected) in [
        (json!({"status": "completed", "result": text_result("done")}), "done"),
        (json!({"status": "failed", "error": {"code": -32603, "message": "It broke."}}), "It broke."),
        (json!({"status": "input_required"}), "needs input"),
    ] {
        let (id, call) = stage.begin_call().await;
        let error = json!({"code": -32021, "message": "No.", "data": {"requiredCapabilities": extensions}});
        call.reply_raw(json!({"jsonrpc": "2.0", "id": call["id"], "error": error}).to_string());
        let again = stage.upstream.puppet_call().await;
        let declared = &again["params"]["_meta"]["io.modelcontextprotocol/clientCapabilities"];
        assert_eq!(declared["extensions"], extensions["extensions"]);
        again.reply(json!({"resultType": "task", "taskId": "one", "status": "working"}));
        for state in [json!({"status": "working", "pollIntervalMs": 1}), end] {
            stage.upstream.receives("tasks/get").await.reply(state);
        }
        let answer = stage.client.answer_to(id).await;
        assert!(answer.raw.contains(expected), "{answer:?}");
    }
}

#[tokio::test]
async fn an_output_that_is_no_object_reaches_older_clients_as_text() {
    let (route, mut puppet) = (Route::named("merged_http_newer"), tool("puppet"));
    puppet["outputSchema"] = json!({"type": "array"});
    let upstream = route.upstream().await;
    upstream.offer([puppet]);
    let stage = Fixture::with_upstream(upstream, route, "").await;

    for (era, schema, result) in [
        (Era::Older, Value::Null, text_result("[1,2]")),
        (Era::Newer, json!({"type": "array"}), json!({"content": [], "structuredContent": [1, 2]})),
    ] {
        let client = stage.gateway().client("/mcp", AGENT_KEY, era).await;
        assert_eq!(
            client.request("tools/list", json!({})).await["result"]["tools"][0]["outputSchema"],
            schema
        );
        let id = client.begin("tools/call", stage.params("puppet", json!({}))).await;
        stage.upstream.puppet_call().await.reply(json!({"content": [], "structuredContent": [1, 2]}));
        let answer = client.answer_to(id).await;
        for key in ["content", "structuredContent"] {
            assert_eq!(answer["result"].get(key), result.get(key), "{answer:?}");
        }
    }
}
