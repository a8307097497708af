//! One depot's edges in the graph of depots: the cheapest way to hand one of its deliveries to each other depot.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::network::Network;

/// Moves units from one lane to another of the same incident.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Handover {
    /// The km that it adds, which may be negative.
    detour: i64,
    pub(crate) from: usize,
    pub(crate) to: usize,
}

/// A priority queue of the handovers to one other depot, cheapest first.
struct Queue {
    depot: usize,
    handovers: BinaryHeap<Reverse<Handover>>,
}

/// Kept up lazily, because only a depot that has run out is ever asked.
#[derive(Default)]
pub(crate) struct Handovers {
    /// The lanes that came into use. Some may have emptied since.
    lanes: Vec<usize>,
    /// How many of those are in the queues, and how many have emptied.
    queued: usize,
    emptied: usize,
    /// One for each depot that can take something over.
    queues: Vec<Queue>,
    /// By depot: the index of its queue.
    places: Vec<Option<u32>>,
    /// Each such depot and its least detour, side by side for the search's inner loop.
    detours: Vec<(usize, i64)>,
    is_current: bool,
}

impl Handovers {
    pub(crate) fn lane_opened(&mut self, lane: usize) {
        self.lanes.push(lane);
        self.is_current = false;
    }

    pub(crate) fn lane_emptied(&mut self) {
        self.emptied += 1;
        self.is_current = false;
    }

    /// Those of the `depots` that can take something over, each with its least detour.
    pub(crate) fn detours(&mut self, network: &Network, carried: &[u64], depots: usize) -> &[(usize, i64)] {
        if !self.is_current {
            self.places.resize(depots, None);
            self.refresh(network, carried);
        }
        &self.detours
    }

    /// The handover behind the last of the [detours](Self::detours) to `depot`.
    pub(crate) fn cheapest(&self, depot: usize) -> Option<Handover> {
        self.queues[self.places[depot]? as usize].handovers.peek().map(|head| head.0)
    }

    fn refresh(&mut self, network: &Network, carried: &[u64]) {
        // Starting again when most entries are dead keeps memory in proportion to the lanes in use.
        if self.emptied * 2 > self.lanes.len() {
            self.lanes.retain(|&lane| carried[lane] > 0);
            self.lanes.sort_unstable();
            self.lanes.dedup();
            self.queues.iter_mut().for_each(|queue| queue.handovers.clear());
            (self.queued, self.emptied) = (0, 0);
        }
        for &from in self.lanes[self.queued..].iter().filter(|&&lane| carried[lane] > 0) {
            for to in network.lanes_to(network.lanes[from].incident).filter(|&to| to != from) {
                let handover = Handover { detour: network.km(to) - network.km(from), from, to };
                let depot = network.lanes[to].depot;
                let place = *self.places[depot].get_or_insert_with(|| {
                    self.queues.push(Queue { depot, handovers: BinaryHeap::new() });
                    self.queues.len() as u32 - 1
                });
                self.queues[place as usize].handovers.push(Reverse(handover));
            }
        }
        self.detours.clear();
        for Queue { depot, handovers } in &mut self.queues {
            while handovers.peek().is_some_and(|head| carried[head.0.from] == 0) {
                handovers.pop();
            }
            self.detours.extend(handovers.peek().map(|head| (*depot, head.0.detour)));
        }
        (self.queued, self.is_current) = (self.lanes.len(), true);
    }
}
