//! Keeps delegated work within the rights of everyone who handed it down, and chains short and free of loops.

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::num::NonZeroU8;

use serde::Deserialize;
use wardpost_sdk::{Call, DelegationRules, Hop, Value, Verdict, json};

/// An agent's id is at most this long, so a longer name is nobody's and need not be repeated whole.
const ID_CHARACTERS: usize = 64;

/// Keeps `detail` within what the host accepts, however long the chain.
const MAX_LISTED: usize = 16;

/// The plugin, which is its own settings.
#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Rules {
    /// Counts agents: an orchestrator and one worker are 2.
    max_chain_depth: NonZeroU8,
    agents: BTreeMap<String, Delegates>,
}

/// Whom one agent may hand work to.
#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
struct Delegates {
    /// None stands for everyone.
    allow: Option<Vec<String>>,
    #[serde(default)]
    deny: Vec<String>,
}

impl Default for Rules {
    fn default() -> Self {
        Self { max_chain_depth: NonZeroU8::MIN.saturating_add(4), agents: BTreeMap::new() }
    }
}

impl Delegates {
    fn admits(&self, delegate: &str) -> bool {
        let lists = |list: &[String]| list.iter().any(|listed| listed == delegate || listed == "*");
        !lists(&self.deny) && self.allow.as_deref().is_none_or(lists)
    }
}

/// The rule has the reason's name, since each reason has one rule.
fn deny(reason: &str, message: String) -> Verdict {
    Verdict::deny(message).with_reason(reason).with_rule(reason)
}

impl DelegationRules for Rules {
    fn judge_hop(&self, call: &Call, delegate: &str, _task: &str) -> Verdict {
        let (caller, chain) = (call.agent(), call.chain());
        let shown: String = delegate.chars().take(ID_CHARACTERS).collect();
        let (depth, most) = (chain.len() + 1, self.max_chain_depth.get());

        let verdict = if self.agents.get(&caller).is_some_and(|delegates| !delegates.admits(delegate)) {
            deny("unauthorized_delegate", format!("Agent `{caller}` may not delegate to that agent."))
        } else if chain.iter().any(|hop| hop.agent == delegate) {
            deny(
                "circular_delegation",
                format!("Agent `{shown}` is already in this chain; do the task or reply instead."),
            )
        } else if depth > most.into() {
            let message = format!(
                "This would make a chain of {depth} agents, and {most} is the most; do the task or reply instead."
            );
            deny("depth_exceeded", message).with_detail("depth", depth).with_detail("max_chain_depth", most)
        } else {
            return escalation(call, &chain);
        };
        verdict.with_detail("delegate", shown)
    }

    fn judge_chained_call(&self, call: &Call) -> Verdict {
        escalation(call, &call.chain())
    }
}

/// The host has checked the caller's own grants. Everyone before it must be allowed this call, or to delegate it.
fn escalation(call: &Call, chain: &[Hop]) -> Verdict {
    let earlier = chain.split_last().map_or(&[][..], |(_, earlier)| earlier);
    let lacking: Vec<&Hop> =
        earlier.iter().filter(|hop| !hop.can_call && !hop.can_delegate).take(MAX_LISTED).collect();
    let Some(first) = lacking.first() else { return Verdict::allow() };

    let (tool, operation) =
        (call.tool().chars().take(2 * ID_CHARACTERS).collect::<String>(), call.operation());
    let missing =
        lacking.iter().map(|hop| json!({ "agent": hop.agent, "tool": tool, "operation": operation }));
    let message = format!(
        "The task came from `{}`, which may neither do nor delegate this `{operation}`.",
        first.agent
    );
    deny("privilege_escalation", message).with_detail("missing", missing.collect::<Value>())
}

wardpost_sdk::export!(Rules: DelegationRules);
