//! No call reaches an upstream without its record, even if the gateway is killed.

use std::collections::HashSet;

use rustix::process::{Pid, Resource, Rlimit, Signal, prlimit};
use serde_json::json;

use crate::support::{Fixture, Route};

/// Calls in flight, so that the kill finds some at every step of the way.
const IN_FLIGHT: usize = 32;
/// Enough for many group commits.
const CALLS: usize = 300;

on_routes!(every_call_that_reached_the_upstream_is_logged_after_a_kill: [wrap, direct_http, merged_stdio]);
async fn every_call_that_reached_the_upstream_is_logged_after_a_kill(route: Route) {
    let mut stage = Fixture::open(route, "").await;
    for number in 0..CALLS {
        stage.client.begin("tools/call", stage.params("echo", json!({"text": number.to_string()}))).await;
        if number >= IN_FLIGHT {
            stage.upstream.receives("tools/call").await;
        }
    }

    stage.process().signal(Signal::KILL);
    stage.process().exit().await;
    stage.upstream.wait_until_disconnected().await;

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
    let stage = Fixture::open(route, "").await;
    let store = rusqlite::Connection::open(stage.project.state().join("wardpost.db")).unwrap();

    store.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert_eq!(stage.call("echo", json!({})).await.refusal()["reason"], "audit_unavailable");
    assert!(stage.upstream.calls().is_empty());

    store.execute_batch("ROLLBACK").unwrap();
    stage.still_serves().await;
    stage.project.run(&["audit", "verify"]).await.exits(0);
}

/// A limit on the size of files fails the store's writes as a full disk does, and needs no privileges.
#[tokio::test]
async fn a_full_disk_denies_calls_until_there_is_room_again() {
    let mut stage = Fixture::open(Route::named("direct_http"), "").await;
    stage.still_serves().await;
    let gateway = Pid::from_raw(stage.process().id().cast_signed());
    let leave_room =
        |bytes| prlimit(gateway, Resource::Fsize, Rlimit { current: bytes, maximum: None }).unwrap();
    let readiness = async || {
        stage.gateway().answer(stage.gateway().request(reqwest::Method::GET, "/readyz")).await.status
    };

    leave_room(Some(0));
    assert_eq!(stage.call("echo", json!({})).await.refusal()["reason"], "audit_unavailable");
    assert_eq!((readiness().await, stage.upstream.calls().len()), (Some(503), 1));

    leave_room(None);
    stage.still_serves().await;
    assert_eq!(readiness().await, Some(200));
    stage.project.run(&["audit", "verify"]).await.exits(0);
}
