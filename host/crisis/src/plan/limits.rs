//! Finds why a need is not met in full: for want of stock, of transport or of a route.

use serde::Serialize;
use wardpost_model::logistics::{Lane, Problem};

use crate::supplies::{Item, UnitLoad};

/// The share of a capacity from which trucks count as full. An allocator's rounding to whole units leaves a little.
const FULL: f64 = 0.98;

/// What keeps more of an item from going to an incident.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Limit {
    /// None is left anywhere.
    Stock,
    /// A depot with a lane to it has some left, and no room on its trucks.
    Transport,
    /// No depot that has some has a lane to it.
    Route,
    /// More could go, and the allocator did not send it.
    Allocator,
}

impl Limit {
    /// What a shortage is "for want of".
    pub(super) fn wanted(self) -> &'static str {
        match self {
            Self::Stock => "stock",
            Self::Transport => "transport",
            Self::Route => "a route",
            Self::Allocator => "allocation",
        }
    }
}

/// What the depots have left after a plan.
pub(super) struct Remainder<'a> {
    problem: &'a Problem,
    items: &'a [Item],
    /// The units shipped, by depot and then by item.
    drawn: &'a [Vec<u64>],
    /// The depots with a lane to each incident.
    reach: Vec<Vec<usize>>,
    /// Whether any depot held each item, and whether any has some left.
    anywhere: Vec<(bool, bool)>,
    /// The weight and volume that leave each depot.
    pub(super) loads: Vec<UnitLoad>,
    /// Whether each depot's trucks have been found to limit a shortage.
    pub(super) is_transport_limited: Vec<bool>,
}

impl<'a> Remainder<'a> {
    pub(super) fn new(problem: &'a Problem, items: &'a [Item], drawn: &'a [Vec<u64>]) -> Self {
        let mut reach = vec![Vec::new(); problem.incidents.len()];
        for &Lane(depot, incident, _) in &problem.lanes {
            reach[incident as usize].push(depot as usize);
        }
        let load = |drawn: &Vec<u64>| {
            let shipped = items.iter().zip(drawn).filter(|(_, units)| **units > 0);
            shipped.map(|(item, units)| item.load.times(*units as f64)).fold(UnitLoad::EMPTY, UnitLoad::plus)
        };
        let anywhere = |item: usize| {
            let stocks =
                || problem.depots.iter().zip(drawn).map(|(depot, drawn)| (depot.stock[item], drawn[item]));
            (stocks().any(|(held, _)| held > 0), stocks().any(|(held, drawn)| held > drawn))
        };
        let (anywhere, loads) = ((0..items.len()).map(anywhere).collect(), drawn.iter().map(load).collect());
        Self { problem, items, drawn, reach, anywhere, loads, is_transport_limited: vec![false; drawn.len()] }
    }

    pub(super) fn is_reachable(&self, incident: usize) -> bool {
        !self.reach[incident].is_empty()
    }

    pub(super) fn is_held(&self, item: usize) -> bool {
        self.anywhere[item].0
    }

    /// Why an incident that needs more of an item gets no more.
    pub(super) fn limit(&mut self, incident: usize, item: usize) -> Limit {
        let stock = |depot: usize| self.problem.depots[depot].stock[item];
        let holders = || self.reach[incident].iter().copied().filter(|&depot| stock(depot) > 0);
        let with_more = || holders().filter(|&depot| stock(depot) > self.drawn[depot][item]);
        let (is_held, is_left) = self.anywhere[item];
        if with_more().next().is_none() {
            return if is_left || is_held && holders().next().is_none() {
                Limit::Route
            } else {
                Limit::Stock
            };
        }
        if with_more().any(|depot| self.has_room(depot, item)) {
            return Limit::Allocator;
        }
        for depot in with_more().collect::<Vec<_>>() {
            self.is_transport_limited[depot] = true;
        }
        Limit::Transport
    }

    fn has_room(&self, depot: usize, item: usize) -> bool {
        let (capacity, load, unit) =
            (self.problem.depots[depot].capacity, self.loads[depot], self.items[item].load);
        [(capacity.kg, load.kg, unit.kg), (capacity.m3, load.m3, unit.m3)].into_iter().all(|dimension| {
            match dimension {
                (Some(most), Some(used), Some(unit)) if unit > 0.0 => {
                    used + unit <= most && used < FULL * most
                }
                _ => true,
            }
        })
    }
}
