//! Suspending an agent stops its very next call, wherever it is made.

use serde_json::{Value, json};

use super::act;
use crate::delegation::{Actor, DELEGATION, agents};
use crate::support::{Fixture, Gateway, Project, Route};

async fn order(gateway: &Gateway, verb: &str, agent: &str) {
    act(gateway, &format!("POST /api/agents/{agent}/{verb}"), Value::Null).await;
}

on_routes!(it_reaches_another_process_at_once: [wrap, direct_http, merged_stdio]);
async fn it_reaches_another_process_at_once(route: Route) {
    let stage = Fixture::open(route, "").await;
    let elsewhere = Project::with("");
    let mut serve = stage.project.command(&["serve", "--listen", "127.0.0.1:0", "--config"]);
    let console = Gateway::start(serve.arg(elsewhere.path("wardpost.toml"))).await;
    stage.still_serves().await;

    order(&console, "suspend", "assistant").await;
    assert_eq!(stage.call("echo", json!({"text": "more"})).await.refusal()["reason"], "agent_suspended");
    assert_eq!(stage.upstream.calls().len(), 1);

    order(&console, "resume", "assistant").await;
    stage.still_serves().await;
}

#[tokio::test]
async fn it_works_while_a_reload_is_refused_and_outlasts_a_restart() {
    let project = Project::with(&agents(&["boss", "other"]));
    let gateway = project.serve().await;
    project.replace("wardpost.toml", "not a configuration");
    gateway.refuses_reload().await;

    order(&gateway, "suspend", "boss").await;

    assert_eq!(Actor::new(&gateway, "boss").tries("up__echo").await, "agent_suspended");
    assert_eq!(Actor::new(&gateway, "other").tries("up__echo").await, "allow");
    project.configure(&agents(&["boss"]));
    assert_eq!(Actor::new(&project.serve().await, "boss").tries("up__echo").await, "agent_suspended");
}

#[tokio::test]
async fn it_stops_every_worker_that_acts_for_the_agent() {
    let team = agents(&["boss", "worker", "helper"]).replace("may_call", "may_delegate = [\"*\"]\nmay_call");
    let project = Project::with(&(team + DELEGATION));
    let gateway = project.serve().await;
    let boss = Actor::new(&gateway, "boss");
    let worker = boss.hands_to("worker").await;
    let helper = worker.hands_to("helper").await;

    order(&gateway, "suspend", "boss").await;

    assert_eq!(boss.proposes("worker").await["reason"], "agent_suspended");
    for actor in [&worker, &helper] {
        assert_eq!(actor.tries("up__echo").await, "agent_suspended");
    }
    assert_eq!(Actor::new(&gateway, "helper").tries("up__echo").await, "allow");
    order(&gateway, "resume", "boss").await;
    assert_eq!(helper.tries("up__echo").await, "allow");
}

#[tokio::test]
async fn it_stops_requests_that_are_not_calls_too() {
    let stage = Fixture::open(Route::named("direct_http"), "pass_methods = [\"shop/order\"]\n").await;
    order(stage.gateway(), "suspend", "assistant").await;
    for method in ["shop/order", "tasks/update", "completion/complete"] {
        let answer = stage.client.request(method, json!({"taskId": "1"})).await;
        assert!(answer["error"]["message"].as_str().unwrap().contains("suspended"), "{answer:?}");
    }
}
