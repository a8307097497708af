//! Each step, on problems small enough to work by hand.

use wardpost_sdk::Allocator;
use wardpost_sdk::allocation::Urgency::{self, Critical, High, Low, Moderate, Unknown};
use wardpost_sdk::allocation::{Capacity, Depot, Incident, Lane, Load, Problem, Trucks};

use crate::Greedy;

/// Incidents are severity, population and need. Every depot reaches them all, and the first depot is nearest.
fn problem(stock: &[u64], incidents: &[(Urgency, u64, u64)]) -> Problem {
    let lanes = (0..stock.len())
        .flat_map(|depot| (0..incidents.len()).map(move |incident| Lane::new(depot, incident, depot as u32)));
    Problem::new(
        1,
        stock.iter().map(|&units| Depot::new(vec![units])).collect(),
        incidents
            .iter()
            .map(|&(severity, people, need)| Incident::new(severity, people, vec![need]))
            .collect(),
        lanes.collect(),
    )
}

fn received(problem: &Problem) -> Vec<u64> {
    let mut received = vec![0; problem.incidents.len()];
    for shipment in (Greedy {}).allocate(problem).unwrap().shipments {
        received[shipment.incident] += shipment.quantity;
    }
    received
}

#[test]
fn weight_times_population_decides_and_severity_breaks_ties() {
    assert_eq!(
        received(&problem(&[15], &[(Unknown, 39, 10), (Moderate, 10, 10), (Low, 21, 10)])),
        [0, 5, 10]
    );
    assert_eq!(received(&problem(&[10], &[(Low, 0, 10), (Moderate, 0, 10)])), [0, 10]);
}

#[test]
fn the_nearest_depot_is_emptied_first() {
    let plan = Greedy {}.allocate(&problem(&[4, 10], &[(Low, 1, 6)])).unwrap();
    assert_eq!(plan.shipments.iter().map(|it| (it.depot, it.quantity)).collect::<Vec<_>>(), [(0, 4), (1, 2)]);
}

#[test]
fn a_severe_incident_under_half_takes_a_third_and_no_more_than_it_needs() {
    assert_eq!(received(&problem(&[45, 45], &[(Low, 900, 90), (High, 1, 100)])), [60, 30]);
    assert_eq!(received(&problem(&[90], &[(High, 900, 90), (Critical, 1, 7)])), [83, 7]);
}

#[test]
fn nothing_is_taken_at_half_or_by_a_moderate_incident_or_from_an_equal() {
    assert_eq!(received(&problem(&[140], &[(Low, 900, 90), (High, 1, 100)])), [90, 50]);
    assert_eq!(received(&problem(&[90], &[(Low, 900, 90), (Moderate, 1, 100)])), [90, 0]);
    assert_eq!(received(&problem(&[90], &[(High, 900, 90), (High, 1, 100)])), [90, 0]);
}

#[test]
fn the_floor_comes_from_the_best_supplied_who_keep_their_own() {
    let with_floor = |stock| {
        let mut problem = problem(&[stock], &[(Low, 3, 100), (Low, 2, 100), (Low, 1, 41)]);
        problem.floor_steps_pct = vec![10, 50];
        received(&problem)
    };
    assert_eq!(with_floor(150), [95, 50, 5]);
    assert_eq!(with_floor(22), [10, 10, 2]);
}

#[test]
fn each_step_leaves_a_line() {
    let mut problem = problem(&[90], &[(Low, 900, 90), (High, 2, 100), (Low, 1, 20)]);
    problem.floor_steps_pct = vec![10];
    let plan = Greedy {}.allocate(&problem).unwrap();
    let about_first = plan.reasoning.iter().filter(|step| step.incident == Some(0));
    assert_eq!(
        about_first.map(|step| step.text.as_str()).collect::<Vec<_>>(),
        [
            "Number 1 in line: gets all 90.",
            "Gives up 30 to more severe incidents under half their need, and keeps 60.",
            "Gives up 2 to incidents left with nothing, and keeps 58.",
        ]
    );
}

/// One depot with plenty of water, by the litre, and of tents, and trucks for `kg`. An incident is severity and
/// population; a person needs 10 litres and a tenth of a 50 kg tent.
fn with_trucks(kg: f64, incidents: &[(Urgency, u64)]) -> Problem {
    let incident =
        |&(severity, people): &(_, u64)| Incident::new(severity, people, vec![people * 10, people / 10]);
    let lanes = (0..incidents.len()).map(|incident| Lane::new(0, incident, 5)).collect();
    let loads = vec![Load::new(1.0, 0.001), Load::new(50.0, 0.2)];
    Problem::new(2, vec![Depot::new(vec![1 << 40; 2])], incidents.iter().map(incident).collect(), lanes)
        .with_trucks(Trucks::new(vec![Capacity::new(Some(kg), None)], loads))
}

/// Incident, resource and quantity.
fn shipped(problem: &Problem) -> Vec<(usize, usize, u64)> {
    let shipments = Greedy {}.allocate(problem).unwrap().shipments;
    shipments.iter().map(|it| (it.incident, it.resource, it.quantity)).collect()
}

#[test]
fn short_trucks_take_the_same_share_of_each_need_and_the_line_blames_them() {
    let problem = with_trucks(30_000.0, &[(High, 10_000)]);
    assert_eq!(shipped(&problem), [(0, 0, 20_000), (0, 1, 200)]);
    let reasoning = Greedy {}.allocate(&problem).unwrap().reasoning;
    assert_eq!(
        reasoning.iter().find(|step| step.resource == Some(0)).unwrap().text,
        "Number 1 in line: gets 20,000 of 100,000. There is more stock within reach, but no room on the trucks."
    );
}

#[test]
fn short_trucks_take_floors_first_and_the_most_severe_of_those() {
    let with_floor = |kg| {
        let mut problem = with_trucks(kg, &[(Low, 10_000), (Critical, 1_000)]);
        problem.floor_steps_pct = vec![10];
        shipped(&problem)
    };
    assert_eq!(with_floor(1_500.0), [(1, 0, 1_000), (1, 1, 10)]);
    assert_eq!(with_floor(18_000.0), [(0, 0, 10_000), (1, 0, 2_000), (0, 1, 100), (1, 1, 20)]);
}
