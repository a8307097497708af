//! The second step: a critical or high incident under half its need takes up to a third of what each less severe
//! one holds.

use std::collections::HashMap;

use wardpost_sdk::allocation::grouped;

use crate::ledger::Ledger;
use crate::order::{RANKS, rank};

/// Critical and high.
const RANKS_THAT_TAKE: usize = 2;

/// By depot and rank, the lanes in use, in the order in which their incidents were served.
type Donors = Vec<[Vec<usize>; RANKS]>;

/// No donor falls below `kept_percent` of its need.
pub(crate) fn toward_severe(ledger: &mut Ledger, kept_percent: u32) {
    let (problem, order) = (ledger.problem, ledger.order);
    let rank_of = |incident: usize| rank(problem.incidents[incident].severity);
    let mut donors: Donors = vec![Default::default(); problem.depots.len()];
    for &incident in &order.incidents {
        for &lane in order.lanes[incident].iter().filter(|&&lane| ledger.carried[lane] > 0) {
            donors[problem.lanes[lane].depot][rank_of(incident)].push(lane);
        }
    }
    // Critical ones go first, so that a high one knows by its turn what it has lost to them.
    for rank in 0..RANKS_THAT_TAKE {
        for &taker in order.incidents.iter().filter(|&&incident| rank_of(incident) == rank) {
            let before = ledger.held[taker];
            if before >= ledger.lacks(taker) {
                continue;
            }
            (rank + 1..RANKS).rev().for_each(|lower| take(ledger, taker, &mut donors, lower, kept_percent));
            let held = ledger.held[taker];
            if held > before {
                ledger.explain(taker, || {
                    let (taken, held) = (grouped(held - before), grouped(held));
                    format!(
                        "Under half its need, so it takes {taken} from less severe incidents, and has {held}."
                    )
                });
            }
        }
        ledger.explain_gifts("more severe incidents under half their need");
    }
}

/// Takes from the incidents of one rank: at the nearest depot first, and there from the last served first.
fn take(ledger: &mut Ledger, taker: usize, donors: &mut Donors, rank: usize, kept_percent: u32) {
    let lanes = &ledger.problem.lanes;
    let third =
        |ledger: &Ledger, donor: usize| (ledger.held[donor] / 3).min(ledger.above_floor(donor, kept_percent));
    // A donor that several depots supply still gives only one third.
    let mut allowances = HashMap::new();
    let mut visited = Vec::new();
    for &to in &ledger.order.lanes[taker] {
        let waiting = &mut donors[lanes[to].depot][rank];
        while ledger.lacks(taker) > 0
            && let Some(from) = waiting.pop()
        {
            let donor = lanes[from].incident;
            let allowance = allowances.entry(donor).or_insert_with(|| third(ledger, donor));
            let units = ledger.lacks(taker).min(ledger.carried[from]).min(*allowance);
            *allowance -= units;
            ledger.redirect(from, to, units);
            // Dropping those with no more to give keeps the work from growing with takers × donors.
            if ledger.carried[from] > 0 && third(ledger, donor) > 0 {
                visited.push(from);
            }
        }
        waiting.extend(visited.drain(..).rev());
    }
}
