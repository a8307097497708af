//! A held call stays open, and goes on or ends as soon as there is a reason to.

use rustix::process::Signal;
use serde_json::{Value, json};

use super::{FOR_EVER, approve, held, holding, next_request, pending};
use crate::support::{Fixture, Frontend, Project, Route, notification, rule, text_result};

async fn open(route: Route) -> Fixture {
    Fixture::open(route, &holding("up__erase", FOR_EVER)).await
}

fn everything() -> Value {
    json!({"text": "everything"})
}

/// Makes the call that is held, and returns the client's id for it and the request's.
async fn begin(stage: &Fixture) -> (u64, String) {
    let call = stage.client.begin("tools/call", stage.params("erase", everything())).await;
    (call, next_request(&stage.project).await)
}

fn erasures(stage: &Fixture) -> usize {
    stage.upstream.calls().iter().filter(|call| call["params"]["name"] == "erase").count()
}

on_routes!(an_open_call_reports_progress_blocks_nothing_and_goes_on_when_approved: all);
async fn an_open_call_reports_progress_blocks_nothing_and_goes_on_when_approved(route: Route) {
    let stage = open(route).await;
    let (call, request) = begin(&stage).await;
    stage.still_serves().await;
    assert_eq!(erasures(&stage), 0);
    approve(&stage.project, &request).await;
    assert_eq!(stage.client.answer_to(call).await.text(), "everything");
    assert!(stage.client.received().iter().all(|message| message.method().is_empty()), "it gave no token");

    let mut params = stage.params("erase", everything());
    params["_meta"] = json!({"progressToken": "mine"});
    let call = stage.client.begin("tools/call", params).await;
    let mut last = 0.0;
    for _ in 0..2 {
        let report = stage.client.receives("notifications/progress").await;
        assert_eq!(report["params"]["progressToken"], "mine");
        let progress = report["params"]["progress"].as_f64().unwrap();
        assert!(std::mem::replace(&mut last, progress) < progress);
    }
    approve(&stage.project, &next_request(&stage.project).await).await;
    assert_eq!(stage.client.answer_to(call).await.text(), "everything");
    assert_eq!(erasures(&stage), 2);
}

on_routes!(a_denial_ends_an_open_call_and_its_repeats_with_the_note: [wrap, merged_http_newer]);
async fn a_denial_ends_an_open_call_and_its_repeats_with_the_note(route: Route) {
    let stage = open(route).await;
    let (call, request) = begin(&stage).await;
    stage.project.run(&["approvals", "deny", &request, "--note", "Keep the backups"]).await.exits(0);

    for answer in [stage.client.answer_to(call).await, stage.call("erase", everything()).await] {
        let decision = answer.refusal();
        assert_eq!([&decision["verdict"], &decision["reason"]], ["deny", "approval_denied"]);
        assert_eq!(decision["detail"], json!({"approval_id": request, "note": "Keep the backups"}));
        assert!(answer.failure().contains("Keep the backups"));
    }
    assert_eq!((erasures(&stage), pending(&stage.project).await.len()), (0, 0));
}

/// Approves `request`, whose call has been given up, and finds the approval whole.
async fn assert_left_for_the_next_call(stage: &Fixture, request: &str) {
    stage.still_serves().await;
    approve(&stage.project, request).await;
    let records = stage.project.audit("call").await;
    assert_eq!(records.iter().filter(|record| record["tool"] == "up__erase").count(), 1);
    assert_eq!(stage.call("erase", everything()).await.text(), "everything");
    assert_eq!(erasures(stage), 1);
}

on_routes!(a_cancelled_call_neither_runs_nor_spends: [wrap, wrap_newer, direct_stdio, merged_http]);
async fn a_cancelled_call_neither_runs_nor_spends(route: Route) {
    let stage = open(route).await;
    let (call, request) = begin(&stage).await;
    stage.client.tell(&notification("notifications/cancelled", json!({"requestId": call}))).await;
    assert_left_for_the_next_call(&stage, &request).await;
    assert!(stage.client.received().iter().all(|message| message["id"] != call));
}

on_routes!(a_disconnected_call_neither_runs_nor_spends: served);
async fn a_disconnected_call_neither_runs_nor_spends(route: Route) {
    let stage = open(route).await;
    let call = stage.client.compose(1, "tools/call", stage.params("erase", everything()));
    let connection = stage.client.send(call.to_string()).await.unwrap();
    let request = next_request(&stage.project).await;
    connection.abort();
    assert_left_for_the_next_call(&stage, &request).await;
}

on_routes!(a_process_that_ends_answers_its_open_calls: [wrap, direct_http]);
async fn a_process_that_ends_answers_its_open_calls(route: Route) {
    let mut stage = open(route).await;
    let (call, request) = begin(&stage).await;
    match route.frontend {
        Frontend::Wrap => stage.client.leave().await,
        _ => stage.process().signal(Signal::TERM),
    }
    assert_eq!(held(stage.client.answer_to(call).await.refusal()), request);
    assert!(stage.process().exit().await.success());
    assert_eq!((erasures(&stage), next_request(&stage.project).await), (0, request));
}

on_routes!(approval_starts_a_judgement_under_the_current_generation: [wrap, merged_stdio]);
async fn approval_starts_a_judgement_under_the_current_generation(route: Route) {
    let mut stage = open(route).await;
    let (call, request) = begin(&stage).await;
    stage.reconfigure(&rule("never", "up__erase", "deny"));
    stage.process().says("generation 2 is live").await;
    approve(&stage.project, &request).await;

    let answer = stage.client.answer_to(call).await;
    assert_eq!((&answer.refusal()["rule"], &answer.refusal()["generation"]), (&json!("never"), &json!(2)));
    assert_eq!(erasures(&stage), 0);
}

#[tokio::test]
async fn a_denial_stands_though_nothing_holds_the_call_any_more() {
    let stage = open(Route::named("direct_http")).await;
    let (call, request) = begin(&stage).await;
    stage.reconfigure("");
    stage.gateway().reaches_generation(2).await;
    stage.project.run(&["run", "reset", "assistant"]).await.exits(0);
    stage.project.run(&["approvals", "deny", &request]).await.exits(0);
    assert_eq!(stage.client.answer_to(call).await.refusal()["reason"], "approval_denied");
}

#[tokio::test]
async fn a_key_that_is_withdrawn_meanwhile_no_longer_counts() {
    let stage = open(Route::named("direct_http")).await;
    let (call, request) = begin(&stage).await;
    let keyless = Project::agents(&["*"]).replace("key_env = \"AGENT_KEY\"\n", "");
    stage.reconfigure(&(keyless + &holding("up__erase", FOR_EVER)));
    stage.gateway().reaches_generation(2).await;
    approve(&stage.project, &request).await;
    assert!(stage.client.answer_to(call).await["error"]["message"].as_str().unwrap().contains("withdrawn"));
    assert_eq!(erasures(&stage), 0);
}

on_routes!(a_retry_after_input_required_needs_no_second_approval: [wrap_newer, merged_http_newer]);
async fn a_retry_after_input_required_needs_no_second_approval(route: Route) {
    let stage = Fixture::open(route, &holding("up__puppet", 0)).await;
    approve(&stage.project, &held(stage.call("puppet", json!({})).await.refusal())).await;
    stage.relay_result(json!({"resultType": "input_required", "requestState": "step 2"})).await;
    let retry = |state: &str| {
        let mut params = stage.params("puppet", json!({}));
        params["requestState"] = state.into();
        params
    };
    held(stage.client.request("tools/call", retry("made up")).await.refusal());
    held(stage.call("puppet", json!({})).await.refusal());

    let call = stage.client.begin("tools/call", retry("step 2")).await;
    stage.upstream.puppet_call().await.reply(text_result("done"));
    assert_eq!(stage.client.answer_to(call).await.text(), "done");
    held(stage.client.request("tools/call", retry("step 2")).await.refusal());
}
