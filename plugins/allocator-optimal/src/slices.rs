//! Cuts needs at the floor steps, and sorts the slices into classes.

use wardpost_sdk::allocation::{Problem, Urgency};

/// How many values [`rank`] has.
pub(crate) const SEVERITIES: usize = 5;

/// Part of one incident's need.
pub(crate) struct Slice {
    pub(crate) incident: usize,
    pub(crate) units: u64,
}

/// The slices of one floor step and one severity.
pub(crate) struct PriorityClass {
    /// 1 for the last class, and one more for each before it.
    pub(crate) precedence: i64,
    pub(crate) slices: Vec<Slice>,
}

pub(crate) fn rank(severity: Urgency) -> usize {
    match severity {
        Urgency::Critical => 0,
        Urgency::High => 1,
        Urgency::Moderate => 2,
        Urgency::Low => 3,
        _ => 4,
    }
}

/// The units at which `need` reaches the floor step with the index `step`. Past the last, that is all of it.
pub(crate) fn cut(problem: &Problem, need: u64, step: usize) -> u64 {
    let percent = problem.floor_steps_pct.get(step).map_or(100, |&percent| u64::from(percent.min(100)));
    // Hundreds apart, so that no need is too large.
    need / 100 * percent + (need % 100 * percent).div_ceil(100)
}

/// In the order in which they are served.
pub(crate) fn classes(problem: &Problem, resource: usize) -> impl Iterator<Item = PriorityClass> {
    let count = (problem.floor_steps_pct.len() + 1) * SEVERITIES;
    (0..count).map(move |class| {
        let (step, severity) = (class / SEVERITIES, class % SEVERITIES);
        let members = problem.incidents.iter().enumerate().filter(|(_, it)| rank(it.severity) == severity);
        let slices = members.filter_map(|(incident, it)| {
            let below = step.checked_sub(1).map_or(0, |step| cut(problem, it.need[resource], step));
            let units = cut(problem, it.need[resource], step).saturating_sub(below);
            (units > 0).then_some(Slice { incident, units })
        });
        PriorityClass { precedence: (count - class) as i64, slices: slices.collect() }
    })
}

/// The [`classes`] of all resources side by side: for each rank in turn, its slices by resource.
pub(crate) fn ranks(problem: &Problem) -> impl Iterator<Item = Vec<Vec<Slice>>> {
    let mut classes: Vec<_> =
        (0..problem.resource_count).map(|resource| classes(problem, resource)).collect();
    std::iter::from_fn(move || {
        let rank: Vec<_> = classes.iter_mut().filter_map(Iterator::next).map(|class| class.slices).collect();
        (!rank.is_empty()).then_some(rank)
    })
}

/// What all incidents together need of `resource`.
pub(crate) fn total_need(problem: &Problem, resource: usize) -> f64 {
    problem.incidents.iter().map(|incident| incident.need[resource] as f64).sum()
}
