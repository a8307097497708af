//! The last step: an incident left with nothing gets its first floor step from the best-supplied ones, which keep
//! their own.

use std::collections::BinaryHeap;

use wardpost_sdk::allocation::grouped;

use crate::ledger::{Ledger, floor_units};

/// The lanes in use from one depot, each after its incident's [`coverage`] when that was last looked at.
type Donors = BinaryHeap<(u128, usize)>;

pub(crate) fn lift(ledger: &mut Ledger, percent: u32) {
    let (lanes, order) = (&ledger.problem.lanes, ledger.order);
    let mut donors = vec![Donors::new(); ledger.problem.depots.len()];
    for (index, lane) in lanes.iter().enumerate().filter(|&(index, _)| ledger.carried[index] > 0) {
        donors[lane.depot].push((coverage(ledger, lane.incident), index));
    }
    for &incident in &order.incidents {
        if ledger.held[incident] > 0 {
            continue;
        }
        let floor = floor_units(ledger.need(incident), percent);
        while ledger.held[incident] < floor {
            // The last of equals wins, and that should be the shortest lane.
            let offers = order.lanes[incident].iter().rev().filter_map(|&to| {
                best_supplied(ledger, &mut donors[lanes[to].depot], percent).map(|offer| (offer, to))
            });
            let Some(((_, from), to)) = offers.max_by_key(|&((coverage, _), _)| coverage) else { break };
            ledger.redirect(from, to, spare(ledger, from, percent).min(floor - ledger.held[incident]));
        }
        let held = ledger.held[incident];
        if held > 0 {
            let extent = if held == floor { "its" } else { "part of its" };
            ledger.explain(incident, || {
                let held = grouped(held);
                format!(
                    "Left with nothing, so it gets {held}, {extent} {percent}% floor, from the best supplied."
                )
            });
        }
    }
    ledger.explain_gifts("incidents left with nothing");
}

/// The share of its need that an incident holds, with 64 binary places. It must hold something.
fn coverage(ledger: &Ledger, incident: usize) -> u128 {
    (u128::from(ledger.held[incident]) << 64) / u128::from(ledger.need(incident))
}

/// What `lane` can lose before its incident falls under its own floor.
fn spare(ledger: &Ledger, lane: usize, percent: u32) -> u64 {
    let incident = ledger.problem.lanes[lane].incident;
    ledger.above_floor(incident, percent).min(ledger.carried[lane])
}

/// A donor's coverage only falls, so a head whose figure is still right is the best.
fn best_supplied(ledger: &Ledger, donors: &mut Donors, percent: u32) -> Option<(u128, usize)> {
    loop {
        let &(noted, lane) = donors.peek()?;
        let current = coverage(ledger, ledger.problem.lanes[lane].incident);
        let can_give = spare(ledger, lane, percent) > 0;
        if can_give && current == noted {
            return Some((current, lane));
        }
        donors.pop();
        if can_give {
            donors.push((current, lane));
        }
    }
}
