//! An allocator that misbehaves as the first incident's population tells it to.

use wardpost_sdk::Allocator;
use wardpost_sdk::allocation::{Lane, Plan, Problem};

use crate::FaultyPlugin;

impl Allocator for FaultyPlugin {
    fn allocate(&self, problem: &Problem) -> Result<Plan, String> {
        let (mut plan, lane) = (Plan::default(), |depot, incident| Lane::new(depot, incident, 0));
        let (stock, need) = (problem.depots[0].stock[0], problem.incidents[0].need[0]);
        match problem.incidents[0].population {
            1 => (0..2).for_each(|incident| plan.ship(&lane(0, incident), 0, stock / 2 + 1)),
            2 => (0..2).for_each(|depot| plan.ship(&lane(depot, 0), 0, need / 2 + 1)),
            3 => plan.ship(&lane(1, 1), 0, 1),
            4 => plan.ship(&lane(9, 0), 0, 1),
            5 => plan.ship(&lane(0, 9), 0, 1),
            6 => plan.ship(&lane(0, 0), 9, 1),
            7 => [1, u64::MAX].into_iter().for_each(|quantity| plan.ship(&lane(0, 0), 0, quantity)),
            8 => plan.explain(Some(9), None, "About nothing."),
            9 => return Err("no\u{1b}[2J idea".into()),
            #[expect(clippy::panic, reason = "that is the misbehaviour")]
            10 => panic!("on purpose"),
            _ => (0..2).for_each(|_| plan.ship(&lane(0, 0), 0, 1)),
        }
        Ok(plan)
    }
}
