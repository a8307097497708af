//! What the lanes carry of one resource.

use std::ops::Range;

use wardpost_sdk::allocation::Problem;

use crate::flow::Flow;
use crate::network::Network;
use crate::slices;

/// The lanes in use and their units, in the order of the lanes.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Cargo(pub(crate) Vec<(usize, u64)>);

impl Cargo {
    /// The fairest and shortest way to ship `resource` from depots that hold `stock`.
    pub(crate) fn best(
        problem: &Problem,
        network: &Network,
        resource: usize,
        stock: impl Iterator<Item = u64>,
    ) -> Self {
        let mut flow = Flow::new(network, stock);
        for class in slices::classes(problem, resource) {
            flow.serve(&class.slices, class.precedence * network.beyond_any_detour);
        }
        Self(flow.carried().iter().copied().enumerate().filter(|&(_, units)| units > 0).collect())
    }

    /// Adds up `parts`, which may be in any order and repeat a lane.
    pub(crate) fn merged(mut parts: Vec<(usize, u64)>) -> Self {
        parts.sort_unstable();
        parts.dedup_by(|next, kept| {
            let is_repeat = next.0 == kept.0;
            if is_repeat {
                kept.1 += next.1;
            }
            is_repeat
        });
        Self(parts)
    }

    /// The indices of the entries that go to `incident`.
    pub(crate) fn entries_to(&self, network: &Network, incident: usize) -> Range<usize> {
        let lanes = network.lanes_to(incident);
        let before = |end: usize| self.0.partition_point(|&(lane, _)| lane < end);
        before(lanes.start)..before(lanes.end)
    }

    /// The units that each of the `depots` ships.
    pub(crate) fn by_depot(&self, network: &Network, depots: usize) -> Vec<u64> {
        let mut shipped = vec![0; depots];
        self.0.iter().for_each(|&(lane, units)| shipped[network.lanes[lane].depot] += units);
        shipped
    }
}
