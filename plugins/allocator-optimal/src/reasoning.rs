//! Tells the officer why each need got what it did. A line is shown under its incident and resource.

use std::cmp::Ordering;

use wardpost_sdk::allocation::{Lane, Plan, Problem, Trucks, grouped};

use crate::cargo::Cargo;
use crate::network::Network;
use crate::slices::{SEVERITIES, cut, rank};
use crate::trucks::{Method, Solution};

/// Every need of 2,000 incidents and 5 resources, which is more than anyone reads.
const EXPLAINED_NEEDS: usize = 10_000;

fn explained_incidents(problem: &Problem) -> usize {
    EXPLAINED_NEEDS / problem.resource_count.max(1)
}

pub(crate) fn introduce(problem: &Problem, method: Method, plan: &mut Plan) {
    let steps: Vec<_> = problem.floor_steps_pct.iter().map(|percent| format!("{percent}%")).collect();
    let order = if steps.is_empty() {
        "The most severe incidents are served first.".to_owned()
    } else {
        let steps = steps.join(", then ");
        format!(
            "Every incident is brought to {steps} of its need before any gets more, the most severe first."
        )
    };
    plan.explain(None, None, order);
    let routes = match method {
        Method::SeparateFlows => "Of all plans that are as fair, this one travels the least.",
        Method::Rounded => {
            "Some depots' trucks cannot carry all that is wanted from them. Among equally urgent needs, the room \
             goes to the items that meet the most need for their weight and volume, on the shortest routes."
        }
        Method::RankByRank => {
            "Some depots' trucks cannot carry all that is wanted from them, and the problem is too large to find \
             their best use. They are loaded with the most urgent needs first, so a better plan may exist."
        }
    };
    plan.explain(None, None, routes);
    let most = explained_incidents(problem);
    if problem.incidents.len() > most {
        let most = grouped(most as u64);
        plan.explain(None, None, format!("Only the {most} most severe incidents are explained one by one."));
    }
}

pub(crate) fn explain(
    problem: &Problem,
    resource: usize,
    network: &Network,
    solution: &Solution,
    plan: &mut Plan,
) {
    let cargo = &solution.cargo[resource];
    let mut recipients = vec![[0; SEVERITIES]; problem.depots.len()];
    for lane in cargo.0.iter().map(|&(lane, _)| network.lanes[lane]) {
        recipients[lane.depot][rank(problem.incidents[lane.incident].severity)] += 1;
    }
    let shipped = cargo.by_depot(network, problem.depots.len());
    let outcome =
        Outcome { problem, network, resource, cargo, trucks: &solution.trucks, shipped, recipients };

    let mut order: Vec<_> = problem.incidents.iter().enumerate().collect();
    order.sort_by_key(|(_, incident)| rank(incident.severity));
    order.truncate(explained_incidents(problem));
    for (index, _) in order.into_iter().filter(|(_, incident)| incident.need[resource] > 0) {
        plan.explain(Some(index), Some(resource), outcome.line(index));
    }
}

/// Where one resource went.
struct Outcome<'a> {
    problem: &'a Problem,
    network: &'a Network,
    resource: usize,
    cargo: &'a Cargo,
    trucks: &'a Trucks,
    /// By depot.
    shipped: Vec<u64>,
    /// By depot, then severity: how many incidents it ships to.
    recipients: Vec<[usize; SEVERITIES]>,
}

impl Outcome<'_> {
    fn stock(&self, lane: &Lane) -> u64 {
        self.problem.depots[lane.depot].stock[self.resource]
    }

    fn has_stock_left(&self, lane: &Lane) -> bool {
        self.shipped[lane.depot] < self.stock(lane)
    }

    fn line(&self, incident: usize) -> String {
        let lanes = &self.network.lanes[self.network.lanes_to(incident)];
        let Some(nearest) = lanes.iter().filter(|lane| self.stock(lane) > 0).min_by_key(|lane| lane.km)
        else {
            return "Gets nothing: no depot within reach holds any.".to_owned();
        };
        let own = &self.cargo.0[self.cargo.entries_to(self.network, incident)];
        let (need, received) =
            (self.problem.incidents[incident].need[self.resource], own.iter().map(|it| it.1).sum::<u64>());
        let mut text = if received == need {
            format!("Gets all {}.", grouped(need))
        } else {
            let steps = &self.problem.floor_steps_pct;
            let unmet = (0..steps.len()).find(|&step| received < cut(self.problem, need, step));
            let floor =
                unmet.map(|step| format!(", short of its {}% floor", steps[step])).unwrap_or_default();
            let cause = if lanes.iter().any(|lane| self.has_stock_left(lane)) {
                "There is more stock within reach, but no room on the trucks.".to_owned()
            } else {
                self.other_recipients(incident, lanes, own.len())
            };
            format!("Gets {} of {}{floor}. {cause}", grouped(received), grouped(need))
        };
        let farthest = own.iter().map(|&(lane, _)| self.network.lanes[lane].km).max();
        if let Some(km) = farthest.filter(|&km| km > nearest.km) {
            let (km, near) = (grouped(km.into()), grouped(nearest.km.into()));
            if !self.has_stock_left(nearest) {
                text += &format!(" Some travels {km} km, because the stock {near} km away is all given out.");
            } else if self.trucks.room_for(nearest.depot, self.resource) == 0 {
                text += &format!(" Some travels {km} km, because the trucks {near} km away are full.");
            }
        }
        text
    }

    /// Says who else gets the stock at the depots of `lanes`, of which `own` ship to `incident`.
    fn other_recipients(&self, incident: usize, lanes: &[Lane], own: usize) -> String {
        let severity = rank(self.problem.incidents[incident].severity);
        let count = |order: Ordering| -> usize {
            let severities = (0..SEVERITIES).filter(|other| other.cmp(&severity) == order);
            severities.map(|it| lanes.iter().map(|lane| self.recipients[lane.depot][it]).sum::<usize>()).sum()
        };
        let groups = [
            (count(Ordering::Less), "to more severe incidents"),
            (count(Ordering::Equal) - own, "to equally severe incidents"),
            (count(Ordering::Greater), "to the floors of less severe incidents"),
        ];
        let groups: Vec<_> = groups.iter().filter(|group| group.0 > 0).map(|group| group.1).collect();
        let groups = match groups[..] {
            [] => return "That is all the stock within reach.".to_owned(),
            [first, second, third] => format!("{first}, {second} and {third}"),
            _ => groups.join(" and "),
        };
        format!("The rest of the stock within reach goes {groups}.")
    }
}
