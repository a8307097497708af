//! States the problem as a linear program, in which units may be split, and reads each depot's quotas from it.
//!
//! A quantity is measured as a share of the total need for its resource, so the unit that a resource is counted in
//! plays no part.

use wardpost_sdk::allocation::{Load, Problem, Trucks};

use super::simplex::{Route, Simplex, Source, Unfinished};
use crate::network::Network;
use crate::slices;

/// The limit on rows, which are stocks and capacities. The basis takes 8 bytes times their square: 128 MB.
const MAX_ROWS: usize = 4_000;
/// The limit on lanes × resources, at 8 bytes each.
const MAX_ROUTES: usize = 10_000_000;

/// The part of a unit that is taken for an error of rounding.
const NOISE: f64 = 1e-6;

/// How much each depot should ship.
pub(super) struct Quotas {
    /// By resource, then depot. They are rounded up, so they may exceed a capacity by a unit of each resource.
    pub(super) units: Vec<Vec<u64>>,
    /// Whether the program was solved to the end. If not, they are the best for the first ranks.
    pub(super) is_optimal: bool,
}

/// The rows of the program: one for each source, and then one for each capacity that stock could exceed.
struct Rows {
    sources: Vec<Source>,
    limits: Vec<f64>,
    /// By resource, then depot: the index of its source, if it can ship any.
    source_of: Vec<Vec<Option<u32>>>,
}

/// None if the program is too large to hold.
pub(super) fn quotas(
    problem: &Problem,
    network: &Network,
    nearest_first: &[usize],
    trucks: &Trucks,
) -> Option<Quotas> {
    let totals: Vec<_> = (0..problem.resource_count).map(|it| slices::total_need(problem, it)).collect();
    let Rows { sources, limits, source_of } = Rows::new(problem, trucks, &totals);
    if limits.len() > MAX_ROWS || network.lanes.len().saturating_mul(totals.len()) > MAX_ROUTES {
        return None;
    }
    let incidents = problem.incidents.len();
    let routes = |need: usize| {
        let lanes = nearest_first[network.lanes_to(need % incidents)].iter().map(|&it| network.lanes[it]);
        let route = |depot: usize, km| Some(Route { source: source_of[need / incidents][depot]?, km });
        lanes.filter_map(|lane| route(lane.depot, lane.km)).collect()
    };
    let mut simplex = Simplex::new(sources, &limits, (0..totals.len() * incidents).map(routes));
    let is_optimal = solve(problem, &totals, &mut simplex).is_ok();

    let shipped = simplex.shipped();
    let units = source_of.iter().zip(&totals).map(|(sources, total)| {
        let units = |source: u32| (shipped[source as usize] * total - NOISE).ceil() as u64;
        sources.iter().map(|source| source.map_or(0, units)).collect()
    });
    Some(Quotas { units: units.collect(), is_optimal })
}

fn solve(problem: &Problem, totals: &[f64], simplex: &mut Simplex) -> Result<(), Unfinished> {
    for rank in slices::ranks(problem) {
        simplex.serve(rank.iter().enumerate().flat_map(|(resource, slices)| {
            let first_need = resource * problem.incidents.len();
            slices.iter().map(move |it| (first_need + it.incident, it.units as f64 / totals[resource]))
        }))?;
    }
    simplex.shorten_routes()
}

impl Rows {
    fn new(problem: &Problem, trucks: &Trucks, totals: &[f64]) -> Self {
        let source_of = vec![vec![None; problem.depots.len()]; totals.len()];
        let mut rows = Self { sources: Vec::new(), limits: Vec::new(), source_of };
        for (index, depot) in problem.depots.iter().enumerate() {
            for (resource, &total) in totals.iter().enumerate() {
                let stock = depot.stock[resource].min(trucks.room_for(index, resource));
                if stock > 0 && total > 0.0 {
                    rows.source_of[resource][index] = Some(rows.sources.len() as u32);
                    rows.sources.push(Source::default());
                    // Any limit above the whole need does as well as a huge one, and keeps more digits.
                    rows.limits.push((stock as f64 / total).min(2.0));
                }
            }
        }
        for depot in 0..problem.depots.len() {
            rows.add_capacity(depot, trucks, totals, |it| it.kg);
            rows.add_capacity(depot, trucks, totals, |it| it.m3);
        }
        rows
    }

    /// Adds the row of one `part` of a depot's capacity, scaled so that its largest entry is 1.
    fn add_capacity(&mut self, depot: usize, trucks: &Trucks, totals: &[f64], part: fn(Load) -> f64) {
        let entry = |resource: usize| {
            let source = self.source_of[resource][depot]? as usize;
            Some((source, part(trucks.unit_load(resource)) * totals[resource]))
        };
        let entries: Vec<_> = (0..totals.len()).filter_map(entry).collect();
        let room = part(trucks.room(depot));
        if entries.iter().map(|&(source, load)| load * self.limits[source]).sum::<f64>() > room {
            let largest = entries.iter().map(|&(_, load)| load).fold(0.0, f64::max);
            for (source, load) in entries {
                self.sources[source].capacities.push((self.limits.len(), load / largest));
            }
            self.limits.push(room / largest);
        }
    }
}
