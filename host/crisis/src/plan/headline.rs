//! What a plan that ships something leads with: who gets nothing and why, or else whether it is optimal.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::formatting::{counted, grouped};
use super::limits::Limit;
use super::{DispatchPlan, Flag, IncidentPlan, Status};
use crate::supplies::People;
use crate::supplies::wording::listed;

const GREEDY: &str = "builtin:allocator-greedy";
const OPTIMAL: &str = "builtin:allocator-optimal";

/// Why an incident in need gets nothing.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Cause {
    Unreachable,
    Limit(Limit),
    NoHeadCount,
}

fn cause(incident: &IncidentPlan<'_>) -> Option<Cause> {
    let has = |limit: &Limit| incident.items.iter().any(|share| share.limit == Some(*limit));
    match incident.status {
        Status::Unsupplied if incident.flags.contains(&Flag::Unreachable) => Some(Cause::Unreachable),
        // Stock comes last: any other limit holds back something that a depot has.
        Status::Unsupplied => [Limit::Route, Limit::Transport, Limit::Allocator, Limit::Stock]
            .into_iter()
            .find(has)
            .map(Cause::Limit),
        Status::NoKnownNeed if incident.people == People::Unknown && incident.verified.shows_need() => {
            Some(Cause::NoHeadCount)
        }
        Status::NoKnownNeed | Status::Supplied | Status::AlreadySupplied => None,
    }
}

/// The sentences that come before the totals. `road_warning` tells of closed roads that may have been missed.
pub(super) fn warnings(plan: &DispatchPlan<'_>, road_warning: Option<&str>) -> Vec<String> {
    let mut warnings = Vec::new();
    let stops: BTreeSet<_> =
        plan.rejected.iter().map(|stop| stop.place.as_ref().unwrap_or(&stop.id)).collect();
    if !stops.is_empty() {
        warnings.push(format!(
            "{}: an incident that fails its token check gets nothing, so nothing goes to {}.",
            counted(plan.rejected.len(), "hard stop"),
            listed(&stops)
        ));
    }
    // A plan with no shipments gives its causes in `nothing_ships`.
    if plan.shipments.is_empty() {
        return warnings;
    }
    let mut by_cause = BTreeMap::<_, Vec<_>>::new();
    for incident in &plan.incidents {
        if let Some(cause) = cause(incident) {
            by_cause.entry(cause).or_default().push(incident.place);
        }
    }
    for (cause, places) in by_cause {
        let why = match cause {
            Cause::Unreachable => &format!(
                "the roads there are closed or unlisted, or no depot is within {} km",
                grouped(plan.range_km.into())
            ),
            Cause::Limit(Limit::Route) => "no depot with stock left has an open route there",
            Cause::Limit(Limit::Transport) => "the trucks are full",
            Cause::Limit(Limit::Allocator) => "the allocator sent nothing, although it could have",
            Cause::Limit(Limit::Stock) => "the stock has run out",
            Cause::NoHeadCount => "nobody gives a head count",
        };
        let (count, verb) =
            (counted(places.len(), "incident"), if places.len() == 1 { "gets" } else { "get" });
        warnings.push(format!(
            "{count} {verb} nothing, because {why}: {}.",
            listed(&BTreeSet::from_iter(places))
        ));
    }
    warnings.extend(road_warning.map(str::to_owned));
    warnings
}

/// Whether a plan is optimal, in words.
#[derive(Serialize)]
pub(super) struct Optimality {
    /// What follows "The plan is".
    pub(super) label: &'static str,
    /// What that means and what to do, unless it is optimal.
    pub(super) advice: Option<String>,
}

/// None if nothing ships or the plan has warnings, beside which "optimal" would read as "all is well".
pub(super) fn optimality(plan: &DispatchPlan<'_>) -> Option<Optimality> {
    if plan.shipments.is_empty() || !plan.warnings.is_empty() {
        return None;
    }
    if plan.optimal {
        return Some(Optimality { label: "optimal", advice: None });
    }
    let (label, meaning) = if plan.has_trucks() {
        ("not proved optimal", "Where items share trucks, a fairer or shorter plan cannot be ruled out.")
    } else if plan.items.iter().all(|item| item.share.limit.is_none()) {
        ("not optimal", "The same supplies could go by shorter routes.")
    } else if plan.allocator == GREEDY {
        ("not optimal", "The greedy allocator favours large incidents, or takes longer routes.")
    } else {
        ("not optimal", "Another plan would share more fairly, or take shorter routes.")
    };
    let remedy =
        if plan.allocator == OPTIMAL { String::new() } else { format!(" Try --allocator {OPTIMAL}.") };
    Some(Optimality { label, advice: Some(format!("{meaning}{remedy}")) })
}
