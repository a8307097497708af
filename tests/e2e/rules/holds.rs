//! An approval waives its hold and nothing else.

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::{rules, stopper};
use crate::approvals::{approve, held};
use crate::support::{Gateway, Project};

async fn pay(gateway: &Gateway, sum: u32) -> Value {
    gateway.evaluate(json!({"tool": "bank__pay", "arguments": {"sum": sum}})).await
}

#[tokio::test]
async fn approved_calls_count_against_a_later_limit_and_waiting_ones_do_not() {
    let project =
        Project::with(&rules(&[("ask", "hold", ""), ("once", "deny", "limit = { calls = 1, per = 'run' }")]));
    let gateway = project.serve().await;
    for decision in join_all([1, 2, 3].map(|sum| pay(&gateway, sum))).await {
        approve(&project, &held(&decision)).await;
    }
    let mut reasons = Vec::new();
    for sum in [1, 2, 3] {
        reasons.push(pay(&gateway, sum).await["reason"].clone());
    }
    assert_eq!(json!(reasons), json!([null, "rate_limited", "rate_limited"]));
}

#[tokio::test]
async fn a_denial_below_a_hold_wins_unless_an_allow_comes_first() {
    let project = Project::with(&rules(&[
        ("ask", "hold", ""),
        ("mail", "allow", "tools = ['mail__*']"),
        ("rest", "deny", ""),
    ]));
    let gateway = project.serve().await;
    assert_eq!(stopper(&gateway, "bank__pay", json!({})).await, "rest");
    assert_eq!(stopper(&gateway, "mail__send", json!({})).await, "ask");
}

#[tokio::test]
async fn a_second_hold_is_shown_and_needs_its_own_approval() {
    let tables = rules(&[
        ("ask", "hold", "tools = ['bank__*']"),
        ("exposed", "hold", "labels = ['untrusted']"),
        ("note", "alert", ""),
    ]);
    let project = Project::with(&format!("[upstreams.web]\nlabels = {{ get = ['untrusted'] }}\n{tables}"));
    let gateway = project.serve().await;
    let first = held(&pay(&gateway, 1).await);
    approve(&project, &first).await;
    assert_eq!(stopper(&gateway, "web__get", json!({})).await, "");

    let second = held(&pay(&gateway, 1).await);
    assert_ne!(first, second);
    approve(&project, &second).await;
    let allowed = pay(&gateway, 1).await;
    let waived = &allowed["detail"]["waived"];
    assert_eq!(
        [&waived[0]["rule"], &waived[1]["rule"], &allowed["alerts"][0]["rule"]],
        ["ask", "exposed", "note"]
    );
}
