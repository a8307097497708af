//! Plans under a capacity and their reasoning, on problems small enough to work by hand.

use wardpost_sdk::Allocator;
use wardpost_sdk::allocation::Urgency::{Critical, High, Low};
use wardpost_sdk::allocation::{Capacity, Depot, Incident, Lane, Load, Problem, Trucks};

use crate::Optimal;

const LITRE: (f64, f64) = (1.0, 0.001);
const TENT: (f64, f64) = (50.0, 0.25);

fn by_weight(kg: f64) -> Capacity {
    Capacity::new(Some(kg), None)
}

/// Each depot is its stock and capacity. Lanes are depot, incident and km.
fn problem(
    loads: &[(f64, f64)],
    depots: &[(&[u64], Capacity)],
    incidents: Vec<Incident>,
    lanes: &[(usize, usize, u32)],
) -> Problem {
    let lanes = lanes.iter().map(|&(depot, incident, km)| Lane::new(depot, incident, km)).collect();
    let trucks = Trucks::new(
        depots.iter().map(|depot| depot.1).collect(),
        loads.iter().map(|&(kg, m3)| Load::new(kg, m3)).collect(),
    );
    let depots = depots.iter().map(|depot| Depot::new(depot.0.to_vec())).collect();
    Problem::new(loads.len(), depots, incidents, lanes).with_trucks(trucks)
}

/// Depot, incident, resource and quantity.
fn shipped(problem: &Problem) -> Vec<(usize, usize, usize, u64)> {
    let shipments = Optimal {}.allocate(problem).unwrap().shipments;
    let mut shipped: Vec<_> =
        shipments.iter().map(|it| (it.depot, it.incident, it.resource, it.quantity)).collect();
    shipped.sort_unstable();
    shipped
}

/// The lines about the first resource, the most severe incident first.
fn lines(problem: &Problem) -> Vec<String> {
    let reasoning = Optimal {}.allocate(problem).unwrap().reasoning;
    reasoning.into_iter().filter(|step| step.resource == Some(0)).map(|step| step.text).collect()
}

#[test]
fn the_unit_of_water_changes_nothing() {
    for litres in [1, 1000] {
        let water = (litres as f64, litres as f64 / 1000.0);
        let incidents = vec![Incident::new(High, 0, vec![100_000 / litres, 200])];
        let mut problem =
            problem(&[water, TENT], &[(&[1 << 30; 2], by_weight(30_000.0))], incidents, &[(0, 0, 9)]);
        problem.floor_steps_pct = vec![20];
        assert_eq!(shipped(&problem), [(0, 0, 0, 20_000 / litres), (0, 0, 1, 200)]);
    }
}

#[test]
fn floors_come_before_severity_and_severity_before_lightness() {
    let incidents =
        vec![Incident::new(Low, 0, vec![1_000, 100]), Incident::new(Critical, 0, vec![100_000, 0])];
    let depots: [(&[u64], _); 1] = [(&[1 << 30; 2], by_weight(20_000.0))];
    let mut problem = problem(&[LITRE, TENT], &depots, incidents, &[(0, 0, 1), (0, 1, 90)]);
    problem.floor_steps_pct = vec![10];
    assert_eq!(shipped(&problem), [(0, 0, 0, 100), (0, 0, 1, 10), (0, 1, 0, 19_400)]);
}

#[test]
fn dense_goods_go_where_volume_is_short_and_bulky_ones_where_weight_is() {
    let (small, weak) = (Capacity::new(None, Some(10.0)), by_weight(2_000.0));
    let incidents = vec![Incident::new(High, 0, vec![10_000, 40])];
    let depots: [(&[u64], _); 2] = [(&[10_000, 40], small), (&[10_000, 40], weak)];
    let problem = problem(&[LITRE, TENT], &depots, incidents, &[(0, 0, 5), (1, 0, 50)]);
    assert_eq!(shipped(&problem), [(0, 0, 0, 10_000), (1, 0, 1, 40)]);
}

#[test]
fn each_depot_serves_its_own_neighbour_with_both_items() {
    let incidents = vec![Incident::new(High, 0, vec![5_000, 10]); 2];
    let depots: [(&[u64], _); 2] = [(&[9_000, 90], by_weight(2_000.0)); 2];
    let problem =
        problem(&[LITRE, TENT], &depots, incidents, &[(0, 0, 90), (0, 1, 5), (1, 0, 5), (1, 1, 90)]);
    assert_eq!(shipped(&problem), [(0, 1, 0, 1_500), (0, 1, 1, 10), (1, 0, 0, 1_500), (1, 0, 1, 10)]);
}

#[test]
fn a_problem_too_large_for_the_linear_program_is_loaded_by_rank_and_says_so() {
    let (stock, lanes): (_, Vec<_>) = ([4; 50], (0..100).flat_map(|it| [(it, 0, 1), (it, 1, 2)]).collect());
    let incidents = vec![Incident::new(Low, 0, vec![300; 50]), Incident::new(Critical, 0, vec![10; 50])];
    let problem = problem(&[LITRE; 50], &[(&stock[..], by_weight(7.0)); 100], incidents, &lanes);
    let shipped = shipped(&problem);
    let received =
        [0, 1].map(|incident| shipped.iter().filter(|it| it.1 == incident).map(|it| it.3).sum::<u64>());
    assert_eq!(received, [200, 500]);
    assert!(Optimal {}.allocate(&problem).unwrap().reasoning[1].text.contains("a better plan may exist"));
}

#[test]
fn a_line_names_what_ran_out_and_who_has_the_rest() {
    let critical = Incident::new(Critical, 0, vec![344_900]);
    let alone =
        |stock, capacity| problem(&[LITRE], &[(&[stock], capacity)], vec![critical.clone()], &[(0, 0, 1)]);
    assert_eq!(
        lines(&alone(20_000, Capacity::default())),
        ["Gets 20,000 of 344,900. That is all the stock within reach."]
    );
    assert_eq!(
        lines(&alone(20_000, by_weight(5_000.0))),
        ["Gets 5,000 of 344,900. There is more stock within reach, but no room on the trucks."]
    );

    let incidents = vec![critical.clone(), Incident::new(Low, 0, vec![10_000])];
    let mut shared =
        problem(&[LITRE], &[(&[20_000], Capacity::default())], incidents, &[(0, 0, 1), (0, 1, 1)]);
    shared.floor_steps_pct = vec![5, 10];
    assert_eq!(
        lines(&shared),
        [
            "Gets 19,500 of 344,900, short of its 10% floor. The rest of the stock within reach goes to the floors \
             of less severe incidents.",
            "Gets 500 of 10,000, short of its 10% floor. The rest of the stock within reach goes to more severe \
             incidents.",
        ]
    );
}

#[test]
fn a_line_blames_a_longer_route_on_full_trucks() {
    let depots: [(&[u64], _); 2] = [(&[900], by_weight(100.0)), (&[900], Capacity::default())];
    let problem =
        problem(&[LITRE], &depots, vec![Incident::new(High, 0, vec![500])], &[(0, 0, 4), (1, 0, 1_200)]);
    assert_eq!(
        lines(&problem),
        ["Gets all 500. Some travels 1,200 km, because the trucks 4 km away are full."]
    );
}
