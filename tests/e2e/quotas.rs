//! What happens when an agent's messages do not fit its quota: requests are refused, and results wait.

use serde_json::json;

use crate::support::{Fixture, Received, Route, text_result, with_timeout};

/// More than a socket's buffers hold.
const UNREAD_WORDS: usize = 7 << 20;

fn with_quota(requests: usize) -> String {
    format!("[limits]\nrequests_per_agent = {requests}\n")
}

/// Calls `puppet` under the id 100, and returns the call and a task whose response is not read.
async fn begin_unread_call(fixture: &Fixture) -> (Received, tokio::task::JoinHandle<reqwest::Response>) {
    let mut params = fixture.params("puppet", json!({}));
    params["_meta"] = json!({"progressToken": 1});
    let request =
        fixture.client.post(fixture.client.compose(100, "tools/call", params).to_string().as_bytes());
    let response = tokio::spawn(async { request.send().await.unwrap() });
    (fixture.upstream.puppet_call().await, response)
}

/// Fills the quota with a result that is not read, and then answers a second call with a large one.
async fn answer_behind_an_unread_result(fixture: &Fixture, text: &str) -> (u64, reqwest::Response) {
    let ((first, response), (id, second)) = (begin_unread_call(fixture).await, fixture.begin_call().await);
    first.reply(text_result(&"a ".repeat(UNREAD_WORDS)));
    let unread = with_timeout("the first response", response).await.unwrap();
    second.reply(text_result(text));
    (id, unread)
}

on_routes!(results_that_pass_the_quota_together_all_arrive: [wrap, direct_stdio, direct_http, merged_http_newer]);
async fn results_that_pass_the_quota_together_all_arrive(route: Route) {
    let fixture = Fixture::open(route, &with_quota(3)).await;
    let calls = [fixture.begin_call().await, fixture.begin_call().await, fixture.begin_call().await];
    let text = |id: u64| format!("{id} ").repeat(400_000);
    for (id, call) in &calls {
        call.reply(text_result(&text(*id)));
    }
    for (id, _) in calls {
        assert!(fixture.client.answer_to(id).await.text() == text(id));
    }
}

on_routes!(a_result_waits_for_an_unread_one_and_other_agents_do_not: [direct_stdio, direct_http]);
async fn a_result_waits_for_an_unread_one_and_other_agents_do_not(route: Route) {
    let (fixture, text) = (Fixture::open(route, &with_quota(3)).await, "b ".repeat(50_000));
    let (id, unread) = answer_behind_an_unread_result(&fixture, &text).await;

    let (other, longer) = (fixture.other_client().await, text.repeat(4));
    assert!(
        other.request("tools/call", fixture.params("echo", json!({"text": longer}))).await.text() == longer
    );
    assert!(!fixture.client.received().iter().any(|message| message["id"] == id));

    drop(unread);
    assert!(fixture.client.answer_to(id).await.text() == text);
}

#[tokio::test]
async fn a_shared_child_is_not_held_up_by_a_result_that_does_not_fit() {
    let fixture =
        Fixture::open(Route::named("direct_stdio"), &format!("shared = true\n{}", with_quota(3))).await;
    let (id, _unread) = answer_behind_an_unread_result(&fixture, &"b ".repeat(50_000)).await;
    let answer = fixture.client.answer_to(id).await;
    assert!(answer.failure().contains("limits.requests_per_agent"), "{answer:?}");
    let withheld = fixture.project.audit("result").await.pop().unwrap();
    assert_eq!([&withheld["verdict"], &withheld["reason"]], ["deny", "too_large"]);

    let other = fixture.other_client().await;
    assert_eq!(
        other.request("tools/call", fixture.params("echo", json!({"text": "mine"}))).await.text(),
        "mine"
    );
}

on_routes!(a_request_counts_for_its_values_as_well_as_its_bytes: [wrap, direct_http]);
async fn a_request_counts_for_its_values_as_well_as_its_bytes(route: Route) {
    let fixture = Fixture::open(route, &with_quota(4)).await;
    let (values, text) = (json!({"text": "ran", "values": vec![0; 100_000]}), "a ".repeat(100_000));
    let id = fixture.client.begin("tools/call", fixture.params("puppet", json!({"text": text}))).await;
    let in_hand = fixture.upstream.puppet_call().await;

    let refused = fixture.call("echo", values.clone()).await;
    assert!(
        refused["error"]["message"].as_str().unwrap().contains("limits.requests_per_agent"),
        "{refused:?}"
    );
    assert_eq!(fixture.call("echo", json!({"text": "ran", "padding": text})).await.text(), "ran");
    assert_eq!(fixture.upstream.calls().len(), 2);

    in_hand.reply(text_result("done"));
    fixture.client.answer_to(id).await;
    assert_eq!(fixture.call("echo", values).await.text(), "ran");
}

#[tokio::test]
async fn a_client_that_does_not_read_loses_large_notifications_and_not_its_answer() {
    const NOTES: usize = 36;
    let fixture = Fixture::open(Route::named("direct_stdio"), "").await;
    let (call, response) = begin_unread_call(&fixture).await;
    let token = &call["params"]["_meta"]["progressToken"];
    for progress in 0..NOTES {
        let params = json!({"progressToken": token, "progress": progress, "message": "x".repeat(1 << 20)});
        call.notify("notifications/progress", params);
    }
    call.reply(text_result("the answer"));
    // This answer follows all of that in the child's output.
    fixture.still_serves().await;

    let stream = with_timeout("the stream", response.await.unwrap().text()).await.unwrap();
    let notes = stream.matches("notifications/progress").count();
    assert!((1..NOTES).contains(&notes), "{notes}");
    assert!(stream.trim_end().lines().last().unwrap().contains("the answer"));
}
