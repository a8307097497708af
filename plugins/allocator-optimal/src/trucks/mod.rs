//! Shares each depot's trucks among the resources.
//!
//! If each resource's own best flow fits, that is the plan. Otherwise a linear program finds each depot's quota of
//! each resource, the flows ship those quotas, and the result is loaded in whole units.

mod inverse;
mod loading;
mod relaxation;
mod simplex;

use wardpost_sdk::allocation::{Problem, Trucks};

use crate::cargo::Cargo;
use crate::network::Network;

/// How a plan was found.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Method {
    /// No two resources competed for a truck.
    SeparateFlows,
    /// The linear program's optimum, in whole units.
    Rounded,
    /// The linear program was too large to finish, so the rest was loaded rank by rank.
    RankByRank,
}

/// A plan within every capacity.
pub(crate) struct Solution {
    /// By resource.
    pub(crate) cargo: Vec<Cargo>,
    /// The trucks with that cargo on them.
    pub(crate) trucks: Trucks,
    pub(crate) method: Method,
}

pub(crate) fn solve(problem: &Problem, network: &Network) -> Solution {
    let (empty, depots) = (problem.trucks(), problem.depots.len());
    let shippable = |depot: usize, resource: usize| {
        problem.depots[depot].stock[resource].min(empty.room_for(depot, resource))
    };
    let flows = |quota: &dyn Fn(usize, usize) -> u64| -> Vec<Cargo> {
        let best = |it| Cargo::best(problem, network, it, (0..depots).map(|depot| quota(depot, it)));
        (0..problem.resource_count).map(best).collect()
    };
    let mut cargo = flows(&shippable);
    if let Some(trucks) = load_whole(network, &cargo, empty.clone()) {
        return Solution { cargo, trucks, method: Method::SeparateFlows };
    }

    // A depot whose trucks can take all its stock needs no quota.
    let is_short = |depot| !empty.has_room(depot, problem.depots[depot].stock.iter().copied().enumerate());
    let is_short: Vec<_> = (0..depots).map(is_short).collect();
    let flows_within = |quotas: &[Vec<u64>]| {
        flows(&|depot, resource| {
            shippable(depot, resource).min(if is_short[depot] { quotas[resource][depot] } else { u64::MAX })
        })
    };
    let nearest_first = network.nearest_first();
    let mut method = Method::RankByRank;
    if let Some(quotas) = relaxation::quotas(problem, network, &nearest_first, &empty) {
        cargo = flows_within(&quotas.units);
        if quotas.is_optimal {
            method = Method::Rounded;
        }
    }
    let load = |planned: &[Cargo]| loading::by_rank(problem, network, &nearest_first, empty.clone(), planned);
    let (mut loaded, mut trucks) = load(&cargo);
    if loaded != cargo {
        // What fits is now known in whole units, and may have better routes than it was given.
        let quotas: Vec<_> = loaded.iter().map(|it| it.by_depot(network, depots)).collect();
        (loaded, trucks) = load(&flows_within(&quotas));
    }
    Solution { cargo: loaded, trucks, method }
}

/// The trucks with all of `cargo` on them, if it fits.
fn load_whole(network: &Network, cargo: &[Cargo], mut trucks: Trucks) -> Option<Trucks> {
    let fits = cargo.iter().enumerate().all(|(resource, cargo)| {
        cargo.0.iter().all(|&(lane, units)| trucks.load(network.lanes[lane].depot, resource, units) == units)
    });
    fits.then_some(trucks)
}
