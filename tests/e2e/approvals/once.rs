//! An approval lets its call run once, and never twice.

use futures_util::future::join_all;
use serde_json::json;

use super::{FOR_EVER, approve, held, holding, mail, next_request, pending};
use crate::support::{
    ADMIN_KEY, AGENT_KEY, Era, Fixture, Gateway, Project, Route, Transport, Upstream, rule, with_timeout,
};

on_routes!(a_call_that_is_repeated_after_approval_runs_once: [wrap, direct_http, merged_stdio, merged_http_newer]);
async fn a_call_that_is_repeated_after_approval_runs_once(route: Route) {
    let stage = Fixture::open(route, &holding("up__erase", 1)).await;
    let erase = async || stage.call("erase", json!({"text": "all"})).await;
    let first = erase().await;
    let request = held(first.refusal());
    assert!(first.failure().contains("repeat the same call later") && first.failure().contains(&request));
    assert_eq!(held(erase().await.refusal()), request);
    assert_eq!(pending(&stage.project).await.len(), 1);

    approve(&stage.project, &request).await;
    assert_eq!(erase().await.text(), "all");
    assert_ne!(held(erase().await.refusal()), request);
    assert_eq!(stage.upstream.calls().len(), 1);
}

#[tokio::test]
async fn of_twenty_retries_on_two_gateways_and_an_open_call_one_runs() {
    let upstream = Upstream::start(Transport::Http, Era::Newer).await;
    let project = Project::with(&(upstream.table("up") + &holding("up__erase", 0)));
    project.write(
        "patient.toml",
        Project::configuration(&(upstream.table("up") + &holding("up__erase", FOR_EVER))),
    );
    let mut command = project.command(&["serve", "--config", "patient.toml", "--listen", "127.0.0.1:0"]);
    let patient = Gateway::start(&mut command).await;
    let gateways = [project.serve().await, project.serve().await];
    let clients =
        join_all(gateways.iter().map(|gateway| gateway.client("/mcp", AGENT_KEY, Era::Newer))).await;
    let opener = patient.client("/mcp", AGENT_KEY, Era::Newer).await;

    for round in 1..=3 {
        let arguments = json!({"text": format!("round {round}")});
        let open = opener.begin("tools/call", json!({"name": "up__erase", "arguments": arguments})).await;
        let request = next_request(&project).await;
        let path = format!("/api/approvals/{request}/approve");
        let approved = gateways[0].post(&path, "").bearer_auth(ADMIN_KEY);
        assert_eq!(gateways[0].answer(approved).await.status, Some(200));

        let retries =
            clients.iter().cycle().take(20).map(|client| client.call("up__erase", arguments.clone()));
        let mut answers = join_all(retries).await;
        // The losers share one new request, and denying it ends the open call if that is among them.
        assert_eq!(pending(&project).await.len(), 1);
        project.run(&["approvals", "deny", &next_request(&project).await]).await.exits(0);
        answers.push(opener.answer_to(open).await);
        assert_eq!(answers.iter().filter(|answer| answer["result"]["isError"] != true).count(), 1);
        assert_eq!(upstream.calls().len(), round);
    }
    let allowed = project.run(&["audit", "list", "--json", "--kind", "call", "--verdict", "allow"]).await;
    assert_eq!(allowed.json_lines().len(), 3);
    project.run(&["audit", "verify"]).await.exits(0);
}

#[tokio::test]
async fn a_request_and_its_approval_survive_a_killed_gateway() {
    let project = Project::with(&holding("mail__*", FOR_EVER));
    let request = held(&mail(&project.serve().await, "ops").await);
    assert_eq!(held(&mail(&project.serve().await, "ops").await), request);
    approve(&project, &request).await;
    assert_eq!(mail(&project.serve().await, "ops").await["verdict"], "allow");
    assert_ne!(held(&mail(&project.serve().await, "ops").await), request);
}

#[tokio::test]
async fn approvals_and_requests_expire() {
    let lasting =
        |seconds: u32| format!("[approvals]\nexpire_seconds = {seconds}\n{}", rule("ask", "*", "hold"));
    let project = Project::with(&lasting(2));
    let gateway = project.serve().await;
    let approved = with_timeout("an approval in time", async {
        loop {
            let request = held(&mail(&gateway, "ops").await);
            if project.run(&["approvals", "approve", &request]).await.code == Some(0) {
                return request;
            }
        }
    });
    let approved = approved.await;
    // This one is made later and lasts as long, so once it is gone the approval is too.
    let ignored = held(&mail(&gateway, "sales").await);
    with_timeout("the request to expire", async { while !pending(&project).await.is_empty() {} }).await;

    assert!(project.run(&["approvals", "approve", &ignored]).await.exits(1).stderr.contains("expired"));
    assert_ne!(held(&mail(&gateway, "ops").await), approved);
    assert_ne!(held(&mail(&gateway, "sales").await), ignored);
}

#[tokio::test]
async fn budgets_and_labels_are_taken_only_when_the_call_runs() {
    let budget = rule("few", "*", "deny").replace("name = \"rules\"", "name = \"budget\"");
    let project = Project::with(&format!(
        "[upstreams.mail]\nlabels = {{ send = [\"sent\"] }}\n{budget}limit = {{ calls = 1, per = \"run\" }}\n{}",
        holding("mail__*", 0)
    ));
    let gateway = project.serve().await;
    let request = held(&mail(&gateway, "ops").await);
    held(&mail(&gateway, "sales").await);
    approve(&project, &request).await;
    assert_eq!(mail(&gateway, "ops").await["verdict"], "allow");
    assert_eq!(mail(&gateway, "sales").await["reason"], "rate_limited");

    let added: Vec<_> = project.audit("call").await.iter().map(|call| call["labels_added"].clone()).collect();
    assert_eq!(json!(added), json!([null, null, ["sent"], null]));
}

#[tokio::test]
async fn an_answer_counts_even_if_nothing_holds_the_repeated_call() {
    let project = Project::with(&holding("mail__send", 0));
    let gateway = project.serve().await;
    let (approved, denied) = (held(&mail(&gateway, "one").await), held(&mail(&gateway, "two").await));
    approve(&project, &approved).await;
    project.run(&["approvals", "deny", &denied]).await.exits(0);

    project.configure("");
    gateway.reaches_generation(2).await;
    assert_eq!(mail(&gateway, "one").await["detail"]["approval_id"], approved);
    assert_eq!(mail(&gateway, "two").await["reason"], "approval_denied");

    project.configure(&holding("mail__send", 0));
    gateway.reaches_generation(3).await;
    assert_ne!(held(&mail(&gateway, "one").await), approved);
}
