//! Hops and chained calls, and the order of the checks.

use wardpost_sdk::testing::{call, load};
use wardpost_sdk::{DelegationRules, Hop, Value, json};

use crate::Rules;

fn hop(agent: &str, can_call: bool, can_delegate: bool) -> Hop {
    let mut hop = Hop::new(agent);
    (hop.can_call, hop.can_delegate) = (can_call, can_delegate);
    hop
}

/// Why the last of `chain` may not delegate to `delegate`; empty if it may.
fn refusal(settings: &Value, chain: &[&str], delegate: &str) -> String {
    let hops = chain.iter().map(|agent| hop(agent, true, false));
    let call = call("delegate_to").agent(chain[chain.len() - 1]).chain(hops).build();
    load::<Rules>(settings.clone()).unwrap().judge_hop(&call, delegate, "task").grounds.reason
}

#[test]
fn depth_counts_agents_and_is_five_by_default() {
    assert_eq!(refusal(&json!({}), &["a", "b", "c", "d"], "e"), "");
    assert_eq!(refusal(&json!({}), &["a", "b", "c", "d", "e"], "f"), "depth_exceeded");
    assert_eq!(refusal(&json!({"max_chain_depth": 2}), &["a"], "b"), "");
    assert_eq!(refusal(&json!({"max_chain_depth": 2}), &["a", "b"], "c"), "depth_exceeded");
    assert!(load::<Rules>(json!({"max_chain_depth": 0})).is_err());
}

#[test]
fn lists_come_first_then_loops_then_depth() {
    let settings = json!({"max_chain_depth": 2, "agents": {"b": {"allow": ["b", "c", "d"], "deny": ["d"]}}});
    assert_eq!(refusal(&settings, &["a", "b"], "a"), "unauthorized_delegate");
    assert_eq!(refusal(&settings, &["a", "b"], "b"), "circular_delegation");
    assert_eq!(refusal(&settings, &["a", "b"], "c"), "depth_exceeded");
    assert_eq!(refusal(&settings, &["b"], "c"), "");
    assert_eq!(refusal(&settings, &["b"], "d"), "unauthorized_delegate");
    assert_eq!(refusal(&settings, &["a"], "d"), "");
}

#[test]
fn an_escalation_names_each_earlier_agent_that_lacks_the_right() {
    let chain =
        [hop("a", false, false), hop("b", false, true), hop("c", true, false), hop("d", false, false)];
    let call =
        call("orders__create").operation("write").chain(chain.into_iter().chain([hop("e", true, false)]));
    let grounds = Rules::default().judge_chained_call(&call.build()).grounds;
    let missing = |agent| json!({"agent": agent, "tool": "orders__create", "operation": "write"});
    assert_eq!(grounds.reason, "privilege_escalation");
    assert_eq!(grounds.detail["missing"], json!([missing("a"), missing("d")]));
}
