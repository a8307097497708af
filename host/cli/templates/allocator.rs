//! Ships as much as it can along the shortest lanes first.

use wardpost_sdk::Allocator;
use wardpost_sdk::allocation::{Plan, Problem};
use wardpost_sdk::serde::Deserialize;

/// Fields added here are the settings, which are checked when the plugin loads.
#[derive(Deserialize)]
#[serde(crate = "wardpost_sdk::serde", deny_unknown_fields)]
struct Plugin {}

impl Allocator for Plugin {
    fn allocate(&self, problem: &Problem) -> Result<Plan, String> {
        let (mut left, mut plan) = (problem.clone(), Plan::default());
        let mut trucks = problem.trucks();
        left.lanes.sort_by_key(|lane| lane.km);
        for lane in &left.lanes {
            for resource in 0..problem.resource_count {
                let stock = &mut left.depots[lane.depot].stock[resource];
                let need = &mut left.incidents[lane.incident].need[resource];
                let quantity = trucks.load(lane.depot, resource, (*stock).min(*need));
                if quantity > 0 {
                    *stock -= quantity;
                    *need -= quantity;
                    plan.ship(lane, resource, quantity);
                }
            }
        }
        Ok(plan)
    }
}

wardpost_sdk::export!(Plugin: Allocator);

#[cfg(test)]
mod tests {
    use super::*;
    use wardpost_sdk::allocation::{Depot, Incident, Lane, Urgency};
    use wardpost_sdk::{json, testing};

    #[test]
    fn no_more_is_shipped_than_is_needed() {
        let plugin: Plugin = testing::load(json!({})).unwrap();
        let depots = vec![Depot::new(vec![10])];
        let incidents = vec![Incident::new(Urgency::High, 100, vec![4])];
        let problem = Problem::new(1, depots, incidents, vec![Lane::new(0, 0, 5)]);
        assert_eq!(plugin.allocate(&problem).unwrap().shipments[0].quantity, 4);
    }
}
