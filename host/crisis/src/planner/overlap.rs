//! Keeps people from being supplied twice: under two hazards at one place, or in their town and again in its province.

use std::cmp::Reverse;

use crate::extract::more_severe;
use crate::incident_index::{IncidentIndex, is_one_disaster};
use crate::supplies::wording::grouped;
use crate::verified::{HeadCount, Incident};

/// Unverified counts inside a place that add up to more than this many times its own contradict it.
const CONTRADICTION_FACTOR: u64 = 2;

pub(super) fn count_people_once(incidents: &mut [Incident]) {
    let IncidentIndex { by_place, mut inside } = IncidentIndex::new(&Vec::from_iter(&*incidents));
    for group in &by_place {
        count_hazards_once(incidents, group.clone());
    }
    // Smaller places come first, so that a province loses only what is left of its districts.
    for wide in by_place.into_iter().flatten() {
        let (outer, inside) = (&incidents[wide], &mut inside[wide]);
        inside.retain(|&index| people(&incidents[index]) > 0 && is_one_disaster(outer, &incidents[index]));
        if people(outer) > 0 {
            subtract_inner_counts(incidents, wide, inside);
        }
    }
    // A floor that is counted elsewhere leaves no figure. It does not show that nobody else is in need.
    for incident in incidents.iter_mut().filter(|incident| incident.head_count == HeadCount::Unknown) {
        incident.affected = incident.affected.filter(|people| *people > 0);
    }
}

fn people(incident: &Incident) -> u64 {
    incident.affected.unwrap_or(0)
}

fn is_unverified(incident: &Incident) -> bool {
    matches!(incident.head_count, HeadCount::Unverified | HeadCount::Unknown)
}

fn total(incidents: &[Incident], indices: &[usize]) -> u64 {
    indices.iter().fold(0, |sum, &index| sum.saturating_add(people(&incidents[index])))
}

/// Counts the people of one place under the incident with the best count, which also takes on the others' needs and
/// severity. An officer who gives two counts for one place means two groups.
fn count_hazards_once(incidents: &mut [Incident], mut group: Vec<usize>) {
    group.sort_by_key(|&index| {
        let it = &incidents[index];
        let is_uncounted = it.head_count == HeadCount::Unknown;
        (
            it.head_count != HeadCount::Officer,
            is_uncounted,
            is_unverified(it),
            Reverse(people(it)),
            Reverse(it.reports),
        )
    });
    for (rank, &index) in group.iter().enumerate() {
        let incident = &incidents[index];
        let mut better = group[..rank].to_vec();
        better.retain(|&other| people(&incidents[other]) > 0 && is_one_disaster(incident, &incidents[other]));
        let Some(&best) = better.first().filter(|_| incident.head_count != HeadCount::Officer) else {
            continue;
        };
        let (stated, hazard) = (people(incident), incidents[best].hazard.name());
        let counted = total(incidents, &better).min(stated);
        let (needs, severity) = (incident.needs.clone(), incident.severity);
        if stated > 0 {
            incidents[index].affected = Some(stated - counted);
            incidents[index].reasoning.push(format!(
                "{} people are stated, less {} who are counted under the {hazard} at the same place.",
                grouped(stated),
                grouped(counted)
            ));
        }
        let best = &mut incidents[best];
        if best.head_count != HeadCount::Officer {
            best.needs.extend(needs);
            best.severity = more_severe(best.severity, severity);
        }
    }
}

/// Subtracts the counts at the places `inside` from that of `wide`. One report must not take a province's supplies
/// away, so unverified counts take at most half of a verified one, and less if they contradict it.
fn subtract_inner_counts(incidents: &mut [Incident], wide: usize, inside: &[usize]) {
    let (doubtful, sound): (Vec<usize>, Vec<usize>) =
        inside.iter().partition(|&&it| is_unverified(&incidents[it]));
    let (stated, unverified) = (people(&incidents[wide]), total(incidents, &doubtful));
    let left = stated.saturating_sub(total(incidents, &sound));
    let is_contradicted = unverified > stated.saturating_mul(CONTRADICTION_FACTOR);
    let taken = unverified.min(match (is_unverified(&incidents[wide]), is_contradicted) {
        (true, false) => left,
        (true, true) | (false, false) => left / 2,
        (false, true) => 0,
    });
    if left - taken < stated {
        incidents[wide].affected = Some(left - taken);
        incidents[wide].reasoning.push(format!(
            "{} people are stated, less {} who are counted at smaller places inside it.",
            grouped(stated),
            grouped(stated - left + taken)
        ));
    }
    if is_contradicted && left > taken {
        incidents[wide].reasoning.push(format!(
            "{} people at smaller places inside it may be counted twice, since their count is unverified.",
            grouped(unverified - taken)
        ));
    } else if unverified > taken && left > taken {
        let outer = incidents[wide].place.name.clone();
        for index in doubtful {
            let (incident, share) = (&mut incidents[index], taken as f64 / unverified as f64);
            let own = people(incident);
            incident.affected = Some((own as f64 * share).round() as u64);
            incident.reasoning.push(format!(
                "{} people are stated, but unverified counts take at most half of the verified count for {outer}. \
                 The others are counted there.",
                grouped(own)
            ));
        }
    }
}
