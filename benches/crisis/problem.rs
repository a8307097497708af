//! A large problem: places scattered over a square, every lane open, and too little of everything.

use wardpost_model::logistics::Urgency::{Critical, High, Low, Moderate, Unknown};
use wardpost_model::logistics::{Depot, FloorPolicy, Incident, Lane, Problem};

use crate::random::Random;

const INCIDENTS: u32 = 2_000;
const DEPOTS: u32 = 50;
const SIDE_KM: u64 = 1_000;
const STOCK_PERCENT_OF_NEED: u64 = 40;

/// Each with the units that 1,000 people need.
const RESOURCES: [(&str, u64); 5] =
    [("water", 45_000), ("food", 3_000), ("blankets", 1_000), ("tarpaulins", 400), ("medical kits", 2)];

pub(super) fn generate() -> Problem {
    let mut random = Random::default();
    let incidents: Vec<_> = (0..INCIDENTS).map(|number| incident(number, &mut random)).collect();
    let mut depots: Vec<_> = (0..DEPOTS)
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
    let (starts, ends) = (points(DEPOTS), points(INCIDENTS));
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
