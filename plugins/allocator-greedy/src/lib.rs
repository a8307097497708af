//! Serves the largest and most severe incidents first, then rebalances, in three steps that can be followed by hand.

mod floor;
mod ledger;
mod order;
mod rebalance;
mod serve;
#[cfg(test)]
mod tests;

use wardpost_sdk::Allocator;
use wardpost_sdk::allocation::{Plan, Problem};
use wardpost_sdk::serde::Deserialize;

use ledger::Ledger;
use order::ServiceOrder;

/// It has no settings: the floor steps are part of the problem.
#[derive(Deserialize)]
#[serde(crate = "wardpost_sdk::serde", deny_unknown_fields)]
pub struct Greedy {}

impl Allocator for Greedy {
    fn allocate(&self, problem: &Problem) -> Result<Plan, String> {
        let (order, mut plan) = (ServiceOrder::new(problem), Plan::default());
        order.introduce(&mut plan);
        for resource in 0..problem.resource_count {
            let mut ledger = Ledger::new(problem, &order, resource, &mut plan);
            serve::in_order(&mut ledger);
            rebalance::toward_severe(&mut ledger);
            if let Some(&percent) = problem.floor_steps_pct.first() {
                floor::lift(&mut ledger, percent);
            }
            ledger.ship();
        }
        Ok(plan)
    }
}

wardpost_sdk::export!(Greedy: Allocator);
