//! Nobody gains a right by delegating.

use futures_util::future::join_all;
use proptest::prelude::*;
use proptest::sample::subsequence;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::json;

use super::{Actor, DELEGATION, agent, agents};
use crate::support::Project;

const GRANTS: [&str; 7] = ["a__*", "a__*:read", "a__x", "b__*", "b__y:write", "*__x:read", "*:read"];
const CALLS: [(&str, &str); 6] = [
    ("a__x", "read"),
    ("a__x", "write"),
    ("a__y", "read"),
    ("b__x", "read"),
    ("b__y", "write"),
    ("b__y", "delete"),
];

/// What [`GRANTS`] mean, worked out without the gateway's globs.
fn covers(grants: &[&str], tool: &str, operation: &str) -> bool {
    grants.iter().any(|grant| {
        let (glob, only) = grant.split_once(':').unwrap_or((grant, operation));
        let fits = glob
            .split_once('*')
            .map_or(glob == tool, |(start, end)| tool.starts_with(start) && tool.ends_with(end));
        fits && only == operation
    })
}

#[tokio::test]
async fn over_random_agents_and_chains_a_call_is_allowed_exactly_if_no_earlier_agent_lacks_it() {
    let mut runner = TestRunner::deterministic();
    let rights =
        prop::collection::vec((subsequence(GRANTS.to_vec(), 1..4), subsequence(GRANTS.to_vec(), 0..3)), 24);
    let rights = rights.new_tree(&mut runner).unwrap().current();
    let tables = rights.iter().enumerate().map(|(index, (may_call, may_delegate))| {
        let may_call = [may_call, &["delegate_to"][..]].concat();
        agent(&format!("n{index}"), &format!("may_call = {may_call:?}\nmay_delegate = {may_delegate:?}"))
    });
    let project = Project::with(&(tables.collect::<String>() + DELEGATION));
    let gateway = project.serve().await;

    let chains = subsequence((0..rights.len()).collect::<Vec<_>>(), 2..=5).prop_shuffle();
    let (mut allowed, mut escalations) = (0, 0);
    for _ in 0..64 {
        let chain = chains.new_tree(&mut runner).unwrap().current();
        let (&last, earlier) = chain.split_last().unwrap();
        let mut actor = Actor::new(&gateway, &format!("n{}", chain[0]));
        for index in &chain[1..] {
            actor = actor.hands_to(&format!("n{index}")).await;
        }
        for (tool, operation) in CALLS {
            let decision = actor.post("/v1/evaluate", json!({"tool": tool, "operation": operation})).await;
            let lacks = |index: &&usize| {
                ![&rights[**index].0, &rights[**index].1].iter().any(|it| covers(it, tool, operation))
            };
            let missing = earlier.iter().filter(lacks);
            let missing: Vec<_> = missing
                .map(|index| json!({"agent": format!("n{index}"), "tool": tool, "operation": operation}))
                .collect();
            if !covers(&rights[last].0, tool, operation) {
                assert_eq!(decision["reason"], "not_granted", "{chain:?} {decision}");
            } else if missing.is_empty() {
                assert_eq!(decision["verdict"], "allow", "{chain:?} {decision}");
                allowed += 1;
            } else {
                assert_eq!(
                    (&decision["reason"], &decision["detail"]["missing"]),
                    (&json!("privilege_escalation"), &json!(missing))
                );
                escalations += 1;
            }
        }
    }
    assert!(allowed > 20 && escalations > 20, "{allowed} allowed, {escalations} escalations");
}

#[tokio::test]
async fn parallel_delegations_form_a_tree_and_are_not_loops() {
    let project = Project::with(&(agents(&["root", "left", "right", "leaf"]) + DELEGATION));
    let gateway = project.serve().await;
    let root = Actor::new(&gateway, "root");
    let leaves = join_all(
        ["left", "right", "left"].map(async |side| root.hands_to(side).await.hands_to("leaf").await),
    )
    .await;
    for leaf in &leaves {
        assert_eq!(leaf.tries("orders__get").await, "allow");
    }
    assert_eq!(leaves[0].proposes("right").await["verdict"], "allow");
    assert_eq!(leaves[1].proposes("right").await["reason"], "circular_delegation");
}

#[tokio::test]
async fn rights_and_rules_come_from_the_current_generation() {
    let with = |grants: &str, plugin: &str| {
        agent("boss", &format!("may_call = {grants}")) + &agents(&["worker"]) + plugin
    };
    let project = Project::with(&with("[\"*\"]", DELEGATION));
    let gateway = project.serve().await;
    let boss = Actor::new(&gateway, "boss");
    let worker = boss.hands_to("worker").await;
    assert_eq!(worker.tries("orders__get").await, "allow");

    project.configure(&with(
        "[\"delegate_to\"]",
        &format!("{DELEGATION}settings.agents.boss.deny = [\"worker\"]\n"),
    ));
    gateway.reaches_generation(2).await;
    assert_eq!(worker.tries("orders__get").await, "privilege_escalation");
    assert_eq!(boss.proposes("worker").await["reason"], "unauthorized_delegate");

    project.configure(&with("[\"*\"]", ""));
    gateway.reaches_generation(3).await;
    assert_eq!(worker.tries("orders__get").await, "not_granted", "no chain passes ungoverned");
    assert_eq!(boss.proposes("worker").await["reason"], "not_granted");
}

#[tokio::test]
async fn granting_delegation_with_nothing_to_enforce_it_is_a_load_error() {
    let team = agent("boss", "may_call = [\"delegate_to\"]") + &agents(&["worker"]);
    for plugin in [
        String::new(),
        format!("{DELEGATION}mode = \"shadow\"\n"),
        format!("{DELEGATION}tools = [\"delegate_to\"]\n"),
    ] {
        let refused = Project::with(&format!("{team}{plugin}")).run(&["check"]).await.exits(2).stderr;
        assert!(
            refused.contains("wardpost.toml:") && refused.contains("builtin:delegation-rules"),
            "{refused}"
        );
    }
    Project::with(&format!("{team}{DELEGATION}")).run(&["check"]).await.exits(0);
}
