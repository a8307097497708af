//! Keeps the people of a town from being supplied again as people of its province.

use std::collections::HashMap;

use crate::verified::{HeadCount, Incident};
use crate::{Extent, Hazard, Place};

/// Names the division of this `extent` that `place` is or lies in.
fn division(place: &Place, extent: Extent) -> [Option<String>; 3] {
    let district = place.district.clone().filter(|_| extent == Extent::District);
    [place.country.clone(), place.province.clone(), district]
}

/// Subtracts the people counted in smaller places from each wider place's head count, unless an officer gave that
/// count.
pub(super) fn count_people_once(incidents: &mut [Incident]) {
    for extent in [Extent::District, Extent::Province] {
        let mut inside: HashMap<_, HashMap<(Hazard, bool), u64>> = HashMap::new();
        for incident in incidents.iter().filter(|incident| incident.place.extent < extent) {
            let kind = (incident.hazard, incident.head_count != HeadCount::Unverified);
            let people =
                inside.entry(division(&incident.place, extent)).or_default().entry(kind).or_default();
            *people = people.saturating_add(incident.affected.unwrap_or(0));
        }
        for wide in
            incidents.iter_mut().filter(|it| it.place.extent == extent && it.head_count != HeadCount::Officer)
        {
            let [verified, unverified] = [true, false].map(|wanted| {
                let counts = inside.get(&division(&wide.place, extent)).into_iter().flatten();
                counts
                    .filter(|((hazard, is_verified), _)| hazard.may_be(wide.hazard) && *is_verified == wanted)
                    .fold(0, |sum: u64, (_, people)| sum.saturating_add(*people))
            });
            subtract_inner_counts(wide, verified, unverified);
        }
    }
}

/// Subtracts the inner counts from `wide`. One report must not take a province's supplies away, so unverified counts
/// take nothing from a verified one, and at most half of another.
fn subtract_inner_counts(wide: &mut Incident, verified: u64, unverified: u64) {
    let Some(stated) = wide.affected else { return };
    let max = if wide.head_count == HeadCount::Unverified { stated.saturating_sub(verified) / 2 } else { 0 };
    let counted = verified.saturating_add(unverified.min(max));
    if counted > 0 {
        wide.affected = Some(stated.saturating_sub(counted));
        wide.reasoning.push(format!(
            "{stated} people are stated, less {counted} who are counted at smaller places inside it."
        ));
    }
    if unverified > max {
        wide.reasoning.push(format!(
            "{} people at smaller places inside it may be counted twice, since their count is unverified.",
            unverified - max
        ));
    }
}
