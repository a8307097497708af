//! Generated problems: places scattered over a square, every lane open, and too little of everything.

use wardpost_model::logistics::Urgency::{Critical, High, Low, Moderate, Unknown};
use wardpost_model::logistics::{Capacity, Depot, FloorPolicy, Incident, Lane, Load, Problem};

use crate::random::Random;

const SIDE_KM: u64 = 1_000;
const STOCK_PERCENT_OF_NEED: u64 = 40;

/// Each with the units that 1,000 people need.
const RESOURCES: [(&str, u64); 5] =
    [("water", 45_000), ("food", 3_000), ("blankets", 1_000), ("tarpaulins", 400), ("medical kits", 2)];

/// The kg and m³ of one unit of each resource.
const UNIT_LOADS: [(f64, f64); 5] = [(1.0, 0.0011), (0.6, 0.0012), (1.5, 0.009), (4.5, 0.015), (45.0, 0.2)];

/// The part of a capacity that runs out first.
#[derive(Clone, Copy, Debug)]
pub(super) enum Bound {
    Weight,
    Volume,
}

pub(super) fn generate(incident_count: u32, depot_count: u32) -> Problem {
    let mut random = Random::default();
    let incidents: Vec<_> = (0..incident_count).map(|number| incident(number, &mut random)).collect();
    let mut depots: Vec<_> = (0..depot_count)
        .map(|number| Depot {
            id: format!("depot-{number}"),
            stock: Vec::new(),
            capacity: Default::default(),
        })
        .collect();
    for resource in 0..RESOURCES.len() {
        let stock = incidents.iter().map(|it| it.need[resource]).sum::<u64>() * STOCK_PERCENT_OF_NEED / 100;
        let shares: Vec<_> = depots.iter().map(|_| random.within(1..100)).collect();
        let whole: u64 = shares.iter().sum();
        depots.iter_mut().zip(shares).for_each(|(depot, share)| depot.stock.push(stock * share / whole));
    }

    let mut points = |count| -> Vec<_> {
        (0..count).map(|_| [(); 2].map(|()| random.within(0..SIDE_KM) as f64)).collect()
    };
    let (starts, ends) = (points(depot_count), points(incident_count));
    let lanes = (0..).zip(&starts).flat_map(|(depot, start)| {
        let km = |end: &[f64; 2]| (start[0] - end[0]).hypot(start[1] - end[1]).round() as u32;
        (0..).zip(&ends).map(move |(incident, end)| Lane(depot, incident, km(end)))
    });
    Problem {
        unit_loads: Vec::new(),
        policy: FloorPolicy { floor_steps_pct: vec![5, 10, 15, 20] },
        resources: RESOURCES.map(|(name, _)| name.to_owned()).into(),
        depots,
        incidents,
        lanes: lanes.collect(),
    }
}

/// Leaves each incident only its `count` shortest lanes.
pub(super) fn keep_nearest(problem: &mut Problem, count: usize) {
    problem.lanes.sort_by_key(|&Lane(depot, incident, km)| (incident, km, depot));
    let by_incident = problem.lanes.chunk_by(|one, other| one.1 == other.1);
    problem.lanes = by_incident.flat_map(|lanes| lanes.iter().take(count)).copied().collect();
}

/// Gives each depot trucks for 30% to 80% of its stock by `bound`, and for 60% to 120% by the other measure.
pub(super) fn add_trucks(problem: &mut Problem, bound: Bound) {
    let mut random = Random::default();
    problem.unit_loads = UNIT_LOADS.map(|(kg, m3)| Load { kg, m3 }).into();
    for depot in &mut problem.depots {
        let [tight, loose] = [30..80, 60..120].map(|percent| random.within(percent) as f64 / 100.0);
        let (kg_share, m3_share) = match bound {
            Bound::Weight => (tight, loose),
            Bound::Volume => (loose, tight),
        };
        let stock = depot.stock.iter().zip(UNIT_LOADS).map(|(&units, load)| (units as f64, load));
        let (kg, m3) =
            stock.fold((0.0, 0.0), |sum, (units, it)| (sum.0 + units * it.0, sum.1 + units * it.1));
        depot.capacity = Capacity { kg: Some(kg * kg_share), m3: Some(m3 * m3_share) };
    }
}

/// From 50 to 25,000 people, with as many in each doubling.
fn incident(number: u32, random: &mut Random) -> Incident {
    let people = random.within(50..100) << random.within(0..9);
    Incident {
        id: format!("incident-{number}"),
        severity: *random.pick(&[Critical, High, Moderate, Low, Unknown]),
        population: Some(people),
        need: RESOURCES.map(|(_, units)| (people * units).div_ceil(1_000)).into(),
    }
}
