//! The lanes, arranged so that those of one incident lie together.

use std::ops::Range;

use wardpost_sdk::allocation::{Lane, Problem};

/// The graph of depots and incidents, as adjacency lists by incident.
pub(crate) struct Network {
    /// Everywhere else, a lane is an index into this.
    pub(crate) lanes: Vec<Lane>,
    /// More km than any chain of handovers can add, since a chain meets each depot once.
    pub(crate) beyond_any_detour: i64,
    /// Where each incident's lanes start, and where the last one's end.
    starts: Vec<usize>,
}

impl Network {
    pub(crate) fn new(problem: &Problem) -> Self {
        let mut starts = vec![0; problem.incidents.len() + 1];
        problem.lanes.iter().for_each(|lane| starts[lane.incident + 1] += 1);
        for incident in 0..problem.incidents.len() {
            starts[incident + 1] += starts[incident];
        }
        let (mut lanes, mut next) = (problem.lanes.clone(), starts.clone());
        for lane in &problem.lanes {
            lanes[next[lane.incident]] = *lane;
            next[lane.incident] += 1;
        }
        let longest = lanes.iter().map(|lane| lane.km).max().unwrap_or(0);
        Self { lanes, beyond_any_detour: problem.depots.len() as i64 * i64::from(longest) + 1, starts }
    }

    pub(crate) fn incidents(&self) -> usize {
        self.starts.len() - 1
    }

    pub(crate) fn lanes_to(&self, incident: usize) -> Range<usize> {
        self.starts[incident]..self.starts[incident + 1]
    }

    /// Every lane, with each incident's [range](Self::lanes_to) sorted by km.
    pub(crate) fn nearest_first(&self) -> Vec<usize> {
        let mut lanes: Vec<_> = (0..self.lanes.len()).collect();
        for incident in 0..self.incidents() {
            lanes[self.lanes_to(incident)].sort_unstable_by_key(|&lane| (self.lanes[lane].km, lane));
        }
        lanes
    }

    pub(crate) fn km(&self, lane: usize) -> i64 {
        self.lanes[lane].km.into()
    }
}
