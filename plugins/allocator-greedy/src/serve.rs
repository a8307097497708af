//! The first step: each incident in turn takes all that it can, nearest depot first.

use wardpost_sdk::allocation::grouped;

use crate::ledger::Ledger;
use crate::loading::Loading;

pub(crate) fn in_order(ledger: &mut Ledger) {
    let (problem, order, resource) = (ledger.problem, ledger.order, ledger.resource);
    let mut left: Vec<_> = problem.depots.iter().map(|depot| depot.stock[resource]).collect();
    for &incident in &order.incidents {
        for &lane in &order.lanes[incident] {
            if ledger.lacks(incident) == 0 {
                break;
            }
            let depot = problem.lanes[lane].depot;
            let units = left[depot].min(ledger.lacks(incident));
            left[depot] -= units;
            ledger.load(lane, units);
        }
    }
    explain(ledger, &left);
}

/// The same step when trucks are short, and have been loaded with every resource.
pub(crate) fn as_loaded(ledger: &mut Ledger, loading: &Loading) {
    loading.cargo(ledger.resource).iter().for_each(|&(lane, units)| ledger.load(lane, units));
    explain(ledger, &loading.left(ledger.resource));
}

/// `left` is the stock that stays at each depot.
fn explain(ledger: &mut Ledger, left: &[u64]) {
    let (problem, order, resource) = (ledger.problem, ledger.order, ledger.resource);
    for (place, &incident) in (1..).zip(&order.incidents) {
        let (need, held) = (ledger.need(incident), ledger.held[incident]);
        if need == 0 {
            continue;
        }
        ledger.explain(incident, || {
            let depots = || order.lanes[incident].iter().map(|&lane| problem.lanes[lane].depot);
            if depots().all(|depot| problem.depots[depot].stock[resource] == 0) {
                return "Gets nothing: no depot within reach holds any.".to_owned();
            }
            let outcome = if held == need {
                format!("gets all {}.", grouped(need))
            } else if depots().any(|depot| left[depot] > 0) {
                let (held, need) = (grouped(held), grouped(need));
                format!("gets {held} of {need}. There is more stock within reach, but no room on the trucks.")
            } else if held == 0 {
                "others took all the stock within reach.".to_owned()
            } else {
                format!("gets {} of {}, all that is left within reach.", grouped(held), grouped(need))
            };
            format!("Number {} in line: {outcome}", grouped(place))
        });
    }
}
