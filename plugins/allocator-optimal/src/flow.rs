//! The min-cost flow of one resource, built a slice at a time and optimal after each.
//!
//! A slice is served by the cheapest chain: a depot ships to it, and if that depot has run out, hands one of its
//! deliveries to a second, and so on. The chain ends at a depot with stock left, or at the expense of a more
//! distant slice of the same class. Incidents are thus only the edges of a graph of depots, and a search costs
//! the same however many there are.

use std::collections::BinaryHeap;

use crate::handovers::Handovers;
use crate::network::Network;
use crate::search::{Search, Source, Via};
use crate::slices::Slice;

/// The state of the min-cost flow of one resource.
pub(crate) struct Flow<'a> {
    network: &'a Network,
    /// By lane.
    carried: Vec<u64>,
    /// By incident: the units that it holds of the class being served.
    gained: Vec<u64>,
    depots: Vec<Depot>,
    /// By depot: its stock that is not yet given out.
    left: Vec<u64>,
    /// By depot: the km that one more unit of its stock would save. Every incident draws only on the depots whose
    /// km plus price is least, which proves the flow optimal and leaves the search no negative edge.
    prices: Vec<i64>,
    search: Search,
}

/// One depot's part of a [`Flow`].
#[derive(Default)]
struct Depot {
    handovers: Handovers,
    /// The km and index of the lanes that may carry units of the class being served, longest first.
    displaceable: BinaryHeap<(i64, usize)>,
}

impl<'a> Flow<'a> {
    pub(crate) fn new(network: &'a Network, stock: impl Iterator<Item = u64>) -> Self {
        let left: Vec<_> = stock.collect();
        let depots: Vec<_> = left.iter().map(|_| Depot::default()).collect();
        Self {
            network,
            carried: vec![0; network.lanes.len()],
            gained: vec![0; network.incidents()],
            prices: vec![0; depots.len()],
            search: Search::new(depots.len()),
            depots,
            left,
        }
    }

    /// The units on each lane.
    pub(crate) fn carried(&self) -> &[u64] {
        &self.carried
    }

    /// Serves one class, a unit of which is worth `worth` km. Earlier classes are worth more, and lose nothing.
    pub(crate) fn serve(&mut self, class: &[Slice], worth: i64) {
        for &Slice { incident, units } in class {
            let mut wanted = units;
            while wanted > 0
                && let Some(source) = self.cheapest_chain(incident, worth)
            {
                wanted -= self.deliver(source, wanted);
            }
            if wanted < units {
                self.gained[incident] = units - wanted;
                for lane in self.network.lanes_to(incident) {
                    if self.carried[lane] > 0 {
                        self.offer_for_displacement(lane);
                    }
                }
            }
        }
        class.iter().for_each(|slice| self.gained[slice.incident] = 0);
        self.depots.iter_mut().for_each(|depot| depot.displaceable.clear());
    }

    /// None if every chain costs `worth` or more.
    fn cheapest_chain(&mut self, incident: usize, worth: i64) -> Option<Source> {
        let network = self.network;
        self.search.restart(worth);
        for lane in network.lanes_to(incident) {
            let depot = network.lanes[lane].depot;
            self.search.reach(depot, network.km(lane) + self.prices[depot], 0, Via::Lane(lane), &self.left);
        }
        while let Some((depot, cost, handovers)) = self.search.settle() {
            let km_so_far = cost - self.prices[depot];
            if let Some((km, lane)) = self.longest_displaceable(depot) {
                self.search.consider(Source::Displaced { lane }, km_so_far - km + worth);
            }
            for &(next, detour) in
                self.depots[depot].handovers.detours(network, &self.carried, self.prices.len())
            {
                let cost = km_so_far + detour + self.prices[next];
                self.search.reach(next, cost, handovers + 1, Via::Depot(depot), &self.left);
            }
        }
        self.search.finish(&mut self.prices)
    }

    fn longest_displaceable(&mut self, depot: usize) -> Option<(i64, usize)> {
        let queue = &mut self.depots[depot].displaceable;
        while let Some(&(km, lane)) = queue.peek() {
            if self.carried[lane] > 0 && self.gained[self.network.lanes[lane].incident] > 0 {
                return Some((km, lane));
            }
            queue.pop();
        }
        None
    }

    fn offer_for_displacement(&mut self, lane: usize) {
        self.depots[self.network.lanes[lane].depot].displaceable.push((self.network.km(lane), lane));
    }

    /// Moves as much as the chain just found allows, up to `wanted`, and says how much that was.
    fn deliver(&mut self, source: Source, wanted: u64) -> u64 {
        let lanes = &self.network.lanes;
        let (mut depot, available) = match source {
            Source::Stock { depot } => (depot, self.left[depot]),
            Source::Displaced { lane } => {
                (lanes[lane].depot, self.carried[lane].min(self.gained[lanes[lane].incident]))
            }
        };
        let mut chain = Vec::new();
        let last_lane = loop {
            match self.search.via(depot) {
                Via::Lane(lane) => break lane,
                Via::Depot(previous) => {
                    chain.extend(self.depots[previous].handovers.cheapest(depot));
                    depot = previous;
                }
            }
        };
        let units = chain.iter().map(|it| self.carried[it.from]).fold(wanted.min(available), u64::min);
        match source {
            Source::Stock { depot } => self.left[depot] -= units,
            Source::Displaced { lane } => {
                self.gained[lanes[lane].incident] -= units;
                self.unload(lane, units);
            }
        }
        for handover in chain {
            self.unload(handover.from, units);
            self.load(handover.to, units);
        }
        self.load(last_lane, units);
        units
    }

    fn load(&mut self, lane: usize, units: u64) {
        if self.carried[lane] == 0 {
            let route = self.network.lanes[lane];
            self.depots[route.depot].handovers.lane_opened(lane);
            if self.gained[route.incident] > 0 {
                self.offer_for_displacement(lane);
            }
        }
        self.carried[lane] += units;
    }

    fn unload(&mut self, lane: usize, units: u64) {
        self.carried[lane] -= units;
        if self.carried[lane] == 0 {
            self.depots[self.network.lanes[lane].depot].handovers.lane_emptied();
        }
    }
}
