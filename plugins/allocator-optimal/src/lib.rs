//! Finds the fairest plan and, among those, the one that travels least: a min-cost flow for each resource, and a
//! linear program over all of them if they compete for trucks.

mod cargo;
mod flow;
mod handovers;
mod network;
mod reasoning;
mod search;
mod slices;
#[cfg(test)]
mod tests;
mod trucks;

use wardpost_sdk::Allocator;
use wardpost_sdk::allocation::{Plan, Problem};
use wardpost_sdk::serde::Deserialize;

use network::Network;

/// It has no settings: the floor steps are part of the problem.
#[derive(Deserialize)]
#[serde(crate = "wardpost_sdk::serde", deny_unknown_fields)]
pub struct Optimal {}

impl Allocator for Optimal {
    fn allocate(&self, problem: &Problem) -> Result<Plan, String> {
        let (network, mut plan) = (Network::new(problem), Plan::default());
        let solution = trucks::solve(problem, &network);
        reasoning::introduce(problem, solution.method, &mut plan);
        for (resource, cargo) in solution.cargo.iter().enumerate() {
            cargo.0.iter().for_each(|&(lane, units)| plan.ship(&network.lanes[lane], resource, units));
            reasoning::explain(problem, resource, &network, &solution, &mut plan);
        }
        Ok(plan)
    }
}

wardpost_sdk::export!(Optimal: Allocator);
