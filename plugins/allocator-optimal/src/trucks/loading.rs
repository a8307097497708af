//! Loads the trucks in whole units, a rank at a time, so that what does not fit is what ranks last.

use wardpost_sdk::allocation::{Load, Problem, Trucks};

use crate::cargo::Cargo;
use crate::network::Network;
use crate::slices::{self, Slice};

/// One resource's part of a loading.
struct Loader<'a> {
    network: &'a Network,
    resource: usize,
    /// What is planned and not yet loaded.
    planned: Cargo,
    /// By depot: the stock that is not yet loaded.
    left: Vec<u64>,
    /// By incident: whether no lane can take another unit to it.
    is_cut_off: Vec<bool>,
    loaded: Vec<(usize, u64)>,
}

/// Loads each rank on its `planned` lanes and then, for what it still lacks, on any lane with stock and room.
/// Returns the cargo by resource, and the loaded trucks.
pub(super) fn by_rank(
    problem: &Problem,
    network: &Network,
    nearest_first: &[usize],
    mut trucks: Trucks,
    planned: &[Cargo],
) -> (Vec<Cargo>, Trucks) {
    let order = least_bulky_first(problem, &trucks);
    let loader = |(resource, planned): (usize, &Cargo)| Loader {
        network,
        resource,
        planned: planned.clone(),
        left: problem.depots.iter().map(|depot| depot.stock[resource]).collect(),
        is_cut_off: vec![false; problem.incidents.len()],
        loaded: Vec::new(),
    };
    let mut loaders: Vec<_> = planned.iter().enumerate().map(loader).collect();
    for mut rank in slices::ranks(problem) {
        for &resource in &order {
            rank[resource].iter_mut().for_each(|slice| loaders[resource].load_planned(&mut trucks, slice));
        }
        for &resource in &order {
            for slice in &mut rank[resource] {
                loaders[resource].load_anywhere(&mut trucks, slice, nearest_first);
            }
        }
    }
    (loaders.into_iter().map(|loader| Cargo::merged(loader.loaded)).collect(), trucks)
}

/// The resources, by the share of all trucks that their whole need would take.
fn least_bulky_first(problem: &Problem, trucks: &Trucks) -> Vec<usize> {
    let fleet = |part: fn(Load) -> f64| {
        let room = (0..problem.depots.len()).map(|depot| part(trucks.room(depot)));
        room.filter(|room| room.is_finite()).reduce(|sum, room| sum + room).unwrap_or(f64::INFINITY)
    };
    let (kg, m3) = (fleet(|it| it.kg), fleet(|it| it.m3));
    let bulk = |resource| {
        let unit = trucks.unit_load(resource);
        slices::total_need(problem, resource) * (unit.kg / kg).max(unit.m3 / m3)
    };
    let bulk: Vec<_> = (0..problem.resource_count).map(bulk).collect();
    let mut order: Vec<_> = (0..problem.resource_count).collect();
    order.sort_by(|&one, &other| bulk[one].total_cmp(&bulk[other]));
    order
}

impl Loader<'_> {
    fn load_planned(&mut self, trucks: &mut Trucks, slice: &mut Slice) {
        for entry in self.planned.entries_to(self.network, slice.incident) {
            let (lane, planned) = self.planned.0[entry];
            let units = self.load(trucks, lane, planned.min(slice.units));
            self.planned.0[entry].1 -= units;
            slice.units -= units;
        }
    }

    fn load_anywhere(&mut self, trucks: &mut Trucks, slice: &mut Slice, nearest_first: &[usize]) {
        if slice.units == 0 || self.is_cut_off[slice.incident] {
            return;
        }
        for &lane in &nearest_first[self.network.lanes_to(slice.incident)] {
            slice.units -= self.load(trucks, lane, slice.units);
            if slice.units == 0 {
                return;
            }
        }
        self.is_cut_off[slice.incident] = true;
    }

    fn load(&mut self, trucks: &mut Trucks, lane: usize, wanted: u64) -> u64 {
        let depot = self.network.lanes[lane].depot;
        let units = trucks.load(depot, self.resource, wanted.min(self.left[depot]));
        if units > 0 {
            self.left[depot] -= units;
            self.loaded.push((lane, units));
        }
        units
    }
}
