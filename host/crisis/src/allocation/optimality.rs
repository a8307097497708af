//! Says whether a feasible plan is optimal: whether, for each resource, its residual graph has no negative cycle.
//!
//! Source and sink are one node, the hub, since a plan may ship any total. Each way into an incident is joined to
//! each way out, which leaves only the depots and the hub to search.
//!
//! Under a capacity, each resource is judged as if it had the trucks to itself. No plan that shares them can do
//! better, so a yes is still a proof, but a no is not.

use std::collections::VecDeque;

use wardpost_model::logistics::{Problem, Shipment, Urgency};

use super::capacity::shippable;
use super::problem::Lanes;

const SEVERITIES: [Urgency; 5] =
    [Urgency::Critical, Urgency::High, Urgency::Moderate, Urgency::Low, Urgency::Unknown];

const NO_EDGE: i64 = i64::MAX;

/// Returns whether the plan is proved optimal. `shipments` must have been checked, and none may be empty.
pub(super) fn is_optimal(problem: &Problem, lanes: &Lanes, shipments: &[Shipment]) -> bool {
    let longest = problem.lanes.iter().map(|lane| lane.2).max().unwrap_or(0);
    let class_gap = problem.depots.len() as i64 * i64::from(longest) + 1;
    let mut shipments = shipments.to_vec();
    shipments.sort_unstable_by_key(|&Shipment(_, incident, resource, _)| (resource, incident));
    let mut rest = shipments.as_slice();
    (0..problem.resources.len()).all(|resource| {
        let own = take_while(&mut rest, |shipment| shipment.2 as usize == resource);
        !has_negative_cycle(&residual_graph(problem, lanes, resource, own, class_gap))
    })
}

fn take_while<'a>(rest: &mut &'a [Shipment], belongs: impl Fn(&Shipment) -> bool) -> &'a [Shipment] {
    let taken;
    (taken, *rest) = rest.split_at(rest.partition_point(belongs));
    taken
}

/// The cheapest edge between each two nodes, as `graph[to][from]`. The last node is the hub.
fn residual_graph(
    problem: &Problem,
    lanes: &Lanes,
    resource: usize,
    mut shipments: &[Shipment],
    class_gap: i64,
) -> Vec<Vec<i64>> {
    let hub = problem.depots.len();
    let mut graph = vec![vec![NO_EDGE; hub + 1]; hub + 1];
    let mut shipped = vec![0; hub];
    shipments.iter().for_each(|shipment| shipped[shipment.0 as usize] += shipment.3);
    for (index, (depot, shipped)) in problem.depots.iter().zip(shipped).enumerate() {
        if shipped < shippable(problem, depot, resource) {
            graph[index][hub] = 0;
        }
        if shipped > 0 {
            graph[hub][index] = 0;
        }
    }
    for (index, incident) in problem.incidents.iter().enumerate() {
        let own = take_while(&mut shipments, |shipment| shipment.1 as usize == index);
        let (need, received) = (incident.need[resource], own.iter().map(|shipment| shipment.3).sum::<u64>());
        let worth =
            |unit| precedence(&problem.policy.floor_steps_pct, incident.severity, need, unit) * class_gap;

        let give_up_last = (received > 0).then(|| (hub, worth(received)));
        let receive_next = (received < need).then(|| (hub, -worth(received + 1)));
        let send_back = own.iter().filter_map(|it| Some((it.0 as usize, -i64::from(lanes.km(it.0, it.1)?))));
        for (to, cost_out) in send_back.chain(receive_next) {
            let send = lanes.to(index).iter().map(|&(depot, km)| (depot as usize, i64::from(km)));
            for (from, cost_in) in send.chain(give_up_last) {
                graph[to][from] = graph[to][from].min(cost_in + cost_out);
            }
        }
    }
    graph
}

/// The priority of a need's `unit`, which counts from 1. An earlier floor step ranks higher, and then a higher
/// severity.
fn precedence(steps: &[u32], severity: Urgency, need: u64, unit: u64) -> i64 {
    let cut = |percent: u32| (u128::from(need) * u128::from(percent)).div_ceil(100);
    let step = steps.partition_point(|&percent| cut(percent) < u128::from(unit));
    let rank = SEVERITIES.iter().take_while(|&&other| other != severity).count();
    ((steps.len() + 1 - step) * SEVERITIES.len() - rank) as i64
}

/// Bellman and Ford's method, from every node at once. A shortest walk with as many edges as there are nodes has
/// gone round such a cycle, and stopping there keeps the sums within 64 bits.
fn has_negative_cycle(graph: &[Vec<i64>]) -> bool {
    let nodes = graph.len();
    let (mut costs, mut edges, mut is_waiting) = (vec![0; nodes], vec![0; nodes], vec![true; nodes]);
    let mut waiting: VecDeque<_> = (0..nodes).collect();
    while let Some(node) = waiting.pop_front() {
        is_waiting[node] = false;
        for (next, &cost) in graph[node].iter().enumerate() {
            if cost != NO_EDGE && costs[node] + cost < costs[next] {
                (costs[next], edges[next]) = (costs[node] + cost, edges[node] + 1);
                if edges[next] >= nodes {
                    return true;
                }
                if !std::mem::replace(&mut is_waiting[next], true) {
                    waiting.push_back(next);
                }
            }
        }
    }
    false
}
