//! Moves a reported incident to where an override says that it is.

use std::collections::{HashMap, HashSet};

use super::candidate::Candidate;
use crate::gazetteer::fold;
use crate::officer_override::SAME_PLACE_KM;
use crate::{OverridePlace, Place};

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

/// Whether a row that a plan wrote for the `reported` place has been edited to mean another.
pub(super) fn is_changed(given: &OverridePlace, reported: &Place) -> bool {
    is_renamed(given, reported) || has_new_point(given, reported)
}

/// The `reported` place, at the row's coordinates if it has any.
pub(super) fn at_point<'a>(given: &'a OverridePlace, reported: &'a Place) -> &'a Place {
    given.point.map_or(reported, |point| given.moved.get_or_init(|| Place { point, ..reported.clone() }))
}

/// Where a row that picks an incident by its id puts it.
pub(super) fn destination<'a>(given: &'a OverridePlace, reported: &'a Place) -> Result<&'a Place, String> {
    let is_far = given.point.is_some_and(|point| point.km_to(reported.point) > SAME_PLACE_KM);
    let place = match (is_renamed(given, reported), has_new_point(given, reported)) {
        (false, _) if !is_far => Some(at_point(given, reported)),
        // The officer typed a new name, and left the old place's coordinates beside it.
        (true, false) => given.by_name.as_ref().or(given.found.as_ref()),
        _ => given.found.as_ref(),
    };
    place.ok_or_else(|| given.fault.clone().unwrap_or_default())
}

/// Joins each of the `relocated` candidates with the incident that is reported at its new place, if no other row
/// rules on that, so that the people there count once.
pub(super) fn merge_at_destinations(candidates: &mut Vec<Candidate<'_>>, relocated: &[usize]) {
    if relocated.is_empty() {
        return;
    }
    let mut by_address: HashMap<String, Vec<usize>> = HashMap::new();
    for (index, candidate) in candidates.iter().enumerate().filter(|(_, it)| it.officer_override.is_none()) {
        by_address.entry(candidate.place.address()).or_default().push(index);
    }
    let mut merged = HashSet::new();
    for &index in relocated {
        let there = by_address.get(&candidates[index].place.address()).into_iter().flatten().copied();
        let there = there
            .filter(|it| !merged.contains(it) && candidates[*it].hazard.may_be(candidates[index].hazard));
        let Some(other) = there.max_by_key(|&it| candidates[it].statements.len()) else { continue };
        merged.insert(other);
        let source = &mut candidates[other];
        let (hazard, statements, rows) =
            (source.hazard, std::mem::take(&mut source.statements), std::mem::take(&mut source.rows));
        let candidate = &mut candidates[index];
        candidate.statements.extend(statements);
        candidate.statements.sort_by_key(|statement| statement.report.time);
        candidate.rows.extend(rows);
        if hazard.is_kind_of(candidate.hazard) {
            candidate.hazard = hazard;
        }
    }
    let mut indices = 0..;
    candidates.retain(|_| indices.next().is_some_and(|index| !merged.contains(&index)));
}
