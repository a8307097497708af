//! Serves the largest and most severe incidents first, then rebalances, in three steps that can be followed by hand.

mod floor;
mod ledger;
mod loading;
mod order;
mod rebalance;
mod serve;
#[cfg(test)]
mod tests;

use wardpost_sdk::Allocator;
use wardpost_sdk::allocation::{Plan, Problem, Trucks};
use wardpost_sdk::serde::Deserialize;

use ledger::Ledger;
use loading::Loading;
use order::ServiceOrder;

/// It has no settings: the floor steps are part of the problem.
#[derive(Deserialize)]
#[serde(crate = "wardpost_sdk::serde", deny_unknown_fields)]
pub struct Greedy {}

impl Allocator for Greedy {
    fn allocate(&self, problem: &Problem) -> Result<Plan, String> {
        let (order, trucks) = (ServiceOrder::new(problem), problem.trucks());
        let plan = three_steps(problem, &order, None);
        if fits(&plan, &trucks) {
            return Ok(plan);
        }
        drop(plan);
        Ok(three_steps(problem, &order, Some(&Loading::new(problem, &order, trucks))))
    }
}

/// `loading` is the first step's result, if trucks are short. The later steps leave each depot's load as it is.
fn three_steps(problem: &Problem, order: &ServiceOrder, loading: Option<&Loading>) -> Plan {
    let (mut plan, floor_percent) = (Plan::default(), problem.floor_steps_pct.first().copied());
    order.introduce(&mut plan);
    if let Some(loading) = loading {
        loading.introduce(&mut plan);
    }
    for resource in 0..problem.resource_count {
        let mut ledger = Ledger::new(problem, order, resource, &mut plan);
        match loading {
            Some(loading) => serve::as_loaded(&mut ledger, loading),
            None => serve::in_order(&mut ledger),
        }
        rebalance::toward_severe(&mut ledger, loading.and(floor_percent).unwrap_or(0));
        if let Some(percent) = floor_percent {
            floor::lift(&mut ledger, percent);
        }
        ledger.ship();
    }
    plan
}

fn fits(plan: &Plan, trucks: &Trucks) -> bool {
    let mut trucks = trucks.clone();
    !trucks.is_limited()
        || plan.shipments.iter().all(|it| trucks.load(it.depot, it.resource, it.quantity) == it.quantity)
}

wardpost_sdk::export!(Greedy: Allocator);
