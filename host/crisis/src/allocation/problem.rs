//! Checks a problem, so that an allocator may index and add without checks of its own.

use wardpost_model::logistics::{Lane, Problem};
use wardpost_model::{cut, printable};

/// The limit on depots. The graph of depots is dense, so work grows with their square. At this many, and with every
/// km and floor step at its largest, costs still fit 64 bits.
pub(crate) const MAX_DEPOTS: usize = 1_000;
/// The limit on incidents: one for each report of the largest batch that is benchmarked.
const MAX_INCIDENTS: usize = 100_000;
/// The limit on resources: far more than a relief catalogue has items with a factor.
pub(crate) const MAX_RESOURCES: usize = 1_000;
/// The limit on lanes: what fits an allocator's memory.
const MAX_LANES: usize = 2_000_000;
/// The limit on incidents × resources. A shipment or two for each fits the largest answer that the runtime takes.
const MAX_NEEDS: usize = 1_000_000;
/// The limit on lanes × resources, which is what an allocator's minute is spent on.
const MAX_CHOICES: usize = 50_000_000;

/// How much of an id an error message shows.
const SHOWN_BYTES: usize = 80;

/// A checked problem's lanes by incident: the depot and km of each, in order of depot.
pub(super) struct Lanes(Vec<Vec<(u32, u32)>>);

impl Lanes {
    pub(super) fn to(&self, incident: usize) -> &[(u32, u32)] {
        &self.0[incident]
    }

    pub(super) fn km(&self, depot: u32, incident: u32) -> Option<u32> {
        let lanes = self.0.get(incident as usize)?;
        lanes.binary_search_by_key(&depot, |lane| lane.0).ok().map(|place| lanes[place].1)
    }
}

/// Formats an entry of the problem for an error message.
pub(super) fn entry(list: &str, index: usize, id: &str) -> String {
    format!("{list}[{index}] (`{}`)", printable(cut(id, SHOWN_BYTES)))
}

pub(super) fn check(problem: &Problem) -> Result<Lanes, String> {
    check_size(problem)?;
    let resources = problem.resources.len();
    let depots = problem.depots.iter().map(|it| ("depots", &it.id, "stock", it.stock.len())).enumerate();
    let incidents =
        problem.incidents.iter().map(|it| ("incidents", &it.id, "need", it.need.len())).enumerate();
    for (index, (list, id, field, length)) in depots.chain(incidents) {
        if length != resources {
            let entry = entry(list, index, id);
            return Err(format!("the {field} of {entry} has length {length}, but resources has {resources}"));
        }
    }
    let steps = &problem.policy.floor_steps_pct;
    for (index, &step) in steps.iter().enumerate() {
        if step > 100 || steps[..index].last().is_some_and(|&before| before >= step) {
            return Err(format!(
                "floor_steps_pct[{index}] is {step}, but the steps must rise, to 100 at most"
            ));
        }
    }
    index_lanes(problem)
}

fn check_size(problem: &Problem) -> Result<(), String> {
    let (incidents, resources, lanes) =
        (problem.incidents.len(), problem.resources.len(), problem.lanes.len());
    let sizes = [
        ("depots", problem.depots.len(), MAX_DEPOTS),
        ("incidents", incidents, MAX_INCIDENTS),
        ("resources", resources, MAX_RESOURCES),
        ("lanes", lanes, MAX_LANES),
        ("incidents × resources", incidents.saturating_mul(resources), MAX_NEEDS),
        ("lanes × resources", lanes.saturating_mul(resources), MAX_CHOICES),
    ];
    match sizes.into_iter().find(|(_, size, max)| size > max) {
        Some((what, size, max)) => Err(format!("it has {size} {what}, and the limit is {max}")),
        None => Ok(()),
    }
}

fn index_lanes(problem: &Problem) -> Result<Lanes, String> {
    let mut by_incident = vec![Vec::new(); problem.incidents.len()];
    for (index, &Lane(depot, incident, km)) in problem.lanes.iter().enumerate() {
        for (what, named, count) in
            [("depot", depot, problem.depots.len()), ("incident", incident, by_incident.len())]
        {
            if named as usize >= count {
                return Err(format!(
                    "lanes[{index}] names {what} {named}, but there are {count}, counted from 0"
                ));
            }
        }
        by_incident[incident as usize].push((depot, km));
    }
    for (incident, lanes) in (0..).zip(&mut by_incident) {
        lanes.sort_unstable();
        if let Some(depot) = lanes.windows(2).find(|pair| pair[0].0 == pair[1].0).map(|pair| pair[0].0) {
            let duplicates =
                problem.lanes.iter().enumerate().filter(|(_, lane)| (lane.0, lane.1) == (depot, incident));
            let duplicates: Vec<_> = duplicates.take(2).map(|(index, _)| format!("lanes[{index}]")).collect();
            return Err(format!(
                "{} both join depot {depot} to incident {incident}",
                duplicates.join(" and ")
            ));
        }
    }
    Ok(Lanes(by_incident))
}
