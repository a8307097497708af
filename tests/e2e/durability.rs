//! No call reaches an upstream without its record, even if the gateway is killed.

use std::collections::HashSet;

use rustix::process::Signal;
use serde_json::json;

use crate::support::{Route, Stage};

/// Calls in flight, so that the kill finds some at every step of the way.
const IN_FLIGHT: usize = 32;
/// Enough for many group commits.
const CALLS: usize = 300;

on_routes!(every_call_that_reached_the_upstream_is_logged_after_a_kill: [wrap, direct_http, merged_stdio]);
async fn every_call_that_reached_the_upstream_is_logged_after_a_kill(route: Route) {
    let mut stage = Stage::open(route, "").await;
    for number in 0..CALLS {
        stage.client.begin("tools/call", stage.params("echo", json!({"text": number.to_string()}))).await;
        if number >= IN_FLIGHT {
            stage.upstream.receives("tools/call").await;
        }
    }

    stage.process().signal(Signal::KILL);
    stage.process().exit().await;
    stage.upstream.is_left_alone().await;

    let records = stage.project.audit("call").await;
    let logged: HashSet<_> = records.iter().map(|record| &record["arguments"]["text"]).collect();
    for call in stage.upstream.calls() {
        assert!(logged.contains(&call["params"]["arguments"]["text"]), "not logged: {call:?}");
    }
    stage.project.run(&["audit", "verify"]).await.exits(0);

    let decision = stage.project.serve().await.evaluate(json!({"tool": "a__b", "arguments": {}})).await;
    assert_eq!(decision["verdict"], "allow");
    stage.project.run(&["audit", "verify"]).await.exits(0);
}

on_routes!(a_call_that_cannot_be_logged_is_not_forwarded: [wrap, merged_http]);
async fn a_call_that_cannot_be_logged_is_not_forwarded(route: Route) {
    let stage = Stage::open(route, "").await;
    let store = rusqlite::Connection::open(stage.project.state().join("wardpost.db")).unwrap();

    store.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert_eq!(stage.call("echo", json!({})).await.refusal()["reason"], "audit_unavailable");
    assert!(stage.upstream.calls().is_empty());

    store.execute_batch("ROLLBACK").unwrap();
    stage.still_serves().await;
    stage.project.run(&["audit", "verify"]).await.exits(0);
}
