//! Who holds how much of one resource, and by which lane.

use wardpost_sdk::allocation::{Plan, Problem, grouped};

use crate::order::ServiceOrder;

/// The units at which `need` reaches a floor step of `percent`.
pub(crate) fn floor_units(need: u64, percent: u32) -> u64 {
    // Hundreds apart, so that no need is too large.
    let percent = u64::from(percent.min(100));
    need / 100 * percent + (need % 100 * percent).div_ceil(100)
}

/// The allocation of one resource so far.
pub(crate) struct Ledger<'a> {
    pub(crate) problem: &'a Problem,
    pub(crate) order: &'a ServiceOrder,
    pub(crate) resource: usize,
    /// By lane.
    pub(crate) carried: Vec<u64>,
    /// By incident.
    pub(crate) held: Vec<u64>,
    /// By incident: what it has lost to others, and not yet been told of.
    given: Vec<u64>,
    plan: &'a mut Plan,
}

impl<'a> Ledger<'a> {
    pub(crate) fn new(
        problem: &'a Problem,
        order: &'a ServiceOrder,
        resource: usize,
        plan: &'a mut Plan,
    ) -> Self {
        let (carried, held) = (vec![0; problem.lanes.len()], vec![0; problem.incidents.len()]);
        Self { problem, order, resource, carried, given: held.clone(), held, plan }
    }

    pub(crate) fn need(&self, incident: usize) -> u64 {
        self.problem.incidents[incident].need[self.resource]
    }

    pub(crate) fn lacks(&self, incident: usize) -> u64 {
        self.need(incident) - self.held[incident]
    }

    /// What `incident` holds beyond a floor step of `percent`.
    pub(crate) fn above_floor(&self, incident: usize, percent: u32) -> u64 {
        self.held[incident].saturating_sub(floor_units(self.need(incident), percent))
    }

    pub(crate) fn load(&mut self, lane: usize, units: u64) {
        self.carried[lane] += units;
        self.held[self.problem.lanes[lane].incident] += units;
    }

    /// Both lanes start at the same depot.
    pub(crate) fn redirect(&mut self, from: usize, to: usize, units: u64) {
        let donor = self.problem.lanes[from].incident;
        self.carried[from] -= units;
        self.held[donor] -= units;
        self.given[donor] += units;
        self.load(to, units);
    }

    /// The line is shown under the incident and this resource, so it names neither.
    pub(crate) fn explain(&mut self, incident: usize, line: impl FnOnce() -> String) {
        if self.order.is_explained[incident] {
            self.plan.explain(Some(incident), Some(self.resource), line());
        }
    }

    /// One line for each donor, however many `recipients` it had.
    pub(crate) fn explain_gifts(&mut self, recipients: &str) {
        for donor in 0..self.given.len() {
            let (given, held) = (std::mem::take(&mut self.given[donor]), self.held[donor]);
            if given > 0 {
                self.explain(donor, || {
                    format!("Gives up {} to {recipients}, and keeps {}.", grouped(given), grouped(held))
                });
            }
        }
    }

    pub(crate) fn ship(self) {
        for (lane, units) in self.problem.lanes.iter().zip(self.carried).filter(|&(_, units)| units > 0) {
            self.plan.ship(lane, self.resource, units);
        }
    }
}
