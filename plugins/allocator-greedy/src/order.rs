//! The order in which incidents are served, and in which each turns to the depots.

use std::cmp::Reverse;

use wardpost_sdk::allocation::{Plan, Problem, Urgency, grouped};

/// Twice the weight of each [`rank`], so that an unknown severity's half is a whole number.
const DOUBLE_WEIGHTS: [u128; RANKS] = [8, 6, 4, 2, 1];

/// Every need of 2,000 incidents and 5 resources, which is more than anyone reads.
const EXPLAINED_NEEDS: usize = 10_000;

pub(crate) const RANKS: usize = 5;

/// 0 is the most severe.
pub(crate) fn rank(severity: Urgency) -> usize {
    match severity {
        Urgency::Critical => 0,
        Urgency::High => 1,
        Urgency::Moderate => 2,
        Urgency::Low => 3,
        _ => 4,
    }
}

/// The incidents in order of priority, each with its lanes in order of length.
pub(crate) struct ServiceOrder {
    /// First served first.
    pub(crate) incidents: Vec<usize>,
    /// By incident: the indices of its lanes, shortest first.
    pub(crate) lanes: Vec<Vec<usize>>,
    /// By incident: whether it gets lines of reasoning.
    pub(crate) is_explained: Vec<bool>,
}

impl ServiceOrder {
    pub(crate) fn new(problem: &Problem) -> Self {
        let mut incidents: Vec<_> = (0..problem.incidents.len()).collect();
        incidents.sort_by_key(|&index| {
            let incident = &problem.incidents[index];
            let rank = rank(incident.severity);
            (Reverse(DOUBLE_WEIGHTS[rank] * u128::from(incident.population)), rank)
        });
        let mut lanes = vec![Vec::new(); incidents.len()];
        problem.lanes.iter().enumerate().for_each(|(index, lane)| lanes[lane.incident].push(index));
        for own in &mut lanes {
            own.sort_unstable_by_key(|&lane| (problem.lanes[lane].km, problem.lanes[lane].depot));
        }
        let mut is_explained = vec![false; incidents.len()];
        for &incident in incidents.iter().take(EXPLAINED_NEEDS / problem.resource_count.max(1)) {
            is_explained[incident] = true;
        }
        Self { incidents, lanes, is_explained }
    }

    pub(crate) fn introduce(&self, plan: &mut Plan) {
        let method = "Incidents are served in order of severity weight × people (critical 4, high 3, moderate 2, \
                      low 1, unknown 0.5), each from its nearest depots.";
        plan.explain(None, None, method);
        let explained = self.is_explained.iter().filter(|&&it| it).count();
        if explained < self.incidents.len() {
            plan.explain(
                None,
                None,
                format!("Only the first {} incidents are explained one by one.", grouped(explained as u64)),
            );
        }
    }
}
