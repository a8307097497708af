//! Moves a reported incident to where an override says that it is.

use std::collections::{HashMap, HashSet};

use super::candidate::Candidate;
use super::copies;
use crate::gazetteer::fold;
use crate::officer_override::OFFICER_POINT_KM;
use crate::{OverrideAction, OverridePlace, Place};

/// Coordinates this near to an incident's may be its own, as a spreadsheet rounds them to two decimals.
const ROUNDING_KM: f64 = 1.0;

/// Whether the row's name or divisions are those of another place.
fn is_renamed(given: &OverridePlace, reported: &Place) -> bool {
    let own = [&reported.district, &reported.province, &reported.country];
    let is_own = |division: &String| own.into_iter().flatten().any(|own| fold(own) == fold(division));
    let is_own_name = |name: &String| [fold(&reported.name), fold(&reported.address())].contains(&fold(name));
    let is_as_reported = given.name.as_ref().is_none_or(is_own_name) && given.divisions.iter().all(is_own);
    !is_as_reported && given.by_name.as_ref().is_none_or(|place| place.address() != reported.address())
}

fn has_new_point(given: &OverridePlace, reported: &Place) -> bool {
    given.point.is_some_and(|point| point.km_to(reported.point) > ROUNDING_KM)
}

/// The `reported` place, at the row's coordinates if it has any.
pub(super) fn at_point<'a>(given: &'a OverridePlace, reported: &'a Place) -> &'a Place {
    given.point.map_or(reported, |point| given.moved.get_or_init(|| Place { point, ..reported.clone() }))
}

/// Where a row that picks an incident by its id puts it.
pub(super) fn destination<'a>(given: &'a OverridePlace, reported: &'a Place) -> Result<&'a Place, String> {
    let is_far = given.point.is_some_and(|point| point.km_to(reported.point) > OFFICER_POINT_KM);
    let place = match (is_renamed(given, reported), has_new_point(given, reported)) {
        (false, _) if !is_far => Some(at_point(given, reported)),
        // The officer typed a new name, and left the old place's coordinates beside it.
        (true, false) => given.by_name.as_ref().or(given.found.as_ref()),
        _ => given.found.as_ref(),
    };
    place.ok_or_else(|| given.fault.clone().unwrap_or_default())
}

/// Whether two candidates at one place are one incident. An officer who counts the people of both means two groups.
fn can_join(one: &Candidate<'_>, other: &Candidate<'_>) -> bool {
    let is_counted = |it: &Candidate<'_>| it.officer_override.is_some_and(|it| it.has_head_count());
    let is_struck_out = other.officer_override.is_some_and(|it| it.action == OverrideAction::Reject);
    one.hazard.may_be(other.hazard) && !is_struck_out && !(is_counted(one) && is_counted(other))
}

/// Joins each of the `relocated` candidates with the incident that is at its new place, so that the people there
/// count once.
pub(super) fn merge_at_destinations(candidates: &mut Vec<Candidate<'_>>, relocated: &[usize]) {
    if relocated.is_empty() {
        return;
    }
    let arriving: HashSet<_> = relocated.iter().collect();
    let mut by_address: HashMap<String, Vec<usize>> = HashMap::new();
    for (index, candidate) in candidates.iter().enumerate().filter(|(index, _)| !arriving.contains(index)) {
        by_address.entry(candidate.place.address()).or_default().push(index);
    }
    let mut merged = HashSet::new();
    for &index in relocated {
        let there = by_address.entry(candidates[index].place.address()).or_default();
        let joinable = there.iter().copied().filter(|&it| can_join(&candidates[index], &candidates[it]));
        let other = joinable.max_by_key(|&it| candidates[it].statements.len());
        there.retain(|it| Some(*it) != other);
        there.push(index);
        let Some(Ok([candidate, source])) = other.map(|it| candidates.get_disjoint_mut([index, it])) else {
            continue;
        };
        merged.extend(other);
        candidate.statements.append(&mut source.statements);
        candidate.statements.sort_by_key(|statement| statement.report.time);
        copies::deduplicate(&mut candidate.statements);
        candidate.rows.append(&mut source.rows);
        candidate.officer_override = candidate.officer_override.map(|it| it.over(source.officer_override));
        if source.hazard.is_kind_of(candidate.hazard) {
            candidate.hazard = source.hazard;
        }
        if candidate.id.is_empty() {
            (candidate.id, candidate.is_moved) = (std::mem::take(&mut source.id), source.is_moved);
        }
    }
    let mut indices = 0..;
    candidates.retain(|_| indices.next().is_some_and(|index| !merged.contains(&index)));
}
