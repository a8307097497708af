//! The five judging interfaces, a trait each.

use crate::allocation::{Plan, Problem};
use crate::packed::PackedLeaves;
use crate::{Call, Finding, Leaf, Origin, ThreatMatch, Verdict};

/// Judges a call as a whole, and later its result.
pub trait Policy {
    /// Called before the tool runs.
    fn judge_call(&self, call: &Call) -> Verdict;

    /// Called after the tool has run. A denial keeps the result from the agent.
    fn judge_result(&self, _call: &Call) -> Verdict {
        Verdict::allow()
    }
}

/// Judges work that passes from one agent to another.
pub trait DelegationRules {
    /// The last agent of [`Call::chain`] wants to hand `task` to `delegate`.
    fn judge_hop(&self, call: &Call, delegate: &str, task: &str) -> Verdict;

    /// Any other call whose chain has more than one hop.
    fn judge_chained_call(&self, call: &Call) -> Verdict;
}

/// Looks for known-bad things in a call or a result.
pub trait ThreatFeed {
    /// Searches the arguments before the tool runs.
    fn match_call(&self, call: &Call) -> Vec<ThreatMatch>;

    /// Searches the result.
    fn match_result(&self, _call: &Call) -> Vec<ThreatMatch> {
        Vec::new()
    }
}

/// Finds spans of text that should not pass: injected instructions, or secrets.
pub trait InjectionGuard {
    /// Every guard is given the same `texts`. The host merges their spans and does the rewriting.
    fn scan(&self, call: &Call, origin: Origin, texts: &[Leaf]) -> Vec<Finding>;

    /// The same for texts in one allocation. It is called only if the guard has set `Setup::reads_packed_texts`.
    #[doc(hidden)]
    fn scan_packed(&self, call: &Call, origin: Origin, texts: &PackedLeaves) -> Vec<Finding> {
        self.scan(call, origin, &Vec::from_iter(texts.filter_map(|leaf| Some(leaf.to_leaf()))))
    }
}

/// Turns verified incidents and stock into shipments.
pub trait Allocator {
    /// The host refuses a plan that ships more than stock, need or the trucks allow, or uses no lane.
    fn allocate(&self, problem: &Problem) -> Result<Plan, String>;
}
